"""Make the tables and figures of Gkantsidis, Mihail and Zegura (2003) from an AS snapshot.

    python scripts/reproduce.py 20020101.as-rel.txt --node-data as-org2info.txt.gz --out DIR

Each gets a folder in DIR, and its findings are printed.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

import topospectra as ts
from topospectra.models.catalog.inet import FEWEST_NODES, MOST_NODES
from topospectra.report.figures import as_files, log_axes, new_axes

MODELS = ("inet", "plrg", "glp", "waxman", "barabasi-albert")
EIGENVALUES = 100


class Paper:
    def __init__(self, out: Path) -> None:
        self.out = out

    def run(self, name: str, command, graph, **options) -> ts.Result:
        result = command(graph, out=self.out / name, **options)
        findings = [
            text for text in result.summary if " read as " not in text and " describes " not in text
        ]
        print(f"\n{name}", *findings, sep="\n  ", flush=True)
        return result

    def draw(self, name: str, labels: tuple[str, str], series: dict, logarithmic: str = "") -> None:
        figure, axes = new_axes(*labels)
        for label, (x, y) in series.items():
            axes.plot(x, y, ".", markersize=4, label=label, rasterized=len(x) > 2000)
        log_axes(axes, logarithmic)
        if len(series) > 1:
            axes.legend(frameon=False)
        svg, pdf = as_files(figure, name)
        (self.out / name / "figure.svg").write_text(svg)
        (self.out / name / "figure.pdf").write_bytes(pdf)


def groups(paper: Paper, graph) -> None:
    paper.run("tables-1-2", ts.spectrum, graph, matrix="similarity", core=3)
    whole = paper.run("table-3-figure-2", ts.spectrum, graph, matrix="similarity")
    for row in whole["group_summary"].filter(pc.field("strength") == "strong")[:6].to_pylist():
        print("  vector {vector}: {size} ASes, mostly {country}: {members}".format(**row))
    weights = np.sort(whole["eigenvectors"]["v2"])[::-1][:100]
    paper.draw(
        "table-3-figure-2",
        ("rank", "weight in vector 2"),
        {"": (range(1, len(weights) + 1), weights)},
    )


def stars(paper: Paper, graph) -> None:
    table = paper.run(
        "figure-3", ts.spectrum, graph, matrix="adjacency", k=EIGENVALUES, stars=True
    )["stars"]
    names = ("eigenvalue", "sqrt_degree", "remainder_eigenvalue")
    paper.draw(
        "figure-3",
        ("index", "value"),
        {name: (table["index"], table[name]) for name in names},
        "xy",
    )


def spectra(paper: Paper, graph, years: list[str], models: list[str]) -> None:
    paper.run("figure-4", ts.compare, graph, matrix=["normalized", "similarity"], cores="levels")
    if graph.nodes and "continent" in graph.nodes.column_names:
        three = "continent=North America,Europe,Asia"
        paper.run("figure-5", ts.compare, graph, by="continent", where=three, matrix="similarity")
    if years:
        paper.run("figure-6", ts.compare, years, cores="none")
    paper.run("figure-7", ts.compare, graph, models=models)


def traffic(paper: Paper, graph, models: list[str], samples: int | None) -> None:
    for name in ("internet", *models):
        source = graph if name == "internet" else paper.out / "models" / f"{name}.parquet"
        if name != "internet" and not source.exists():
            ts.generate(name, like=graph, out=source)
        try:
            result = paper.run(
                f"tables-4-5/{name}", ts.traffic, source, core=3, routing="single", samples=samples
            )
        except ts.DataError as error:
            print(f"\ntables-4-5/{name}\n  {error}")
        else:
            hops = result["traffic"]["mean_hops"].to_pylist()
            print(f"  Mean hops: {hops[0]:.3f} to {hops[len(hops) // 2 - 1]:.3f} (intracluster).")


def rankings(paper: Paper, graph, samples: int | None) -> None:
    table = paper.run("figure-8", ts.hierarchy, graph)["hierarchy"]
    table = table.sort_by([("level", "ascending"), ("pagerank", "descending")])
    levels, scores = table["level"].to_numpy(), table["pagerank"].to_numpy()
    series = {
        f"level {n}": (np.flatnonzero(levels == n) + 1, scores[levels == n])
        for n in np.unique(levels)
    }
    paper.draw("figure-8", ("ASes, by level and then PageRank", "PageRank"), series, "xy")

    result = paper.run("figures-9-10", ts.linkrank, graph, levels="1-2", samples=samples)
    by_load = np.argsort(np.argsort(-result["links"]["load"].to_numpy())) + 1
    paper.draw(
        "figures-9-10",
        ("rank by load", "rank by vector 1"),
        {"": (by_load, range(1, len(by_load) + 1))},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("snapshot", help="a graph with AS relationships")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--node-data", help="names and countries, for the groups and figure 5")
    parser.add_argument("--years", nargs="*", default=[], help="snapshots to compare in figure 6")
    parser.add_argument("--samples", type=int, help="sources to route from, on a large snapshot")
    arguments = parser.parse_args()
    paper, graph = Paper(arguments.out), ts.read(arguments.snapshot, node_data=arguments.node_data)
    models = [m for m in MODELS if m != "inet" or FEWEST_NODES <= graph.node_count <= MOST_NODES]
    groups(paper, graph)
    stars(paper, graph)
    spectra(paper, graph, arguments.years, models)
    rankings(paper, graph, arguments.samples)
    traffic(paper, graph, models, arguments.samples)


if __name__ == "__main__":
    main()
