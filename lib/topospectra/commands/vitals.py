"""The few figures by which `trend` follows a graph."""

import pyarrow as pa

from topospectra.commands.settings import Degrees, PageRank, Spectrum
from topospectra.commands.study_settings import Measures
from topospectra.comparison.trend import with_ranks
from topospectra.graph.graph import Graph
from topospectra.results.findings import Findings, by_name
from topospectra.structure.power_laws import EIGENVALUES_FITTED, eigenvalue_exponent

_FITS = {"mean": "mean_degree", "maximum": "max_degree"} | {
    name: name for name in ("alpha", "rank_exponent", "degree_exponent")
}


def compute_vitals(graph: Graph, k: int, seed: int) -> Findings:
    fits = by_name(Degrees().run(graph, seed).tables["fits"])
    cores = Measures(("cores",)).run(graph, seed).tables["nodes"]["core"].to_numpy()
    counts = {"nodes": graph.node_count, "links": graph.link_count}
    counts |= {"core_nodes": int((cores >= 3).sum()), "max_core": int(cores.max())}
    figures = {ours: fits[name] for name, ours in _FITS.items()}
    for matrix, count in (("adjacency", max(k, EIGENVALUES_FITTED)), ("normalized", k + 1)):
        values = Spectrum(count, matrix).eigenvalues(graph, seed)  # type: ignore[arg-type]
        if matrix == "adjacency":
            figures["eigenvalue_exponent"] = eigenvalue_exponent(values)[0]
        # The first normalized eigenvalue is always 1.
        for at in range(matrix == "normalized", (matrix == "normalized") + k):
            figures[f"{matrix}_{at + 1}"] = values[at] if at < len(values) else None
    columns = {name: [count] for name, count in counts.items()}
    vitals = pa.table(
        columns | {name: pa.array([value], pa.float64()) for name, value in figures.items()}
    )
    ranks = with_ranks(PageRank().run(graph, seed).tables["pagerank"])
    return Findings({"vitals": vitals, "ranks": ranks}, {}, [])
