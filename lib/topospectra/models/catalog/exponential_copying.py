"""Copying with exponential growth, of Kumar and others (2000), in this project's reading."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.models.base import (
    USUAL_NODES,
    Chance,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)
from topospectra.models.pairs import successes


class ExponentialCopying(Model):
    """Each step adds a share of new pages, and new arcs in proportion to in-degree.

    Pages have self-loops while the graph grows, by which they first attract.
    """

    directed: ClassVar[bool] = True
    usual_degree: ClassVar[float | None] = 7
    nodes: Nodes = USUAL_NODES
    growth: float = Field(0.2, ge=0.01, le=1)
    """The new pages in a step, as a share of the old."""
    loops: int = Field(2, ge=2)
    """A page's self-loops."""
    d: float = Field(7, gt=0)
    """The arcs for each page, in the long run."""
    tail_copy: Chance = 0.5
    """The chance that a new arc leaves an old page, drawn by out-degree, and not a new one."""

    def fit(self, target: Target) -> Parameters:
        return {"d": target.degree}

    def links(self, rng: Random) -> Links:
        size = min(self.nodes, 10 * math.ceil(self.d))
        total = math.ceil(size * self.d)
        # Starting with d uniform arcs for each page, it keeps that many throughout.
        arcs = np.concatenate([rng.integers(size, size=(total, 2)), self._loops(0, size)])
        while size < self.nodes:
            added = min(math.ceil(self.growth * size), self.nodes - size)
            share = min(self.d / (self.d + self.loops) * added / size, 1)
            heads = arcs[successes(rng, len(arcs), share), 1]
            old = arcs[rng.integers(len(arcs), size=len(heads)), 0]
            new = size + rng.integers(added, size=len(heads))
            tails = np.where(rng.random(len(heads)) < self.tail_copy, old, new)
            made = [np.column_stack([tails, heads]), self._loops(size, size + added)]
            arcs, size = np.concatenate([arcs, *made]), size + added
        return arcs[arcs[:, 0] != arcs[:, 1]]

    def _loops(self, first: int, end: int) -> Links:
        return np.repeat(np.arange(first, end), 2 * self.loops).reshape(-1, 2)
