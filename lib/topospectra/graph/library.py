"""The algorithms that GraphFrames runs on a cluster, and this process on a graph that it holds."""

import numpy as np

from topospectra.engine.base import PROPAGATION_ROUNDS
from topospectra.graph.gathering import adjacency, gathered
from topospectra.graph.graph import Graph
from topospectra.kernels import blocks
from topospectra.kernels.adjacency import Adjacency
from topospectra.kernels.cohesion import core_numbers, triangle_counts
from topospectra.kernels.jit import Integers, read_only
from topospectra.kernels.propagation import propagate
from topospectra.options import Algorithm

# No more than Spark leaves room for when it places a graph on the driver.
LINK_BYTES = 64


def from_library(graph: Graph, algorithm: Algorithm, seed: int) -> Integers:
    """Give each node a number. Only the strong components take a directed graph."""

    def run() -> Integers:
        if graph.is_spread_out:
            return graph.engine.run_library(algorithm, graph.node_count, graph.blocks)
        return _run_here(graph, algorithm, seed)

    return graph.derived((algorithm, seed), run)


def _run_here(graph: Graph, algorithm: Algorithm, seed: int) -> Integers:
    size, threads, what = graph.node_count, graph.engine.driver, algorithm.replace("_", " ")
    if algorithm == "cores":
        return core_numbers(adjacency(graph, what, LINK_BYTES))[0]
    if algorithm == "label_propagation":
        return propagate(
            adjacency(graph, what, LINK_BYTES), PROPAGATION_ROUNDS, np.random.default_rng(seed)
        )
    src, dst = gathered(graph, what, "src", "dst", link_bytes=LINK_BYTES).values()
    if algorithm == "triangles":
        return triangle_counts(size, src, dst, None, threads.map, threads.slots)
    low, descent = np.zeros(size, np.uint32), blocks.Descent(*np.empty((4, size), np.int64))
    # Links come sorted.
    starts = np.searchsorted(src, np.arange(size + 1, dtype=src.dtype))
    blocks.label_strong(Adjacency(read_only(starts), read_only(dst)), low, descent)
    return np.subtract(low, size + 1, dtype=np.int64)
