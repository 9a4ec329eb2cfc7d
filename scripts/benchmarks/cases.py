"""The rows of the benchmark: a graph, the work, the peers, and how answers are compared."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import topospectra as ts
from topospectra.engine.exchange import concatenate

GRID_SIDE = 200
Maker = Callable[[Path, Path], Path]  # from the data folder and a scratch folder


def real(name: str) -> Maker:
    return lambda data, folder: data / name


def grid(data: Path, folder: Path) -> Path:
    nodes = np.arange(GRID_SIDE**2).reshape(GRID_SIDE, GRID_SIDE)
    pairs = [np.column_stack([rows[:-1].ravel(), rows[1:].ravel()]) for rows in (nodes, nodes.T)]
    np.savetxt(folder / "grid.txt", np.vstack(pairs), "%d")
    return folder / "grid.txt"


def with_lengths(data: Path, folder: Path) -> Path:
    links = np.loadtxt(data / "caida/20100101.as-rel.txt", int, delimiter="|", usecols=(0, 1))
    rows = np.column_stack([links, np.random.default_rng(0).integers(1, 10**6, len(links))])
    np.savetxt(folder / "lengths.txt", rows, "%d", header="src dst length")
    return folder / "lengths.txt"


def rmat(data: Path, folder: Path, scale: int = 20) -> Path:
    ts.generate("rmat", nodes=2**scale, out=folder / "rmat.parquet")
    return folder / "rmat.parquet"


def glp(data: Path, folder: Path) -> Path:
    ts.generate("glp", nodes=10**6, degree=10, out=folder / "glp.parquet")
    return folder / "glp.parquet"


def core_1998(data: Path, folder: Path) -> Path:
    ts.export(data / "caida/19980101.as-rel.txt.bz2", core=3, out=folder / "core.csv")
    return folder / "core.csv"


def shortfall(ours: np.ndarray, theirs: np.ndarray) -> float:
    """By how much our modularity is lower."""
    return theirs - ours


def excess(ours: np.ndarray, theirs: np.ndarray) -> float:
    """By what part our cut is larger."""
    return ours / theirs - 1


def largest_relative_gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    return np.max(np.abs(ours - theirs) / np.abs(theirs))


def largest_gap_to_scale(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Some links carry nothing from a few sources."""
    return np.max(np.abs(ours - theirs) / np.maximum(theirs, 1))


def sum_of_gaps(ours: np.ndarray, theirs: np.ndarray) -> float:
    return np.abs(ours - theirs).sum()


def gap_on_top_links(ours: np.ndarray, theirs: np.ndarray) -> float:
    """A peer that samples can only agree roughly: take the median over the top 100 links."""
    top = np.argsort(-ours)[:100]
    return max(np.median(np.abs(theirs[top] / ours[top] - 1)), abs(theirs.sum() / ours.sum() - 1))


