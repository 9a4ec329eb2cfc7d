# Sourced by the other scripts. `use_environment EXTRAS [REQUIREMENT...]` installs the checkout
# into a virtual environment, once for each pyproject.toml, and puts it on PATH.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

use_environment() {
  local extras=$1 folder=${TOPOSPECTRA_VENV:-$PWD/.venv}
  local stamp="$folder/installed-$extras.toml"
  if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing into $folder" >&2
    [ -x "$folder/bin/python" ] || "${PYTHON:-$(command -v python3.15 || echo python3)}" -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --editable ".${extras:+[$extras]}" "${@:2}"
    cp pyproject.toml "$stamp"
  fi
  export PATH="$folder/bin:$PATH"
}
