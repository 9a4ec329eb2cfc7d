"""Time topospectra beside its peers, check that the answers agree, and print ratios and memory.

    python scripts/benchmark.py --data DIR --graph-tool PYTHON [CASE ...]

Each contender runs alone, in a process of its own, on every core. Reading the input is not timed.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import timeit
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cluster
import numpy as np
from benchmarks.cases import CASES, Case

CONTENDERS = Path(__file__).parent / "benchmarks" / "contenders.py"
SPARK_SETTINGS = (
    "spark.serializer=org.apache.spark.serializer.KryoSerializer",
    "spark.sql.shuffle.partitions=2",
    "spark.ui.showConsoleProgress=false",
)


def run_contender(python: str, name: str, case: Case, folder: Path, repeats: int) -> dict:
    settings = json.dumps(case.settings | {"repeats": repeats})
    subprocess.run([python, CONTENDERS, case.work, name, folder, settings], check=True)
    with np.load(folder / "outcome.npz") as outcome:
        return dict(outcome)


def use_cluster(master: str) -> None:
    """Give every contender the same Spark settings, among them those that suit GraphFrames."""

    from topospectra.engine.spark.graphframes import jar_package

    arguments = ["--master", master, "--properties-file", str(cluster.SETTINGS)]
    arguments += ["--packages", jar_package()]
    for setting in SPARK_SETTINGS:
        arguments += ["--conf", setting]
    os.environ |= cluster.environment()
    os.environ["PYSPARK_SUBMIT_ARGS"] = shlex.join([*arguments, "pyspark-shell"])


def run_case(title: str, case: Case, arguments: argparse.Namespace) -> bool:
    agreed = True
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        if "spark" in case.work:
            use_cluster(stack.enter_context(cluster.running(folder / "cluster")))
        case.prepare(arguments.data, folder)
        ours = run_contender(sys.executable, "topospectra", case, folder, arguments.repeats)
        print_row(title, "topospectra", ours, "", f"first call {ours['first']:.3g} s")
        for peer in case.peers:
            python = arguments.graph_tool if peer == "graph-tool" else sys.executable
            theirs = run_contender(python, peer, case, folder, arguments.repeats)
            verdict = "other work"
            if case.gap:
                gap = case.gap(ours["answer"], theirs["answer"])
                agreed &= gap <= case.tolerance
                verdict = f"{'agrees' if gap <= case.tolerance else 'DISAGREES'}: {gap:.1e}"
                if ours["answer"].ndim == 0:
                    verdict += f" ({ours['answer']:.5g} and {theirs['answer']:.5g})"
            print_row(title, peer, theirs, f"{theirs['seconds'] / ours['seconds']:.3g}x", verdict)
    return agreed


def read_bandwidth() -> float:
    """Return the GB/s at which all cores together read memory."""
    arrays = [np.ones(2**27, np.int64) for _ in os.sched_getaffinity(0)]
    with ThreadPoolExecutor(len(arrays)) as pool:
        seconds = min(timeit.repeat(lambda: list(pool.map(np.max, arrays)), number=1))
    return sum(array.nbytes for array in arrays) / seconds / 1e9


def print_row(case: str, name: str, outcome: dict, ratio: str, note: str) -> None:
    cells = [case, name, f"{outcome['seconds']:,.3f}", ratio, f"{outcome['megabytes']:,.0f}", note]
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"by default all of: {', '.join(CASES)}")
    parser.add_argument("--data", type=Path, default=os.environ.get("TOPOSPECTRA_DATA"))
    parser.add_argument("--graph-tool", default=sys.executable, help="a Python with graph-tool")
    parser.add_argument("--repeats", type=int, default=3, help="the best of these counts")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    print(f"Memory is read at {read_bandwidth():.1f} GB/s.\n")
    print("| Case | Contender | Seconds | Ratio | Peak MB | Check |\n|---|---|--:|--:|--:|---|")
    agreed = [run_case(title, CASES[title], arguments) for title in arguments.cases or CASES]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
