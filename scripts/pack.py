"""Pack topospectra and its libraries for executors that have only Python and no network.

    python scripts/pack.py --graphframes
    spark-submit --archives dist/topospectra-env.tar.gz#environment \\
        --conf spark.executorEnv.PYTHONPATH=environment --jars 'dist/jars/*' jobs/analyze.py ...

Run it in the driver's environment: the archive gets the same versions. The executors need the same
minor version of Python, operating system and processor family. Spark brings pyspark itself.
"""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parents[1]


def pack_environment(out: Path, scratch: Path, extras: str) -> None:
    installed = {found.name: found.version for found in metadata.distributions()}
    pins = [f"{name}=={version}" for name, version in installed.items() if name != "topospectra"]
    (scratch / "pins.txt").write_text("\n".join(pins))
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
    install += ["--constraint", scratch / "pins.txt", "--target", scratch / "environment"]
    subprocess.run([*install, f"{ROOT}{extras}"], check=True)
    with tarfile.open(out / "topospectra-env.tar.gz", "w:gz", compresslevel=1) as archive:
        for entry in sorted((scratch / "environment").iterdir()):
            archive.add(entry, entry.name)


def fetch_graphframes(out: Path, scratch: Path) -> None:
    """Let spark-submit resolve the JAR and its dependencies, by the user's own Ivy settings."""
    import pyspark

    from topospectra.engine.spark.graphframes import jar_package

    (scratch / "nothing.py").touch()
    command = [Path(pyspark.__file__).parent / "bin" / "spark-submit"]
    command += ["--packages", jar_package()]
    command += ["--conf", f"spark.jars.ivy={scratch}", scratch / "nothing.py"]
    subprocess.run(command, check=True)
    shutil.copytree(scratch / "jars", out / "jars", dirs_exist_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default="dist")
    parser.add_argument("--s3", action="store_true", help="add s3fs, for s3:// paths")
    parser.add_argument("--graphframes", action="store_true", help="fetch its JARs into OUT/jars")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        pack_environment(arguments.out, Path(scratch), "[s3]" if arguments.s3 else "")
        if arguments.graphframes:
            fetch_graphframes(arguments.out, Path(scratch))
    print(*sorted(path for path in arguments.out.rglob("*") if path.is_file()), sep="\n")


if __name__ == "__main__":
    main()
