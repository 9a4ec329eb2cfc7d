"""What a method is given and returns, and the choices that several methods share."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.communities.quality import modularity
from topospectra.errors import DataError, LimitError
from topospectra.graph.components import by_falling_size, components
from topospectra.graph.graph import Graph
from topospectra.graph.scaling import get_weight_range
from topospectra.kernels.jit import Integers

# Without -k, counts up to this are tried, until so many in a row bring no better modularity.
MOST_TRIED, PATIENCE = 30, 5


class Task(NamedTuple):
    graph: Graph  # undirected
    k: int | None
    seed: int
    resolution: float = 1
    coordinates: tuple[str, ...] = ()
    distance: float | None = None
    start: Integers | None = None  # a partition to refine
    regularization: float = 1


class Found(NamedTuple):
    groups: Integers
    tables: Mapping[str, pa.Table] = MappingProxyType({})
    note: str = ""
    assumptions: tuple[str, ...] = ()


def best_count(task: Task, split: Callable[[int], Integers]) -> Found:
    """Split into k clusters, or else into as many as give the best modularity."""
    if task.k:
        return Found(split(task.k))
    best, score, at = np.zeros(task.graph.node_count, np.int64), 0.0, 1
    for k in range(2, min(MOST_TRIED, task.graph.node_count) + 1):
        if k > at + PATIENCE:
            break
        if (own := modularity(task.graph, groups := split(k))) > score + 1e-12:
            best, score, at = groups, own, k
    return Found(best)


def whole_components(task: Task) -> Found | None:
    """With at least k components, k clusters need cut no link."""
    if not task.k:
        return None
    groups = by_falling_size(components(task.graph))
    if (count := int(groups.max()) + 1) < task.k:
        return None
    note = (
        f"The graph has {count:,} components, so each cluster is one or more of them. "
        "To split the largest, add --largest-component."
    )
    return Found(np.minimum(groups, task.k - 1), note=note * (count > 1))


def require_affordable(method: str, what: str, cost: float, limit: float) -> None:
    if cost > limit:
        raise LimitError(
            f"{method} is limited to {limit:,.6g} for {what}, and this graph has {cost:,.3g}: take "
            "a part of it with --core, or use leiden, spectral or label-propagation"
        )


def require_weight(graph: Graph) -> None:
    if get_weight_range(graph)[1] == 0:
        raise DataError("modularity is not defined: every weight is zero; try --unweighted")
