"""Taking several measures, and putting their results in common tables."""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from topospectra import progress
from topospectra.errors import ConvergenceError, DataError, LimitError
from topospectra.graph.graph import Graph
from topospectra.measures import cohesion, connectivity, distances, eigen, optima
from topospectra.measures.measured import Measured, Request
from topospectra.options import Measure
from topospectra.results.findings import Findings, named_values

MEASURES: dict[Measure, Callable[[Graph, Request], Measured]] = {
    "components": connectivity.weak_components,
    "strong_components": connectivity.strong_components,
    "bow_tie": connectivity.bow_tie,
    "biconnected": connectivity.biconnected,
    "min_cut": connectivity.min_cut,
    "cores": cohesion.cores,
    "triangles": cohesion.triangles,
    "assortativity": cohesion.assortativity,
    "girth": cohesion.girth,
    "distances": distances.distances,
    "small_world": distances.small_world,
    "exponents": eigen.exponents,
    "hubs": eigen.hubs,
    "spectral_gap": eigen.spectral_gap,
    "eigenvalue_one": eigen.eigenvalue_one,
    "clique": optima.clique,
    "colouring": optima.colouring,
    "spanning_tree": optima.spanning_tree,
}


def compute_measures(
    graph: Graph, required: Sequence[Measure], optional: Sequence[Measure], request: Request
) -> Findings:
    """An `optional` measure that cannot be had for this graph is left out, with a note."""
    nodes, links = graph.node_count, graph.link_count
    values: dict[str, Any] = {"nodes": nodes, "links": links, "mean_degree": 2 * links / nodes}
    values["density"] = links * (2 - graph.directed) / (nodes * (nodes - 1))
    columns, tables, notes, seconds = {"node": graph.ids}, dict[str, Any](), [], dict[str, float]()
    for name in (name for name in MEASURES if name in (*required, *optional)):
        try:
            with progress.stage(name, seconds):
                measured = MEASURES[name](graph, request)
        except (LimitError, ConvergenceError, DataError) as error:
            if name in required:
                raise
            notes.append(f"{name} is left out: {error}.")
        else:
            values |= measured.values
            columns |= measured.columns
            tables |= measured.tables
            notes += measured.notes
    common = {"measures": named_values(values), "nodes": pa.table(columns)}
    # Every note qualifies a result: an estimate, a bound, a tie or an omitted measure.
    return Findings(common | tables, {"seconds": seconds}, [], notes)
