"""Scaling extreme weights, so that their sums, squares and reciprocals stay within float64.

Every factor is a power of two, so scaling adds no rounding error.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.errors import DataError
from topospectra.graph.arcs import Arcs, ArcsOf, out_strengths
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Floats, Integers

# Magnitudes from 2**-MAX_EXPONENT to 2**MAX_EXPONENT are used as they are.
MAX_EXPONENT = 64


class ScaledGraph(NamedTuple):
    graph: Graph
    exponent: int  # the original weights are this graph's times 2**exponent


def scale_weights(graph: Graph) -> ScaledGraph:
    """Divide all weights by one factor, if the largest is extreme."""
    if not graph.weighted:
        return ScaledGraph(graph, 0)
    exponent = math.frexp(get_weight_range(graph)[1])[1]
    if abs(exponent) <= MAX_EXPONENT:
        return ScaledGraph(graph, 0)

    def scale_blocks() -> Graph:
        task = partial(_scale_block, graph.engine.depot, exponent)
        return replace(graph, blocks=list(graph.engine.map(task, graph.blocks)))

    return ScaledGraph(graph.derived("scaled weights", scale_blocks), exponent)


def _scale_block(depot: Depot, exponent: int, block: Ref) -> Ref:
    links = block.get()
    scaled = np.ldexp(links["weight"], -exponent)
    # A weight that underflows stays positive, so that the components do not change.
    scaled[(scaled == 0) & (links["weight"] > 0)] = math.ulp(0.0)
    return depot.put(links | {"weight": scaled})


def get_weight_range(graph: Graph) -> tuple[float, float]:
    """Return the smallest positive weight and the largest weight. An infinite one is an error."""
    if not graph.weighted:
        return 1.0, 1.0
    ranges = graph.derived(
        "weight range", lambda: list(graph.engine.map(_find_range, graph.blocks))
    )
    largest = max(high for _, high in ranges)
    if math.isinf(largest):
        raise DataError(
            "the weights of a repeated link add up to more than 1.8e308, the largest float64: "
            "divide all weights by a constant, or use --unweighted"
        )
    return min(low for low, _ in ranges), largest


def _find_range(block: Ref) -> tuple[float, float]:
    weights = block.get()["weight"]
    return float(weights.min(initial=np.inf, where=weights > 0)), float(weights.max(initial=0))


def scale_rows_into_range(graph: Graph, arcs_of: ArcsOf) -> tuple[ArcsOf, Floats]:
    """Return arcs with the same transition probabilities, and the weight that leaves each node.

    If any weight is extreme, each node's arcs are scaled so that their largest weight is near 1.
    """
    smallest, largest = get_weight_range(graph)
    if smallest < 2.0**-MAX_EXPONENT or largest > 2.0**MAX_EXPONENT:
        task = partial(_find_row_maxima, graph.node_count, arcs_of)
        maxima = reduce(np.maximum, graph.engine.map(task, graph.engine.share_out(graph.blocks)))
        arcs_of = partial(_scale_by_tail, arcs_of, np.frexp(maxima)[1])
    return arcs_of, out_strengths(graph, arcs_of)


def _find_row_maxima(node_count: int, arcs_of: ArcsOf, blocks: Sequence[Ref]) -> Floats:
    maxima = np.zeros(node_count)
    for block in blocks:
        tails, _, weights = arcs_of(block.get())
        assert weights is not None
        np.maximum.at(maxima, tails, weights)
    return maxima


def _scale_by_tail(arcs_of: ArcsOf, exponents: Integers, links: Arrays) -> Arcs:
    arcs = arcs_of(links)
    assert arcs.weights is not None
    return arcs._replace(weights=np.ldexp(arcs.weights, -exponents.take(arcs.tails)))
