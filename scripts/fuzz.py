"""Fuzz one reader with atheris: python scripts/fuzz.py g.net -max_total_time=60

The names are those of tests/fuzzing.py, and further arguments go to libFuzzer.
"""

import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))


def main() -> None:
    # Numba cannot compile instrumented code, so the kernels load first.
    import_module("topospectra.kernels.text")
    with atheris.instrument_imports(include=["topospectra"], exclude=["topospectra.kernels"]):
        for module in pkgutil.iter_modules(import_module("topospectra.formats").__path__):
            import_module(f"topospectra.formats.{module.name}")
    from tests.fuzzing import SAMPLES, is_accepted

    with tempfile.TemporaryDirectory() as name:
        path, corpus = Path(name) / sys.argv[1], Path(name) / "corpus"
        corpus.mkdir()
        (corpus / "sample").write_bytes(sample := SAMPLES[path.name][1])
        assert is_accepted(path, sample)
        atheris.Setup(
            [sys.argv[0], str(corpus), *sys.argv[2:]], lambda data: is_accepted(path, data)
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
