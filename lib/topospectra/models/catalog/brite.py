"""BRITE, of Medina, Matta and Byers (2000)."""

import math
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import Field

from topospectra.errors import require
from topospectra.kernels import chance
from topospectra.kernels.jit import Floats, Integers, kernel
from topospectra.models import plane, preference
from topospectra.models.base import (
    USUAL_NODES,
    Lengths,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
    as_table,
)


class Brite(Model):
    """Nodes are placed on a grid, and each links to others by nearness, by degree, or by both.

    Without growth, a node attracts by its degree plus 1.
    """

    nodes: Nodes = USUAL_NODES
    m: float = Field(2, ge=1)
    """The mean number of links that a node makes."""
    placement: Literal["random", "heavy-tailed"] = "random"
    """random, or heavy-tailed: each cell's count of nodes follows a bounded Pareto law."""
    attachment: Literal["waxman", "preferential", "combined"] = "waxman"
    """waxman, preferential, or combined: their product."""
    incremental: bool = True
    """Whether a node links only to earlier ones."""
    beta: float = Field(0.2, ge=0.01, le=1)
    """The share of the diagonal over which Waxman's attraction falls by e."""
    cell: int = Field(100, ge=2, le=10_000)
    """The side of a cell."""
    side: int | None = Field(None, ge=2, le=10**6)
    """The side of the grid. By default 1,000, or enough to leave it three quarters empty."""
    lengths: Lengths = False

    def fit(self, target: Target) -> Parameters:
        return {"m": max(target.degree / 2, 1)}

    def check(self) -> None:
        require(self.m < self.nodes, "m must be below the number of nodes")
        require(self._side % self.cell == 0, "side must be a multiple of cell")
        require(4 * self.nodes <= 3 * self._side**2, "the nodes need a larger side")

    def links(self, rng: Random) -> pa.Table:
        is_even = self.placement == "random"
        points = rng.choice(self._side**2, self.nodes, False) if is_even else self._by_cell(rng)
        places = np.column_stack(np.divmod(points, self._side)).astype(float)
        counts = preference.link_counts(rng, self.m, self.nodes)
        if self.incremental:
            counts = np.minimum(counts, np.arange(self.nodes))
        reach = self.beta * self._side * plane.DIAGONAL
        rule = _Rule(
            0.0 if self.attachment == "preferential" else 1 / reach,
            self.attachment != "waxman",
            self.incremental,
        )
        ends, degrees = np.zeros(2 * counts.sum(), np.int64), np.zeros(self.nodes, np.int64)
        state = _State(places, ends, degrees, np.zeros(self.nodes + 1, np.int64))
        _wire(chance.seed_from(rng), rule, state, counts)
        links = ends[: state.firsts[-1]].reshape(-1, 2)
        return as_table(links, plane.distances(places, links) if self.lengths else None)

    @property
    def _side(self) -> int:
        return self.side or self.cell * math.ceil(max(1000, 2 * self.nodes**0.5) / self.cell)

    def _by_cell(self, rng: Random) -> Integers:
        """Sweep over the cells until all nodes are placed."""
        across, area = self._side // self.cell, self.cell**2
        visits, filled = [], np.zeros(across**2, np.int64)
        while filled.sum() < self.nodes:
            u = rng.random(across**2)
            counts = np.minimum(1 / (1 - u + u / (1e6 * area)), 3 * area // 4).astype(np.int64)
            counts = np.minimum(counts, area - filled)
            visits.append(np.repeat(np.arange(across**2), counts))
            filled += counts
        cells = np.concatenate(visits)[: self.nodes]
        inside, sizes = np.empty(self.nodes, np.int64), np.unique(cells, return_counts=True)[1]
        draws = [rng.choice(area, size, False) for size in sizes]
        inside[np.argsort(cells, kind="stable")] = np.concatenate(draws)
        rows = cells // across * self.cell + inside // self.cell
        return np.asarray(rows * self._side + cells % across * self.cell + inside % self.cell)


class _Rule(NamedTuple):
    decay: float
    by_degree: bool
    incremental: bool


class _State(NamedTuple):
    places: Floats
    ends: Integers  # pairs of a target and the node that chose it
    degrees: Integers
    firsts: Integers  # where each node's pairs start


@kernel
def _wire(seed: int, rule: _Rule, state: _State, counts: Integers) -> None:
    chance.start(seed)
    for node, count in enumerate(counts):
        filled = state.firsts[node + 1] = state.firsts[node]
        for _ in range(count):
            target = _draw(rule, state, node)
            if target >= 0:
                state.ends[filled], state.ends[filled + 1] = target, node
                filled = state.firsts[node + 1] = filled + 2
        for end in state.ends[state.firsts[node] : filled]:
            state.degrees[end] += 1


@kernel
def _draw(rule: _Rule, state: _State, node: int) -> int:
    """Propose and accept for as long as a look at every node would take, and then look."""
    among, offset = (node, 0.0) if rule.incremental else (len(state.degrees), 1.0)
    by_degree = rule.by_degree and state.firsts[node] > 0
    for _ in range(among):
        if by_degree:
            other = chance.by_degree(state.ends, state.firsts[node], state.degrees, among, offset)
        else:
            other = chance.below(among)
        if chance.uniform() < _nearness(rule, state, node, other) and _is_free(state, node, other):
            return other
    total, chosen = 0.0, -1
    for other in range(among):
        if _is_free(state, node, other):
            weight = _nearness(rule, state, node, other)
            weight *= state.degrees[other] + offset if by_degree else 1.0
            total += weight
            if chance.uniform() * total < weight:
                chosen = other
    return chosen


@kernel
def _nearness(rule: _Rule, state: _State, node: int, other: int) -> float:
    here, there = state.places[node], state.places[other]
    return math.exp(-rule.decay * math.hypot(here[0] - there[0], here[1] - there[1]))


@kernel
def _is_free(state: _State, node: int, other: int) -> bool:
    for chooser, target in ((node, other), (other, node)):
        for at in range(state.firsts[chooser], state.firsts[chooser + 1], 2):
            if chooser <= node and state.ends[at] == target:
                return False
    return node != other
