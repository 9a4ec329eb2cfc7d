"""A simple graph with given degrees, from NetworKit."""

import threading
from itertools import chain

import numpy as np
lazy import networkit

from topospectra.errors import require
from topospectra.kernels import chance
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

TRADES = 20
# NetworKit's seed and thread count belong to the whole process.
_lock = threading.Lock()


class DegreeSequence(Model):
    """A random simple graph with exactly the given degrees.

    It is Havel and Hakimi's graph after twenty global Curveball trades.
    """

    nodes: Nodes = USUAL_NODES
    degrees: Degrees = (4,)
    """Each node's degree, or one degree for all."""

    def fit(self, target: Target) -> Parameters:
        if len(self.degrees) > 1:
            return {"nodes": len(self.degrees), "degrees": self.degrees}
        return {"degrees": target.degrees or (round(target.degree),)}

    def check(self) -> None:
        count = len(self.degrees)
        require(count in (1, self.nodes), f"there are {count:,} degrees for {self.nodes:,} nodes")
        falling = np.sort(self._by_node())[::-1]
        require(falling.sum() % 2 == 0, "the degrees must have an even sum")
        # Erdős and Gallai: the top k nodes need enough partners among themselves and the rest.
        k, sums = np.arange(1, self.nodes + 1), np.append(0, np.cumsum(falling))
        large = np.maximum(np.searchsorted(-falling, -k, "right"), k)
        room = k * (k - 1) + k * (large - k) + sums[-1] - sums[large]
        require(np.all(sums[1:] <= room), "no simple graph has these degrees")

    def links(self, rng: Random) -> Links:
        degrees = self._by_node().tolist()
        with _lock:
            callers_threads = networkit.getMaxNumberOfThreads()
            networkit.setNumberOfThreads(1)  # more would draw in an order that no seed fixes
            networkit.setSeed(chance.seed_from(rng), False)
            try:
                first = networkit.generators.HavelHakimiGenerator(degrees).generate()
                mixed = networkit.randomization.GlobalCurveball(first, TRADES).run().getGraph()
            finally:
                networkit.setNumberOfThreads(callers_threads)
        ends = chain.from_iterable(mixed.iterEdges())
        return np.fromiter(ends, np.int64).reshape(-1, 2)

    def _by_node(self) -> Integers:
        return np.broadcast_to(self.degrees, self.nodes)
