"""Compare the top of sampled link stress with the exact result, and time the estimate.

    python scripts/benchmark_estimates.py --data DIR [--routing NAME] [GRAPH ...]

Prints a Markdown row for each graph, with the worst figure over the seeds.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

import topospectra as ts

TOP_COUNT = 100
BY_LINK = [("src", "ascending"), ("dst", "ascending")]
AS_2015 = "caida/20150101.as-rel.txt"


def read_rmat(directory: Path, **options: bool):
    path = directory / "rmat.txt"
    if not path.exists():
        ts.generate("rmat", nodes=2**16, degree=8, out=path)
    return ts.read(path, **options)


def read_as_arcs(path: Path):
    links = ts.to_arrow(ts.read(path)).select(["src", "dst"])
    reverse = links.select(["dst", "src"]).rename_columns(["src", "dst"])
    return ts.read(pa.concat_tables([links, reverse]), directed=True)


GRAPHS = {
    "rmat-directed": lambda data, directory: read_rmat(directory, directed=True),
    "rmat-undirected": lambda data, directory: read_rmat(directory, undirected=True),
    "as-2015": lambda data, directory: ts.read(data / AS_2015),
    "as-2015-arcs": lambda data, directory: read_as_arcs(data / AS_2015),
    "chicago": lambda data, directory: ts.read(
        data / "roads/chicagoregional_net.csv.gz", columns="src,dst,_,length", directed=True
    ),
}


def measure_estimates(graph, arguments: argparse.Namespace) -> list[str]:
    options = {"routing": arguments.routing}
    exact = ts.stress(graph, exact=True, **options)["stress"].sort_by(BY_LINK)["stress"].to_numpy()
    masses, ratios, top_coverages, coverages, seconds = [], [], [], [], []
    for seed in range(arguments.seeds):
        start = time.perf_counter()
        table = ts.stress(graph, samples=arguments.samples, seed=seed, **options)["stress"]
        seconds.append(time.perf_counter() - start)
        stress, errors = (table.sort_by(BY_LINK)[name].to_numpy() for name in ("stress", "stderr"))
        top = np.argsort(-stress)[:TOP_COUNT]
        is_covered = np.abs(stress - exact) <= 1.96 * errors + 1e-9 * exact
        masses.append(exact[top].sum() / np.sort(exact)[-TOP_COUNT:].sum())
        ratios.append(stress[top] / exact[top])
        top_coverages.append(is_covered[top].mean())
        coverages.append(is_covered.mean())
    medians = np.median(ratios, axis=1)
    return [
        f"{min(masses):.3f}",
        f"{medians.min():.2f} to {medians.max():.2f}",
        f"{np.min(ratios):.2f} to {np.max(ratios):.2f}",
        f"{min(top_coverages):.0%}; {min(coverages):.0%}",
        f"{np.median(seconds):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graphs", nargs="*", help=f"by default all of: {', '.join(GRAPHS)}")
    parser.add_argument("--data", type=Path, default=os.environ.get("TOPOSPECTRA_DATA"))
    parser.add_argument("--routing", default="shortest")
    parser.add_argument("--samples", type=int, default=1024)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    print("| Graph | Routing | Mass | Median ratio | Range | Coverage | Seconds |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.graphs or GRAPHS:
            with GRAPHS[name](arguments.data, Path(directory)) as graph:
                cells = [f"`{name}`", arguments.routing, *measure_estimates(graph, arguments)]
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
