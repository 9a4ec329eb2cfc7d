"""Levels and customer cones, and how well PageRank finds the levels."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import stats

from topospectra.graph import hierarchy
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Floats
from topospectra.results.findings import Findings


def compute_hierarchy(graph: Graph, ranking: pa.Table) -> Findings:
    """`ranking` is the table of `pagerank`."""
    links = hierarchy.gathered_links(graph, "hierarchy")
    levels, cones = hierarchy.levels(graph, "hierarchy"), hierarchy.cone_sizes(graph, links)
    scores = (
        ranking["pagerank"]
        .take(pc.index_in(graph.ids, ranking["node"].combine_chunks()))
        .to_numpy()
    )
    table = pa.table({"node": graph.ids, "level": levels, "cone": cones, "pagerank": scores})
    rows = [
        {"level": level, "name": name, "nodes": len(own)}
        | {
            f"{figure.__name__}_pagerank": float(figure(own)) if len(own) else None
            for figure in (np.min, np.median, np.max)
        }
        for level, name in hierarchy.LEVEL_NAMES.items()
        for own in [scores[levels == level]]
    ]
    correlation = rank_correlation(scores, -levels.astype(float))
    summary = (
        "The levels hold " + ", ".join(f"{row['nodes']:,} ({row['name']})" for row in rows) + "."
    )
    if correlation is not None:
        summary += (
            f" PageRank and height in the hierarchy have a rank correlation of {correlation:.3f}."
        )
    tables = {
        "hierarchy": table.take(np.lexsort([-cones, levels])),
        "levels": pa.Table.from_pylist(rows),
    }
    return Findings(
        tables,
        {"rank_correlation": correlation},
        [summary, *hierarchy.provider_cycles(graph, links)],
    )


def rank_correlation(one: Floats, other: Floats) -> float | None:
    """Return Spearman's, with values that differ only by rounding as ties."""
    one, other = (values.astype(np.float32) for values in (one, other))
    return float(stats.spearmanr(one, other).statistic) if np.ptp(one) and np.ptp(other) else None
