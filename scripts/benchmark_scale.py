"""Take an R-MAT graph from partitioned text through all four analyses on the loopback cluster.

    python scripts/benchmark_scale.py --scale 22 --degree 26

The driver and each executor get 2 GB of heap. Prints each stage's seconds, and the peaks of
private memory (RssAnon, so not mapped files) and of the work folder.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import cluster
import psutil

JOBS = Path(__file__).parents[1] / "jobs"


def private_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


def folder_megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 2**20


def submit(master: str, folder: Path, job: str, *arguments: object) -> str:
    """Run a job, and return its peaks as table cells."""
    running = ["--work-dir", folder / "work", "--placement", "partitioned"]
    command = cluster.submission(master, JOBS / job, *arguments, *running)
    peaks: dict[str, float] = defaultdict(float)
    with open(folder / "log", "w") as log:
        driver = psutil.Popen(command, env=cluster.environment(), stdout=log, stderr=log)
        while driver.poll() is None:
            # Processes and files come and go while they are counted.
            with suppress(psutil.Error, OSError, TypeError):
                groups = {"driver": driver.children(recursive=True)}
                groups["worker"] = cluster.processes(folder / "cluster")
                pythons = [
                    (k, p) for k, group in groups.items() for p in group if "python" in p.name()
                ]
                for _ in range(20):
                    time.sleep(0.05)
                    for name, process in pythons:
                        peaks[name] = max(peaks[name], private_megabytes(process))
                peaks["folder"] = max(peaks["folder"], folder_megabytes(folder / "work"))
    if driver.returncode:
        raise subprocess.SubprocessError((folder / "log").read_text()[-6000:])
    return " | ".join(f"{peaks[name]:,.0f}" for name in ("driver", "worker", "folder"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=int, default=22, help="log2 of the ids")
    parser.add_argument("--degree", type=int, default=26, help="arcs drawn for each id")
    arguments = parser.parse_args()
    sizes = ["--nodes", 2**arguments.scale, "--degree", arguments.degree]
    with tempfile.TemporaryDirectory() as name, cluster.running(Path(name) / "cluster") as master:
        folder = Path(name)
        submit(master, folder, "generate.py", "rmat", *sizes, "--out", folder / "parts")
        options = ["-k", 8, "--matrix", "adjacency", "--residual", 1e-6, "--samples", 64]
        peaks = submit(
            master, folder, "analyze.py", folder / "parts", *options, "--out", folder / "out"
        )
        run = json.loads((folder / "out" / "run.json").read_text())
    for part in ("graph", "seconds", "pagerank", "spectrum", "stress"):
        print(f"{part}: {run[part]}")
    print(f"peak MB of the driver's Python | a Python worker | the work folder: {peaks}")


if __name__ == "__main__":
    main()
