"""Virtanen's hierarchical caveman graph, in this project's reading."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.errors import require
from topospectra.models.base import Chance, Links, Model, Parameters, Random, Target
from topospectra.models.pairs import connected_blocks, member_of, starts_of


class HierarchicalCaveman(Model):
    """Caves within caves, denser at each step down. Two parts of a cave have at most one link.

    Each cave is drawn again until it is connected.
    """

    usual_degree: ClassVar[float | None] = None
    depth: int = Field(3, ge=1, le=30)
    """The levels of caves."""
    smallest: int = Field(5, ge=2)
    """The fewest parts in a cave."""
    largest: int = Field(10, ge=2)
    """The most."""
    p: Chance = 0.4
    """The chance that two parts of the top cave are linked."""
    scale: float = Field(1.5, gt=0)
    """What that chance is multiplied by at each step down."""

    def fit(self, target: Target) -> Parameters:
        return {"depth": max(round(math.log(target.nodes, (self.smallest + self.largest) / 2)), 1)}

    def check(self) -> None:
        require(self.smallest <= self.largest, "smallest is above largest")
        require(self.largest**self.depth < 2**33, "so deep a graph would have too many nodes")

    def links(self, rng: Random) -> Links:
        levels, caves = [], 1
        for _ in range(self.depth):
            levels.append(rng.integers(self.smallest, self.largest + 1, caves))
            caves = int(levels[-1].sum())
        links, sizes = [], np.ones(caves, np.int64)
        for level, parts in reversed(list(enumerate(levels))):
            joined = connected_blocks(rng, parts, min(self.p * self.scale**level, 1), "p")
            links.append(member_of(rng, starts_of(sizes), sizes, joined))
            sizes = np.add.reduceat(sizes, starts_of(parts))
        return np.concatenate(links)
