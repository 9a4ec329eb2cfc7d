"""Time whole commands, from the start of Python to their files on disk, and give peak memory.

    python scripts/benchmark_commands.py --data DIR [--graphs NAME ...] [--commands NAME ...]

--cold starts each from an empty cache of kernels. --python times the function instead, in a process
that has already called it on a small graph. --spark runs it under spark-submit, and does not
measure the memory.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from benchmarks.cases import AS_2025, DBLP, grid, real

import topospectra as ts


def generated(model: str, **options):
    def make(data: Path, folder: Path) -> Path:
        ts.generate(model, out=folder / f"{model}.txt", **options)
        return folder / f"{model}.txt"

    return make


def text_ids(data: Path, folder: Path) -> Path:
    links = ts.to_arrow(ts.read(generated("holme-kim", nodes=100_000, degree=10)(data, folder)))
    names = [
        pc.binary_join_element_wise("r", end.cast(pa.string()), "example", ".") for end in links
    ]
    pyarrow.csv.write_csv(pa.table(names, ["src", "dst"]), folder / "names.csv")
    return folder / "names.csv"


GRAPHS = {
    "karate": real("classics/karate.gml.zip"),
    "2025": AS_2025,
    "dblp": DBLP,
    "grid": grid,
    "dense": generated("gnp", nodes=2000, degree=1000),
    "rmat": generated("rmat", nodes=2**17),
    "text-ids": text_ids,
}
# For how time and memory grow.
SIZES = {f"glp-{nodes}": generated("glp", nodes=nodes, degree=10) for nodes in (10**5, 10**6)}
SAMPLED = "--samples 1024"
# GRAPH is the file, and NODE one at the top tenth by degree. INCOMING holds the file under two
# dates, as does the store STORE. Commands run in an empty folder, and --out is added.
COMMANDS = {
    "degrees": "degrees GRAPH",
    "pagerank": "pagerank GRAPH",
    "spectrum": "spectrum GRAPH -k 20",
    "stress": f"stress GRAPH {SAMPLED}",
    "whatif": f"whatif GRAPH {SAMPLED} --fail NODE",
    "traffic": f"traffic GRAPH {SAMPLED} --max-vectors 20",
    "linkrank": "linkrank GRAPH --samples 64 -k 2",
    "measure": f"measure GRAPH {SAMPLED}",
    "cluster": "cluster GRAPH",
    "around": "cluster GRAPH --around NODE",
    **{
        name: f"simulate {name} GRAPH --runs 2"
        for name in ("attack", "percolation", "epidemic", "walk")
    },
    "analyze": f"analyze GRAPH {SAMPLED}",
    "compare": "compare GRAPH -k 5 --cores none --models gnm --seeds 1",
    "diff": "diff STORE/g@2025-01-01 STORE/g@2025-02-01",
    "trend": "trend STORE/g --to 2025-01",
    "ingest": "ingest GRAPH --store new",
    "sync": "sync g --source INCOMING --store new",
    "run": "run pipeline.toml",
    "snapshots": "snapshots STORE --verify",
    "export": "export GRAPH --out graph.csv",
    "generate": "generate glp --like GRAPH --out graph.txt",
    "hierarchy": "hierarchy GRAPH",
    "reach": "reach GRAPH --node NODE",
    "policy": f"stress GRAPH {SAMPLED} --routing policy",
    "infer": "infer DATA/mrt/bview.20020722.2337.gz",
    "generators": "generators",
    "doctor": "doctor --engine local",
}
WITHOUT_OUT = ("ingest", "sync", "run", "snapshots", "export", "generate", "generators", "doctor")
# These are timed on the 2025 graph alone: they need relationships, or take no graph.
ONCE = ("hierarchy", "reach", "policy", "infer", "generators", "doctor")
PIPELINE = """store = "new"
results = "results"
datasets.g.source = "{INCOMING}"
analyses = {{ degrees = {{}}, pagerank = {{}} }}
"""
TWICE = """import json, os, sys, time
from topospectra.cli.parser import build_parser
for folder, words in json.loads(sys.argv[1]):
    os.chdir(folder)
    function, bound, _ = build_parser().parse_args(words)
    started = time.perf_counter()
    function(*bound.args, **bound.kwargs)
print(time.perf_counter() - started)
"""
WARM_UP = generated("internet", nodes=2000)


def prepared(data: Path, root: Path, name: str) -> dict[str, str]:
    """Return what the capitals in a command stand for."""
    folder, incoming = root / name, root / name / "incoming"
    incoming.mkdir(parents=True)
    path = (GRAPHS | SIZES).get(name, WARM_UP)(data, folder)
    for month in ("01", "02"):
        (incoming / f"2025{month}01.g{''.join(path.suffixes[-2:])}").symlink_to(path)
    ts.sync("g", source=incoming, store=folder / "store")
    nodes = ts.degrees(f"{folder}/store/g@latest")["degrees"]["node"]
    places = {"GRAPH": path, "INCOMING": incoming, "STORE": folder / "store", "DATA": data}
    return {word: str(value) for word, value in places.items()} | {
        "NODE": str(nodes[len(nodes) // 10])
    }


def staged(command: str, places: dict[str, str], folder: Path) -> tuple[str, list[str]]:
    folder.mkdir()
    (folder / "pipeline.toml").write_text(PIPELINE.format(**places))
    words = [re.sub("[A-Z]{4,}", lambda word: places[word[0]], own) for own in command.split()]
    return str(folder), words + ["--out", "out"] * (words[0] not in WITHOUT_OUT)


def timed(command: str, places: dict, small: dict, arguments: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder, words = staged(command, places, Path(name) / "timed")
        start = [sys.executable, "-m", "topospectra", *words]
        if arguments.spark:
            job = Path(__file__).parents[1] / "jobs" / f"{words[0]}.py"
            if not job.exists():
                return ""
            start = ["spark-submit", "--master", arguments.spark, job, *words[1:]]
        elif arguments.python:
            calls = [staged(command, small, Path(name) / "first"), (folder, words)]
            start = [sys.executable, "-c", TWICE, json.dumps(calls)]
        cache = {"NUMBA_CACHE_DIR": f"{name}/cache"} if arguments.cold else {}
        started = time.perf_counter()
        process = subprocess.Popen(
            ["timeout", arguments.timeout, *start],
            cwd=folder,
            env=os.environ | cache,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        printed, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if code := os.waitstatus_to_exitcode(status):
        return f"exit {code} after {seconds:.0f}"
    shown = f"{float(printed):.2f}" if arguments.python else f"{seconds:.1f}"
    return shown + f" ({usage.ru_maxrss / 1024:,.0f})" * (not arguments.spark)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=os.environ.get("TOPOSPECTRA_DATA"))
    parser.add_argument("--graphs", nargs="+", choices=GRAPHS | SIZES, default=list(GRAPHS))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--python", action="store_true")
    parser.add_argument("--spark", metavar="MASTER")
    parser.add_argument("--timeout", default="300", help="seconds for one command")
    arguments = parser.parse_args()
    # Installed libraries have their bytecode. Without it, each start takes three times as long.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        # Another process makes the graphs: a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            prepare = partial(prepared, arguments.data.resolve(), Path(folder))
            small, *graphs = pool.map(prepare, ["small", *arguments.graphs])
        print("| Seconds (MB) |", " | ".join(arguments.graphs), "|")
        for name in arguments.commands:
            cells = [
                timed(COMMANDS[name], places, small, arguments)
                if name not in ONCE or graph == "2025"
                else ""
                for graph, places in zip(arguments.graphs, graphs, strict=True)
            ]
            print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
