"""Generalized linear preference, of Bu and Towsley (2002)."""

import math

import numpy as np
from pydantic import Field

from topospectra.errors import require
from topospectra.kernels import chance
from topospectra.kernels.jit import Integers, kernel
from topospectra.models import preference
from topospectra.models.base import (
    USUAL_NODES,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
    clamp,
)


class Glp(Model):
    """Growth by degree less beta, in which some steps link old nodes and add none.

    The defaults are a fit to the AS graph. The mean degree is 2m / (1 - p).
    """

    nodes: Nodes = USUAL_NODES
    m: float = Field(1.13, ge=1)
    """The mean number of links in a step."""
    p: float = Field(0.4695, ge=0, le=0.99)
    """The chance that a step adds no node."""
    beta: float = Field(0.6447, le=0.999)
    """How much less than its degree a node attracts."""
    start: int = Field(10, ge=2)
    """The nodes of the path that it grows from."""

    def fit(self, target: Target) -> Parameters:
        if not target.has_degree:
            return {}
        m = max(target.degree * (1 - self.p) / 2, 1)
        p = self.p if m > 1 else max(1 - 2 / target.degree, 0)
        fitted = {"m": m} | ({"p": p} if p != self.p else {})
        if m > self.start - 1:
            fitted["start"] = math.ceil(m) + 1
        if target.exponent:
            beta = (2 * m - (target.exponent - 1) * m * (1 + p)) / (1 - p)
            fitted["beta"] = clamp(beta, -100, 0.95)
        return fitted

    def check(self) -> None:
        require(self.m <= self.start, "m must be at most start")
        require(self.nodes > self.start, f"it needs more than start={self.start} nodes")

    def links(self, rng: Random) -> Links:
        steps = np.cumsum(rng.geometric(1 - self.p, self.nodes - self.start))
        adds_node = np.zeros(steps[-1], bool)
        adds_node[steps - 1] = True
        counts = preference.link_counts(rng, self.m, len(adds_node))
        path = np.arange(1, 2 * self.start - 1) // 2
        ends = np.append(path, np.zeros(2 * counts.sum(), np.int64))
        degrees, known = np.bincount(path, minlength=self.nodes), np.zeros(2 * len(ends), np.int64)
        seed = chance.seed_from(rng)
        filled = _grow(seed, self.start, -self.beta, adds_node, counts, ends, degrees, known)
        return ends[:filled].reshape(-1, 2)


@kernel
def _grow(
    seed: int,
    size: int,
    offset: float,
    adds_node: np.ndarray,
    counts: Integers,
    ends: Integers,
    degrees: Integers,
    known: Integers,
) -> int:
    chance.start(seed)
    filled = 2 * (size - 1)
    for node in range(size - 1):
        _is_new(known, node, node + 1)
    for step, count in enumerate(counts):
        # In a graph that is nearly complete, no free pair might turn up.
        if not adds_node[step] and filled // 2 + count >= size * (size - 1) // 4:
            continue
        before = filled
        while filled < before + 2 * count:
            one = chance.by_degree(ends, before, degrees, size, offset)
            other = (
                size if adds_node[step] else chance.by_degree(ends, before, degrees, size, offset)
            )
            if one != other and _is_new(known, min(one, other), max(one, other)):
                ends[filled], ends[filled + 1] = one, other
                filled += 2
        for end in ends[before:filled]:
            degrees[end] += 1
        size += adds_node[step]
    return filled


@kernel
def _is_new(known: Integers, low: int, high: int) -> bool:
    """Enter a link in an open hash table."""
    key, slot = low << 31 | high, (low * 2654435761 + high * 40503) % len(known)
    while known[slot] != 0 and known[slot] != key:
        slot = (slot + 1) % len(known)
    is_new: bool = known[slot] == 0
    known[slot] = key
    return is_new
