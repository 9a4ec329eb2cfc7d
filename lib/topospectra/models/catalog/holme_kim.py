"""Scale-free growth with triangles, of Holme and Kim (2002)."""

from typing import ClassVar, NamedTuple

import numpy as np

from topospectra.kernels import chance
from topospectra.kernels.jit import Integers, kernel
from topospectra.models import preference
from topospectra.models.base import (
    USUAL_NODES,
    Chance,
    Count,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)


class HolmeKim(Model):
    """As barabasi-albert, but each link after a node's first may close a triangle."""

    usual_degree: ClassVar[float | None] = 6
    nodes: Nodes = USUAL_NODES
    m: Count = 3
    """The links of a new node."""
    p: Chance = 0.5
    """The chance that a link goes to a neighbour of the last node that was drawn by degree."""

    def fit(self, target: Target) -> Parameters:
        m = max(round(target.degree / 2), 1)
        if target.clustering is None or m == 1:
            return {"m": m}
        # The mean clustering is about linear in p. At p = 1 it is 0.74 for m = 2, and falls slowly.
        return {"m": m, "p": min(target.clustering / (0.74 * (2 / m) ** 0.55), 1)}

    def check(self) -> None:
        preference.check_start(self.nodes, self.m)

    def links(self, rng: Random) -> Links:
        ends, degrees, _ = preference.clique_and_room(rng, self.nodes, self.m)
        rows = _Rows(np.zeros(4 * len(ends) + 1, np.int32), degrees * 0, degrees * 0)
        _grow(chance.seed_from(rng), self.m, self.p, ends, rows, np.full(self.nodes, -1))
        return ends.reshape(-1, 2)


class _Rows(NamedTuple):
    """Each node's neighbours. A row that is full moves to the end, with twice the room."""

    pool: Integers
    starts: Integers
    degrees: Integers


@kernel
def _grow(seed: int, m: int, p: float, ends: Integers, rows: _Rows, marks: Integers) -> None:
    chance.start(seed)
    filled = m * (m + 1)
    used = _enter(rows, ends, 0, filled, 0)
    for node in range(m + 1, len(marks)):
        before, anchor = filled, -1
        for _ in range(m):
            closes = anchor >= 0 and chance.uniform() < p
            target = _free_neighbour(rows, anchor, marks, node) if closes else -1
            while target < 0 or marks[target] == node:
                target = anchor = ends[chance.below(before)]
            marks[target], ends[filled], ends[filled + 1] = node, target, node
            filled += 2
        used = _enter(rows, ends, before, filled, used)


@kernel
def _free_neighbour(rows: _Rows, anchor: int, marks: Integers, node: int) -> int:
    row = rows.pool[rows.starts[anchor] : rows.starts[anchor] + rows.degrees[anchor]]
    # Every degree is at least m, and fewer neighbours than that are linked yet.
    while True:
        other = row[chance.below(len(row))]
        if marks[other] != node:
            return other


@kernel
def _enter(rows: _Rows, ends: Integers, first: int, end: int, used: int) -> int:
    for at in range(first, end):
        node = ends[at]
        degree = rows.degrees[node]
        if degree & (degree - 1) == 0:
            for place in range(degree):
                rows.pool[used + place] = rows.pool[rows.starts[node] + place]
            rows.starts[node], used = used, used + max(2 * degree, 1)
        rows.pool[rows.starts[node] + degree] = ends[at ^ 1]
        rows.degrees[node] += 1
    return used
