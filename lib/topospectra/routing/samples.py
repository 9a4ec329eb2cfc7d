"""Drawing the sources and destinations of an estimate."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from topospectra.engine import Ref
from topospectra.graph.arcs import degrees_of
from topospectra.graph.graph import Graph
from topospectra.graph.sampling import RootSample, draw_roots
from topospectra.kernels.jit import Integers
from topospectra.routing.request import Request, Shape


class Sample(NamedTuple):
    """`primary` holds the routing's own roots, and `opposite` the other ends of the pairs."""

    primary: RootSample
    opposite: RootSample | None

    @property
    def root_count(self) -> int:
        return len(self.primary.nodes) + (len(self.opposite.nodes) if self.opposite else 0)


def draw_sample(graph: Graph, request: Request, root_count: int) -> Sample:
    """Draw each node with a probability proportional to its traffic."""
    demand, rng = request.from_roots(graph.node_count), np.random.default_rng(request.seed)
    opposite_count = 0 if request.is_symmetric(Shape.of(graph)) else root_count // 2
    strata = graph.derived("strata", lambda: _compute_strata(graph))
    primary_strata, opposite_strata = strata[:: -1 if request.is_reversed else 1]
    primary = draw_roots(demand.volumes(), primary_strata, root_count - opposite_count, rng)
    if not opposite_count:
        return Sample(primary, None)
    volumes = demand.transposed().volumes()
    return Sample(primary, draw_roots(volumes, opposite_strata, opposite_count, rng))


def _compute_strata(graph: Graph) -> Integers:
    """Return a sort key for each node as a source, then as a destination.

    Nodes load much the same links if they have the same largest neighbour, and depend on it as
    much. So the key is that neighbour, and then the sum of all the neighbours' degrees.
    """
    degrees, engine = degrees_of(graph), graph.engine
    ranks = np.empty(graph.node_count, np.int32)
    ranks[np.argsort(degrees, kind="stable")] = np.arange(1, graph.node_count + 1)
    task = partial(_summarize_neighbours, graph.directed, ranks, degrees.astype(np.uint32))
    hubs, degree_sums = reduce(
        lambda left, right: (np.maximum(left[0], right[0]), left[1] + right[1]),
        engine.map(task, engine.share_out(graph.blocks)),
    )
    keys = hubs.astype(np.int64) << 32 | degree_sums
    return np.broadcast_to(keys, (2, graph.node_count))


def _summarize_neighbours(
    directed: bool, ranks: Integers, degrees: Integers, blocks: Sequence[Ref]
) -> tuple[Integers, Integers]:
    """Return the neighbours' highest rank and summed degrees, for each direction if directed."""
    hubs = np.zeros((1 + directed, len(ranks)), np.int32)
    degree_sums = np.zeros(hubs.shape, np.uint32)
    for block in blocks:
        links = block.get()
        for row, node, neighbour in ((0, "src", "dst"), (-1, "dst", "src")):
            np.maximum.at(hubs[row], links[node], ranks.take(links[neighbour]))
            np.add.at(degree_sums[row], links[node], degrees.take(links[neighbour]))
    return hubs, degree_sums
