"""The pseudofractal graph, of Dorogovtsev, Goltsev and Mendes (2002)."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.models.base import Links, Model, Parameters, Random, Target
from topospectra.models.pairs import pairs_at


class Pseudofractal(Model):
    """From a triangle, each step gives every link a new node that is joined to both its ends."""

    usual_degree: ClassVar[float | None] = None
    steps: int = Field(0, ge=0, le=18)
    """After t steps there are 3 (3^t + 1) / 2 nodes."""

    def fit(self, target: Target) -> Parameters:
        return {"steps": round(math.log(max(2 * target.nodes / 3 - 1, 1), 3))}

    def links(self, rng: Random) -> Links:
        links, size = pairs_at(np.arange(3)), 3
        for _ in range(self.steps):
            new = np.column_stack([links.ravel(), np.repeat(size + np.arange(len(links)), 2)])
            links, size = np.concatenate([links, new]), size + len(links)
        return links
