"""A table with a row of k heads for each node, as the copying models and a ring have."""

import numpy as np

from topospectra.kernels.jit import Integers
from topospectra.models.base import Links, Parameters, Target


def from_clique(pages: int, k: int) -> Integers:
    heads = np.zeros((pages, k), np.int64)
    heads[: k + 1] = np.add.outer(np.arange(k + 1), np.arange(1, k + 1)) % (k + 1)
    return heads


def as_arcs(heads: Integers) -> Links:
    arcs = np.empty((*heads.shape, 2), np.int64)
    arcs[..., 0], arcs[..., 1] = np.arange(len(heads))[:, np.newaxis], heads
    return arcs.reshape(-1, 2)


def uniform_share(target: Target, name: str) -> Parameters:
    """With a share s of uniform links, the in-degrees' exponent is (2 - s) / (1 - s)."""
    if not target.exponent:
        return {}
    return {name: max((target.exponent - 2) / (target.exponent - 1), 0.01)}
