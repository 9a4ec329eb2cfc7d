"""An order of the nodes in which a product with a matrix finds its operands in the cache."""

import numpy as np

from topospectra.graph.arcs import degrees_of
from topospectra.graph.gathering import adjacency, has_room_to_gather
from topospectra.graph.graph import Graph
from topospectra.graph.matrix import Order
from topospectra.kernels.jit import Integers, read_only
from topospectra.kernels.leiden import leiden

# The rows of a panel that a core's own cache holds.
CACHED_NODES = 2**14
# Below this share of arcs inside them, clusters are worse than hubs side by side.
LEAST_INSIDE = 0.6


def local_order(graph: Graph, lengths: Integers, kept: np.ndarray | None) -> Order:
    """Order the rows by their `lengths`, but cluster by cluster where that is quicker."""
    order = Order.by_falling(lengths, kept)
    if (clusters := graph.derived("local clusters", lambda: _clusters(graph))) is None:
        return order
    return Order.of(order.nodes[np.argsort(clusters[order.nodes], kind="stable")], len(lengths))


def _clusters(graph: Graph) -> Integers | None:
    if graph.node_count <= 4 * CACHED_NODES or not has_room_to_gather(graph):
        return None
    degrees = degrees_of(graph)
    if 2 * np.partition(degrees, -CACHED_NODES)[-CACHED_NODES:].sum() > degrees.sum():
        return None  # most lookups go to the hubs
    rows = adjacency(graph, "an order of the nodes")
    clusters = leiden(rows, read_only(np.ones(len(rows.heads))), 1, 1, np.random.default_rng(0))
    return (
        clusters if np.mean(clusters[rows.tails] == clusters[rows.heads]) > LEAST_INSIDE else None
    )
