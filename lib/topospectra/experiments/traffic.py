"""Link stress as traffic shifts from uniform to within, or between, clusters.

Load is linear in the shift, so three routings give the whole table.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.errors import LimitError
from topospectra.graph.graph import Graph
from topospectra.graph.partition import UNPLACED, given_partition
from topospectra.kernels.jit import Floats, Integers
from topospectra.results.findings import Findings, counted
from topospectra.routing.assumptions import (
    describe_estimate,
    describe_paths,
    list_routing_assumptions,
)
from topospectra.routing.demand import Demand
from topospectra.routing.estimates import find_maximum
from topospectra.routing.loads import Estimate
from topospectra.routing.request import Request
from topospectra.routing.router import route
from topospectra.spectral.matrices import Form
from topospectra.spectral.pairs import Solving, eigenpairs

PATTERNS = {"intracluster": True, "intercluster": False}
FIRST_VECTORS = 48
MOST_EXPORTED_PAIRS = 20_000_000


class Clusters(NamedTuple):
    numbers: Integers  # by node
    labels: pa.Array  # by cluster
    vectors: int | None = None


class _PatternLoads(NamedTuple):
    by_link: Floats  # rows of stress, unbiased stress and standard error
    traffic: float
    estimate: Estimate | None


def spectral_clusters(graph: Graph, max_vectors: int, solving: Solving) -> Clusters:
    """A vector's highest and lowest quarter are clusters. A node joins the first it is in."""
    count = FIRST_VECTORS
    while True:
        pairs = eigenpairs(
            graph,
            Form("normalized"),
            min(count, max_vectors, max(graph.node_count // 2, 2)),
            solving,
        )
        size = len(pairs.nodes)
        placed, quarter, used = np.full(size, UNPLACED), max(size // 4, 1), 1
        for used, vector in enumerate(pairs.weights[1 : max(size // 2, 2)], 2):
            # Weights that differ only by the solver's error are ties, which go by id.
            order = np.argsort(-vector.round(9), kind="stable")
            for end, members in enumerate((order[:quarter], order[-quarter:])):
                placed[members[placed[members] == UNPLACED]] = 2 * (used - 2) + end
            if placed.min() > UNPLACED:
                break
        if placed.min() > UNPLACED or used < count or count >= max_vectors:
            break
        # Each vector places a share of those left, which says roughly how many more are needed.
        count *= 4 if np.sum(placed == UNPLACED) > size // 1000 + 1 else 2
    numbers = np.full(graph.node_count, UNPLACED)
    numbers[pairs.nodes] = placed
    return Clusters(numbers, pa.arange(0, numbers.max() + 1), used)


def given_clusters(graph: Graph, source: str) -> Clusters:
    return Clusters(*given_partition(graph, source, "--partition", needs="row"))


def compute_traffic(
    graph: Graph,
    request: Request,
    clusters: Clusters,
    *,
    percents: Sequence[float],
    export: tuple[str, float] | None,
) -> Findings:
    size, unplaced = graph.node_count, clusters.numbers == UNPLACED
    if export and size * (size - 1) > MOST_EXPORTED_PAIRS:
        raise LimitError(
            f"--export lists every pair, and at most {MOST_EXPORTED_PAIRS:,}: see --core"
        )
    # A node that is in no cluster is one of its own.
    numbers = np.where(unplaced, -1 - np.arange(size), clusters.numbers)
    groups = np.unique(numbers, return_inverse=True)[1]
    ends = (request.demand.sends, request.demand.receives) if request.demand else (1.0, 1.0)
    demands = {
        name: Demand.clustered(groups, within=within).among(*ends)
        for name, within in PATTERNS.items()
    }

    uniform = _route_pattern(graph, request)
    uniform_stress, rows = uniform.by_link[0], []
    shifted = {
        name: _route_pattern(graph, request._replace(demand=demands[name])) for name in demands
    }
    estimate = next(
        (loads.estimate for loads in (uniform, *shifted.values()) if loads.estimate), None
    )
    for pattern, loads in shifted.items():
        for percent in percents:
            mix = percent / 100
            # The two estimates may share roots, so their errors add up rather than in quadrature.
            stress, unbiased, errors = (1 - mix) * uniform.by_link + mix * loads.by_link
            traffic = (1 - mix) * uniform.traffic + mix * loads.traffic
            row = {"pattern": pattern, "percent": float(percent), "max_stress": stress.max()}
            row["relative"] = stress.max() / uniform_stress.max() if uniform_stress.any() else None
            row["mean_hops"] = unbiased.sum() / traffic if traffic else None
            rows.append(row | ({"stderr": find_maximum(stress, errors)[1]} if estimate else {}))
    labels = clusters.labels.take(pa.array(clusters.numbers, mask=unplaced))
    tables = {
        "traffic": pa.Table.from_pylist(rows),
        "clusters": pa.table({"node": graph.ids, "cluster": labels}),
    }
    if export:
        tables["demand"] = _as_table(
            graph, request.demand or Demand.uniform(size), demands[export[0]], export[1] / 100
        )
    count = len(np.unique(clusters.numbers[~unplaced]))
    origin = (
        f"{counted(clusters.vectors, 'eigenvector')} give"
        if clusters.vectors
        else "The partition has"
    )
    summary = f"{origin} {counted(count, 'cluster')}"
    summary += f", and {counted(int(unplaced.sum()), 'node')} in none." if unplaced.any() else "."
    for row in (rows[len(percents) - 1], rows[-1]) if uniform_stress.any() else ():
        summary += (
            f" At {row['percent']:g}% {row['pattern']} traffic, the largest stress is "
            f"{row['relative']:.1%} of that under uniform."
        )
    details = {"clusters": count, "vectors": clusters.vectors, "unplaced": int(unplaced.sum())}
    details["exact"] = not estimate
    assumptions = list_routing_assumptions(graph, request._replace(demand=demands["intracluster"]))
    if estimate:
        assumptions.insert(0, describe_estimate(graph, request, estimate, "Link stress"))
        return Findings(tables, details, [summary], assumptions)
    sentence = f"Link stress is exact, {describe_paths(graph, request)}."
    return Findings(tables, details, [summary, sentence], assumptions)


def _route_pattern(graph: Graph, request: Request) -> _PatternLoads:
    loads = route(graph, request)
    arrays = loads.gather(graph)
    stress = arrays["stress"]
    by_link = [stress, arrays.get("unbiased_stress", stress), arrays.get("stderr", 0 * stress)]
    return _PatternLoads(np.array(by_link), loads.totals.by_kind[:, 1].sum(), loads.estimate)


def _as_table(graph: Graph, uniform: Demand, shifted: Demand, mix: float) -> pa.Table:
    matrix = np.array(
        [
            (1 - mix) * uniform.sends[node] * uniform.receives
            + mix * shifted.sends[node] * shifted.toward(group)
            for node, group in enumerate(shifted.groups)
        ]
    )
    np.fill_diagonal(matrix, 0)
    src, dst = np.nonzero(matrix)
    return pa.table(
        {"src": graph.ids.take(src), "dst": graph.ids.take(dst), "demand": matrix[src, dst]}
    )
