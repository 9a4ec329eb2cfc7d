"""Inet 3.0, of Winick and Jamin (2002)."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.errors import require
from topospectra.kernels.jit import Floats, Integers
from topospectra.models.base import USUAL_NODES, Links, Model, Nodes, Parameters, Random, Target

FEWEST_NODES = 3037
# Past this, the exponent of the degrees' law passes -1 and the laws contradict one another.
MOST_NODES = 21_000


class Inet(Model):
    """Degrees by laws fitted to the AS graph's growth from 1997, wired by attraction.

    The laws hold from 3,037 to 21,000 nodes.
    """

    usual_degree: ClassVar[float | None] = None
    nodes: Nodes = USUAL_NODES
    leaves: float = Field(0.3, ge=0, lt=1)
    """The share of nodes of degree 1."""

    def fit(self, target: Target) -> Parameters:
        return {"leaves": target.degrees.count(1) / target.nodes} if target.degrees else {}

    def check(self) -> None:
        cause = f"its laws hold from {FEWEST_NODES:,} to {MOST_NODES:,} nodes, not {self.nodes:,}"
        require(FEWEST_NODES <= self.nodes <= MOST_NODES, cause)
        degrees = self.degree_sequence()
        inner = degrees[degrees > 1]
        spare = inner.sum() - 2 * (len(inner) - 1)
        require(spare >= self.nodes - len(inner), "the other nodes cannot carry so many leaves")

    def degree_sequence(self) -> Integers:
        nodes = self.nodes
        months = math.log(nodes / FEWEST_NODES) / 0.0281
        rising = [1] * int(self.leaves * nodes)
        for degree in range(2, nodes):
            above = nodes * math.exp(-0.711) * degree ** (0.00324 * months - 1.223)
            spare = nodes - len(rising) - above
            rising += [degree] * (int(spare) if spare > 1 else 0)
        tops = [int(math.exp(0.0228 * months + 6.5285) * rank**-0.87) for rank in (1, 2, 3)]
        degrees = np.sort([*rising[: nodes - 3], *tops])[::-1]
        degrees[0] += degrees.sum() % 2
        return degrees

    def links(self, rng: Random) -> Links:
        return _wire(rng, self.degree_sequence())


def _wire(rng: Random, degrees: Integers) -> Links:
    """A tree on the nodes of degree 2 and up, then the leaves, then links for the stubs left."""
    inner = int(np.sum(degrees > 1))
    free, frequencies = degrees.copy(), np.bincount(degrees)[degrees]
    neighbours: list[list[int]] = [[] for _ in degrees]
    attractions: dict[int, Floats] = {}

    def link(node: int, first: int, end: int, count: int) -> None:
        if degrees[node] not in attractions:
            unlike = np.hypot(
                np.log(degrees[node] / degrees), np.log(frequencies[node] / frequencies)
            )
            attractions[degrees[node]] = (degrees * np.maximum(1, unlike) // 2)[:inner]
        weights = attractions[degrees[node]] * (free[:inner] > 0)
        weights[[other for other in neighbours[node] if other < inner]] = 0
        weights = weights[first:end]
        if count := min(count, int(np.count_nonzero(weights))):
            for other in first + rng.choice(len(weights), count, False, weights / weights.sum()):
                neighbours[other].append(node)
                neighbours[node].append(other)
                free[[node, other]] -= 1

    for node in range(1, len(degrees)):
        link(node, 0, min(node, inner), 1)
    for node in range(inner):
        if free[node]:
            link(node, node + 1, inner, free[node])
    return np.array([(a, b) for a, others in enumerate(neighbours) for b in others if a < b])
