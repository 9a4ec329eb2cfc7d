"""What a shard of searches is given, and what it adds up."""

import os
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from topospectra import progress
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.policy import MAX_EXTRA_HOPS, NO_ROUTE
from topospectra.routing.demand import Demand


class Roots(NamedTuple):
    nodes: Integers  # of the network
    weights: Floats  # what its members send, each divided by its probability p of being drawn
    scales: Floats  # the sum of their squared weights times 1 - p, over `weights`
    counts: Floats  # the sum of 1 / p
    batches: Integers

    @classmethod
    def from_nodes(cls, nodes: Integers, weights: Floats | None = None) -> Roots:
        """Create one batch of distinct nodes."""
        ones = np.ones(len(nodes))
        weights = ones if weights is None else weights
        return cls(nodes.astype(np.uint32), weights, ones, ones, np.zeros(len(nodes), int))

    def take(self, chosen: Integers | slice) -> Roots:
        return Roots(*(array[chosen] for array in self))

    def in_batches(self) -> Iterator[Roots]:
        firsts = np.flatnonzero(np.diff(self.batches, prepend=-1)).tolist()
        for first, end in zip(firsts, [*firsts[1:], None], strict=False):
            progress.stop_if_asked()
            yield self.take(slice(first, end))


class Ends(NamedTuple):
    """A demand from the roots, on the nodes of the network."""

    traffic: Demand
    pairs: Demand

    def toward(self, root: int) -> tuple[Floats, Floats]:
        group = self.traffic.groups[root]
        return self.traffic.toward(group), self.pairs.toward(group)


class Tally(NamedTuple):
    squares: bool  # whether to add up each root's flows squared, too
    is_symmetric: bool  # if so, the transit and the totals follow from the stress
    # For a policy estimate's opposite pass: no totals, and each square times its root's weight.
    squares_by_volume: bool = False


class Totals(NamedTuple):
    by_kind: Floats  # for each kind of route: pairs, traffic and hops
    extra_hops: Floats  # pairs by how much longer than the shortest their route is
    moments: Floats  # in an estimate: the roots' pairs, traffic and hops, then their squares

    @classmethod
    def zeros(cls) -> Totals:
        return cls(np.zeros((NO_ROUTE, 3)), np.zeros(MAX_EXTRA_HOPS + 1), np.zeros((2, 3)))

    def to_array(self) -> Floats:
        return np.concatenate([part.ravel() for part in self])

    @classmethod
    def from_array(cls, values: Floats) -> Totals:
        empty = cls.zeros()
        parts = np.split(values, np.cumsum([part.size for part in empty])[:-1])
        return cls(*(part.reshape(like.shape) for part, like in zip(parts, empty, strict=True)))


class Sums:
    """Flows by arc, and transit by node, in the memory that a task has."""

    def __init__(self, nodes: int, arcs: int, memory: int, tally: Tally) -> None:
        shape = (1 + tally.squares, arcs)
        fits = 8 * shape[0] * arcs <= memory // 4
        sums = np.zeros(shape) if fits else _zeros_on_disk(shape)
        self.spare_memory = memory - sums.nbytes * fits
        self.flows, self.squares = sums[0], sums[1] if tally.squares else None
        self.transit = None if tally.is_symmetric else np.zeros(nodes)
        self.hops = np.zeros((0, 0))
        self.totals = Totals.zeros()

    def add_moments(self, roots: Roots, by_root: Floats) -> None:
        self.totals.moments[0] += by_root.sum(axis=1)
        self.totals.moments[1] += by_root**2 @ (roots.scales / roots.weights)


def _zeros_on_disk(shape: tuple[int, int]) -> Floats:
    """Map an unnamed file, which the system can page out and which vanishes with the process."""
    folder = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or None
    with tempfile.TemporaryFile(dir=folder) as file:
        return np.asarray(np.memmap(file, np.float64, "w+", shape=shape))