def gap_to_grid_distances(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The grid's path counts overflow the peer's integers, so use the sum of all distances."""
    return abs(ours.sum() / (2 * GRID_SIDE**3 * (GRID_SIDE**2 - 1) / 3) - 1)


def gap_in_cluster_count(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Labels spread in another order on each engine, so the clusters are only alike."""
    return abs(np.log2(ours.max() / theirs.max()))


@dataclass(frozen=True)
class Case:
    work: str
    graph: Maker
    peers: tuple[str, ...]
    gap: Callable[[np.ndarray, np.ndarray], float] | None = None
    tolerance: float = 0
    settings: dict = field(default_factory=dict)

    def prepare(self, data: Path, folder: Path) -> None:
        """Leave a snapshot for topospectra, and the same links by node number for the peers."""
        ts.ingest(self.graph(data, folder), store=folder, dataset="graph")
        graph = ts.read(f"{folder}/graph@latest")
        links = concatenate([block.get() for block in graph.blocks])
        np.savez(folder / "links.npz", nodes=graph.node_count, directed=graph.directed, **links)
        if self.work.startswith(("read", "open", "whole")):
            # Shuffled, as a file comes, but with no repeats or gaps, which the peers would keep.
            order = np.random.default_rng(0).permutation(graph.link_count)
            lines = pa.table({end: links[end][order] for end in ("src", "dst")})
            plain = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ")
            pyarrow.csv.write_csv(lines, folder / "links.txt", plain)
        if self.work.startswith("spark"):
            edges = pa.table({end: graph.ids.take(links[end]) for end in ("src", "dst")})
            for name, table in (("edges", edges), ("vertices", pa.table({"id": graph.ids}))):
                rows = len(table) // 4 + 1
                pq.write_to_dataset(
                    table, folder / name, max_rows_per_file=rows, row_group_size=rows
                )


AS_2002 = real("caida/20020101.as-rel.txt")
AS_2025 = real("caida/20250901.as-rel2.txt.bz2")
DBLP = real("large/download.tsv.com-dblp.tar.bz2")
POWER_GRID = real("konect/out.opsahl-powergrid")
FOOTBALL = real("classics/football.gml")
GRAPH_TOOL = ("graph-tool",)
RANKERS = ("graph-tool", "NetworKit")
ALONE = ("one local thread",)
ON_SPARK = ("GraphFrames", "GraphFrames, tol", "GraphFrames, Pregel", *ALONE)
SAMPLED = {"peer_sources": 1000}

POLICY = {"routing": "policy"}
CUT = {"cut": "174,3356"}


def command(name: str, options: dict, peers: tuple[str, ...] = (), graph: Maker = AS_2025) -> Case:
    """Beside it may stand graph-tool's plain stress, or our two all-pairs runs."""
    routing = {"routing": options.get("routing", "shortest")}
    settings = {"command": [(name, options)], "full runs": [("stress", routing)] * 2}
    return Case("command", graph, peers, settings=SAMPLED | settings)


def beside_libraries(work: str, *peers: str, graph: Maker = DBLP, within: float = 1e-6) -> Case:
    return Case(work, graph, peers, largest_relative_gap, within)


ALL_THREE = ("igraph", "graph-tool", "NetworKit")
MODEL_PEERS = {
    **dict.fromkeys(("gnp", "barabasi-albert", "watts-strogatz"), ("igraph", "NetworKit")),
    **dict.fromkeys(("gnm", "attractiveness"), ("igraph",)),
    **dict.fromkeys(("holme-kim", "newman-watts", "caveman", "pseudofractal"), ("NetworkX",)),
    **dict.fromkeys(("waxman", "kleinberg"), ("NetworkX",)),
    **dict.fromkeys(("degree-sequence", "planted-partition", "rmat"), ("NetworKit",)),
}
WHOLE_PEERS = {
    **dict.fromkeys(("degrees", "cluster"), ("igraph",)),
    **dict.fromkeys(("pagerank", "measure"), ("igraph", "graph-tool")),
    "spectrum": ("eigsh",),
    "stress": GRAPH_TOOL,
}
CASES = {
    "stress-2025": Case(
        "stress", AS_2025, (*GRAPH_TOOL, "one thread"), gap_on_top_links, 0.25, SAMPLED
    ),
    "stress-2002": Case("stress", AS_2002, GRAPH_TOOL, largest_relative_gap, 1e-9),
    "stress-power-grid": Case("stress", POWER_GRID, GRAPH_TOOL, largest_relative_gap, 1e-9),
    "stress-grid": Case("stress", grid, GRAPH_TOOL, gap_to_grid_distances, 1e-9, SAMPLED),
    "stress-dblp-1000": Case(
        "stress", DBLP, GRAPH_TOOL, largest_gap_to_scale, 1e-9, SAMPLED | {"same_sources": True}
    ),
    "lengths-2010": Case("stress", with_lengths, GRAPH_TOOL, gap_on_top_links, 0.25, SAMPLED),
    "policy-1998": Case(
        "policy", real("caida/19980101.as-rel.txt.bz2"), ("matrix-bgpsim",), sum_of_gaps
    ),
    "policy-2025": command("stress", POLICY, GRAPH_TOOL),
    "ecmp-2025": command("stress", {"routing": "ecmp"}),
    "single-2025": command("stress", {"routing": "single"}),
    "traffic-2025": command("traffic", {}, GRAPH_TOOL),
    "linkrank-2002": command("linkrank", {}, graph=AS_2002),
    "similarity-2025": command("spectrum", {"matrix": "similarity", "k": 100}),
    "whatif-2025": command("whatif", CUT | {"routing": "shortest"}, ("full runs",)),
    "whatif-policy-2025": command("whatif", CUT | POLICY, ("full runs",)),
    "whatif-one-as": command("whatif", CUT | POLICY | {"sources": 5408}),
    "reach-2025": command("reach", {"node": 5408}),
    "spectrum-2025": Case("spectrum", AS_2025, ("eigsh", "PRIMME"), largest_relative_gap, 1e-8),
    "spectrum-dblp": Case("spectrum", DBLP, ("eigsh",), largest_relative_gap, 1e-8, {"k": 20}),
    "adjacency-2025": Case(
        "spectrum", AS_2025, ("eigsh",), largest_relative_gap, 1e-8, {"matrix": "adjacency"}
    ),
    "pagerank-rmat-20": Case("pagerank", rmat, RANKERS, sum_of_gaps, 1e-9),
    "pagerank-2025": Case("pagerank", AS_2025, RANKERS, sum_of_gaps, 1e-9),
    "pagerank-dblp": Case("pagerank", DBLP, RANKERS, sum_of_gaps, 1e-9),
    "distances-2025": Case(
        "distances", AS_2025, ("igraph", "graph-tool"), largest_relative_gap, 0.02, SAMPLED
    ),
    "girvan-newman-football": Case("girvan-newman", FOOTBALL, ("igraph",), shortfall, 0.005),
    "girvan-newman-1998": Case("girvan-newman", core_1998, ("igraph",), shortfall, 0.005),
    "kernighan-lin-2002": Case("kernighan-lin", AS_2002, ("NetworkX",), excess),
    "kernighan-lin-power-grid": Case("kernighan-lin", POWER_GRID, ("NetworkX",), excess),
    "spectral-2025": Case("spectral", AS_2025, ("scikit-learn",), shortfall),
    "leiden-2025": Case("leiden", AS_2025, ("igraph",), shortfall, 0.005),
    "leiden-dblp": Case("leiden", DBLP, ("igraph",), shortfall, 0.005),
    "components": beside_libraries("components", *ALL_THREE),
    "strong-components": beside_libraries(
        "strong-components", *ALL_THREE, graph=partial(rmat, scale=18)
    ),
    "biconnected": beside_libraries("biconnected", "igraph", "graph-tool"),
    "min-cut": beside_libraries("min-cut", "igraph"),
    "cores": beside_libraries("cores", *ALL_THREE),
    "triangles": beside_libraries("triangles", *ALL_THREE),
    "assortativity": beside_libraries("assortativity", "igraph", "graph-tool"),
    "girth": beside_libraries("girth", "igraph", graph=grid),
    "hubs": beside_libraries("hubs", "igraph", "graph-tool"),
    "spectral-gap": beside_libraries("spectral-gap", "eigsh"),
    "clique": beside_libraries("clique", "igraph", "NetworKit"),
    "colouring": beside_libraries("colouring", "igraph", "graph-tool"),
    "spanning-tree": beside_libraries("spanning-tree", "igraph", "graph-tool"),
    "power-law": beside_libraries("power-law", "igraph", within=0.01),
    "label-propagation": Case(
        "label-propagation", DBLP, ("NetworKit", "without bridges"), shortfall
    ),
    "percolation": beside_libraries("percolation", "graph-tool"),
    "attack": beside_libraries("attack", "igraph", graph=AS_2025, within=0.01),
    "walk": beside_libraries("walk", "igraph", graph=AS_2025),
    "epidemic": beside_libraries("epidemic", "EoN", graph=AS_2025, within=0.1),
    **{
        model: beside_libraries(model, *peers, graph=FOOTBALL, within=0.1)
        for model, peers in MODEL_PEERS.items()
    },
    **{
        f"whole-{name}-{label}": beside_libraries(f"whole-{name}", *peers, graph=graph, within=0.02)
        for name, peers in WHOLE_PEERS.items()
        for label, graph in (("2025", AS_2025), ("dblp", DBLP), ("glp", glp))
        if graph is not glp or name not in ("spectrum", "stress")
    },
    "read-text": Case("read", rmat, ("NetworKit", "igraph"), sum_of_gaps, 0),
    "open-snapshot": Case("open", rmat, ("parsing the text",), sum_of_gaps, 0),
    "spark-iteration": Case("spark-iteration", rmat, ON_SPARK, sum_of_gaps, 1e-2),
    "spark-parquet-to-ranks": Case("spark-job", rmat, ON_SPARK, sum_of_gaps, 1e-2),
    "spark-stress-2025": Case(
        "stress-on-spark", AS_2025, ("local engine",), largest_relative_gap, 1e-9
    ),
    **{
        f"spark-{only}": Case("spark-measure", graph, ALONE, gap, bound, {"only": only})
        for only, graph, gap, bound in (
            ("strong_components", partial(rmat, scale=17), sum_of_gaps, 0),
            ("cores", DBLP, sum_of_gaps, 0),
            ("triangles", DBLP, sum_of_gaps, 0),
            ("label-propagation", DBLP, gap_in_cluster_count, 1),
        )
    },
}
