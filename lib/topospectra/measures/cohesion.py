"""Cores, triangles, cycles and who links to whom. Weights play no part."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from topospectra.engine import Ref
from topospectra.graph.arcs import count_nodes, degrees_of
from topospectra.graph.components import link_ends
from topospectra.graph.gathering import adjacency, gathered
from topospectra.graph.graph import Graph
from topospectra.graph.library import from_library
from topospectra.graph.merging import key_ends, link_keys, undirected
from topospectra.kernels import pruning
from topospectra.kernels.cohesion import moments, triangle_counts
from topospectra.kernels.jit import Floats, Integers, read_only
from topospectra.measures.measured import Measured, Request


def cores(graph: Graph, request: Request) -> Measured:
    numbers = from_library(undirected(graph), "cores", request.seed)
    return Measured({"max_core": numbers.max()}, {"core": numbers})


def triangles(graph: Graph, request: Request) -> Measured:
    """Only clustering heeds directions: as in LDBC, it counts the arcs among the neighbours."""
    counts = from_library(undirected(graph), "triangles", request.seed)
    degrees = degrees_of(undirected(graph))
    pairs, closed = degrees * (degrees - 1) / 2, counts
    if graph.directed:
        links = gathered(graph, "directed clustering")
        keys = link_keys(links["src"], links["dst"], directed=False)
        keys, arcs = np.unique(keys, return_counts=True)
        threads = graph.engine.driver
        closed = (
            triangle_counts(graph.node_count, *key_ends(keys), arcs, threads.map, threads.slots) / 2
        )
    clustering = closed / np.maximum(pairs, 1)
    values = {
        "triangles": counts.sum() // 3,
        "transitivity": counts.sum() / pairs.sum() if pairs.any() else None,
        "mean_clustering": clustering.mean(),
    }
    return Measured(values, {"triangles": counts, "clustering": clustering})


def assortativity(graph: Graph, _: Request) -> Measured:
    """Newman's: the correlation, over arcs, of the tail's out-degree and the head's in-degree."""
    sides = count_nodes(graph, link_ends) if graph.directed else [degrees_of(graph)]
    arcs = graph.link_count * (2 - graph.directed)
    means = np.resize([int(side @ side) / arcs for side in sides], 2)
    narrow = [side.astype(np.int32) for side in sides]  # twice as many stay in the cache
    task = partial(_moments, narrow[0], narrow[-1], means)
    product, *squares = np.sum(list(graph.engine.map(task, graph.blocks)), axis=0)
    spread = np.sqrt(np.prod(squares)) if graph.directed else np.mean(squares)
    return Measured({"assortativity": product / spread if spread else None})


def _moments(of_tails: Integers, of_heads: Integers, means: Floats, block: Ref) -> Sequence[float]:
    return moments(*map(read_only, (*link_ends(block.get()), of_tails, of_heads, means)))


def girth(graph: Graph, _: Request) -> Measured:
    rows = adjacency(graph, "the girth")
    ball = pruning.Ball(*np.full((3, rows.size), -1))
    return Measured({"girth": pruning.girth(rows, rows.degrees, ball) or None})
