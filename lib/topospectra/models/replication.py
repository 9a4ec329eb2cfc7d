"""The step that the deterministic hierarchical models share."""

import numpy as np

from topospectra.kernels.jit import Integers
from topospectra.models.base import Links


def replicate(links: Links, size: int, rim: Integers, copies: int, steps: int) -> Links:
    """Add copies of the graph, and join node 0 to their rims, which become the new rim."""
    for _ in range(steps):
        shifts = size * np.arange(copies + 1)
        rim = np.add.outer(shifts[1:], rim).ravel()
        spokes = np.column_stack([np.zeros_like(rim), rim])
        links = np.concatenate([np.add.outer(shifts, links).reshape(-1, 2), spokes])
        size *= copies + 1
    return links
