"""The power-law random graph, of Aiello, Chung and Lu (2000)."""

from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy import optimize

from topospectra.errors import require
from topospectra.kernels.jit import Integers
from topospectra.models.base import (
    USUAL_NODES,
    Degrees,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)


class Plrg(Model):
    """Stubs by an exact power law, or by given degrees, matched at random.

    Self-loops and repeats are left in, and the graph is rarely connected.
    """

    usual_degree: ClassVar[float | None] = None
    nodes: Nodes = USUAL_NODES
    exponent: float = Field(2.2, gt=1, le=20)
    """There are about c / d^exponent nodes of degree d."""
    degrees: Degrees = ()
    """Each node's degree, in place of the law."""

    def fit(self, target: Target) -> Parameters:
        degrees = self.degrees or target.degrees
        return {"nodes": len(degrees), "degrees": degrees} if degrees else {}

    def check(self) -> None:
        count = len(self.degrees)
        require(count in (0, self.nodes), f"there are {count:,} degrees for {self.nodes:,} nodes")

    def links(self, rng: Random) -> Links:
        degrees = np.array(self.degrees) if self.degrees else self._power_law()
        stubs = np.repeat(np.arange(len(degrees)), degrees)
        stubs = np.append(stubs, [degrees.argmax()] * (len(stubs) % 2)).astype(np.int64)
        return rng.permutation(stubs).reshape(-1, 2)

    def _power_law(self) -> Integers:
        """Leaves make up any shortfall."""

        def counts(scale: float) -> Integers:
            degrees = np.arange(1, scale ** (1 / self.exponent) + 1)
            return np.floor(scale / degrees**self.exponent).astype(int)

        def excess(scale: float) -> float:
            return float(counts(scale).sum() - self.nodes - 0.5)

        by_degree = counts(optimize.bisect(excess, 1, self.nodes + 1, xtol=1e-6))
        by_degree[0] += self.nodes - by_degree.sum()
        return np.repeat(np.arange(1, len(by_degree) + 1), by_degree)
