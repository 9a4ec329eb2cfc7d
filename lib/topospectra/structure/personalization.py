"""PageRank's personalization vector, from nodes with optional weights."""

import math
from collections.abc import Sequence

import numpy as np

from topospectra.errors import UsageError, require
from topospectra.graph.graph import Graph
from topospectra.graph.names import get_name_index
from topospectra.kernels.jit import Floats, Integers

OPTION = "--personalize"


def resolve_personalization(
    graph: Graph, items: Sequence[str], weights: Sequence[float]
) -> tuple[Integers, Floats]:
    """Return node indices and their weights, scaled to at most 1. Repeated indices add up.

    Without `weights`, an item is NODE=WEIGHT or a node, which has weight 1 however often it recurs.
    """
    if weights:
        weighted, unweighted = list(zip(items, weights, strict=True)), list[str]()
    else:
        weighted, unweighted = _parse_items(graph, items)
    for node, weight in weighted:
        require(
            0 <= weight < math.inf,
            f"{OPTION}: the weight of {node!r} must be finite and not negative, got {weight}",
        )
    unit_indices = np.unique(graph.require_nodes(unweighted, OPTION))
    indices = np.append(graph.require_nodes([node for node, _ in weighted], OPTION), unit_indices)
    values = np.append([float(weight) for _, weight in weighted], np.ones(len(unit_indices)))
    require(values.any(), f"{OPTION}: every weight is 0; at least one must be positive")
    return indices, values / values.max()


def _parse_items(graph: Graph, items: Sequence[str]) -> tuple[list[tuple[str, float]], list[str]]:
    weighted, unweighted = [], []
    for item, index in zip(items, graph.find(items).tolist(), strict=True):
        node, separator, weight = item.rpartition("=")
        # An id or a name may itself contain "=".
        if not separator or index >= 0 or item in get_name_index(graph):
            unweighted.append(item)
            continue
        try:
            weighted.append((node, float(weight)))
        except ValueError:
            raise UsageError(f"{OPTION} {item}: expected a node, or NODE=WEIGHT") from None
    return weighted, unweighted
