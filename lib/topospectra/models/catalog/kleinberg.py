"""Kleinberg's lattice (2000), made undirected."""

import itertools

import numpy as np
from pydantic import Field

from topospectra.errors import UsageError, require
from topospectra.kernels.jit import Integers
from topospectra.models.base import Count, Links, Model, Parameters, Random, Target
from topospectra.models.pairs import MOST_REDRAWS, first_listings


class Kleinberg(Model):
    """A square grid with long links, whose chance falls as a power of the Manhattan distance.

    A contact that is already a neighbour is drawn again. Nodes are numbered row by row.
    """

    side: int = Field(100, ge=2, le=46_000)
    """The nodes along one side."""
    p: Count = 1
    """All nodes within this distance are linked."""
    q: int = Field(1, ge=0)
    """The long links that each node makes."""
    r: float = Field(2, ge=0, le=10)
    """The power."""

    def fit(self, target: Target) -> Parameters:
        fitted = {"side": max(round(target.nodes**0.5), 2)}
        if target.has_degree:
            fitted["q"] = max(round(target.degree / 2 - self.p * (self.p + 1)), 0)
        return fitted

    def check(self) -> None:
        require(self.p < self.side, "p must be below side")

    def links(self, rng: Random) -> Links:
        nodes = np.arange(self.side**2)
        local = []
        for down, right in itertools.product(range(self.p + 1), range(-self.p, self.p + 1)):
            if (down, right) > (0, 0) and down + abs(right) <= self.p:
                local.append(self._steps(nodes, down, right))
        long, waiting = np.zeros((0, 2), np.int64), np.full(len(nodes), self.q)
        keys = np.array([-1])
        for _ in range(MOST_REDRAWS):
            if not waiting.any():
                return np.concatenate([*local, long])
            new = self._contacts(rng, np.repeat(nodes, waiting))
            own = new.min(axis=1) << 31 | new.max(axis=1)
            is_known = keys[np.searchsorted(keys, own, "right") - 1] == own
            is_new = first_listings(new) & ~is_known
            long = np.concatenate([long, new[is_new]])
            keys = np.sort(np.append(keys, own[is_new]), kind="stable")
            waiting -= np.bincount(new[is_new, 0], minlength=len(nodes))
        raise UsageError(f"kleinberg: not every node finds q={self.q} new contacts: lower q or r")

    def _contacts(self, rng: Random, tails: Integers) -> Links:
        """There are 4d points at distance d. Those off the grid are dropped."""
        reach = np.arange(self.p + 1, 2 * self.side - 1)
        weights = reach ** (1.0 - self.r)
        d = rng.choice(reach, len(tails), p=weights / weights.sum())
        quarter, along = np.divmod(rng.integers(4 * d), d)
        step = (along + 1j * (d - along)) * np.array([1, 1j, -1, -1j])[quarter]
        return self._steps(tails, step.real.astype(int), step.imag.astype(int))

    def _steps(self, tails: Integers, down: Integers | int, right: Integers | int) -> Links:
        rows, columns = tails // self.side + down, tails % self.side + right
        is_on_grid = (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) < self.side)
        return np.column_stack([tails, rows * self.side + columns])[is_on_grid]
