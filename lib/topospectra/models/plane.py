"""Models whose nodes lie in a unit square, with links by a chance that falls with distance."""

import math
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from topospectra.kernels.jit import Floats
from topospectra.models.base import Links, Random, as_table
from topospectra.models.pairs import starts_of, successes

DIAGONAL = math.sqrt(2)
NODES_IN_A_CELL = 16
ByDistance = Callable[[Floats], Floats]


def mean_chance(chance: ByDistance) -> float:
    """Average over the distance between two uniform points."""
    edges = np.append(0, np.geomspace(1e-7, DIAGONAL, 20_000))
    d = (edges[1:] + edges[:-1]) / 2
    beyond = np.maximum(d, 1)
    far = 4 * np.sqrt(beyond**2 - 1) - (d**2 + 2 - np.pi) - 4 * np.arccos(1 / beyond)
    density = 2 * d * np.where(d <= 1, np.pi - 4 * d + d**2, far)
    return float(np.sum(density * chance(d) * np.diff(edges)))


def by_distance(rng: Random, nodes: int, chance: ByDistance, lengths: bool) -> pa.Table:
    """Propose pairs by a bound on the chance between their two cells of a grid, and thin them."""
    places, side = rng.random((nodes, 2)), max(1, math.isqrt(nodes // NODES_IN_A_CELL))
    cells = (places * side).astype(np.int64)
    keys = cells[:, 0] * side + cells[:, 1]
    sizes = np.bincount(keys, minlength=side**2)
    starts, members, fullest = starts_of(sizes), np.argsort(keys, kind="stable"), int(sizes.max())

    offsets = np.mgrid[:side, 1 - side : side].reshape(2, -1).T[side - 1 :]  # half of the plane
    nearest, farthest = (
        np.minimum(np.hypot(*np.maximum(np.abs(offsets) + slack, 0).T) / side, DIAGONAL)
        for slack in (-1, 1)
    )
    bounds = np.maximum(chance(nearest), chance(farthest))
    # Offsets share a bound that is a power of two, so that a few draws serve them all.
    bounds = np.where(bounds > 0, 2 ** np.ceil(np.log2(np.maximum(bounds, 1e-300))), 0)
    found = []
    for bound in np.unique(bounds):
        own = offsets[bounds == bound]
        proposed = successes(rng, len(own) * nodes * fullest, bound)
        which, tails, slots = np.unravel_index(proposed, (len(own), nodes, fullest))
        there = cells[tails] + own[which]
        cell = np.clip(there @ [side, 1], 0, side**2 - 1)
        exists = ((there >= 0) & (there < side)).all(axis=1) & (slots < sizes[cell])
        links = np.column_stack([tails[exists], members[starts[cell[exists]] + slots[exists]]])
        links = links[(keys[links[:, 0]] != keys[links[:, 1]]) | (links[:, 0] < links[:, 1])]
        found.append(links[rng.random(len(links)) * bound < chance(distances(places, links))])
    links = np.concatenate(found)
    return as_table(links, distances(places, links) if lengths else None)


def distances(places: Floats, links: Links) -> Floats:
    return np.asarray(np.hypot(*(places[links[:, 0]] - places[links[:, 1]]).T))
