"""Choosing pairs of nodes at random, in time that grows with the pairs chosen alone."""

import math

import numpy as np
from scipy import sparse

from topospectra.errors import UsageError
from topospectra.kernels.jit import Integers, kernel
from topospectra.models.base import Links, Random

MOST_REDRAWS = 1000


def pair_count(nodes: int) -> int:
    return nodes * (nodes - 1) // 2


def successes(rng: Random, trials: int, chance: float) -> Integers:
    """Return which of so many independent trials succeed."""
    return some_of(rng, trials, rng.binomial(trials, chance))


def some_of(rng: Random, total: int, count: int) -> Integers:
    """Draw distinct numbers below `total`, in order."""
    if count > total // 8:
        return np.sort(rng.choice(total, count, replace=False, shuffle=False))
    chosen = _distinct(rng.integers(total, size=count))
    while len(chosen) < count:
        more = _distinct(rng.integers(total, size=count - len(chosen)))
        places = np.searchsorted(chosen, more)
        is_new = chosen.take(places, mode="clip") != more
        chosen = np.insert(chosen, places[is_new], more[is_new])
    return chosen


def _distinct(numbers: Integers) -> Integers:
    """`np.unique` hashes, which takes many times as long when nearly all differ."""
    numbers.sort()
    return np.delete(numbers, np.flatnonzero(numbers[1:] == numbers[:-1]))


def pairs_at(positions: Integers) -> Links:
    """Pairs are listed as (0, 1), (0, 2), (1, 2), (0, 3) and so on."""
    links = np.empty((len(positions), 2), np.int64)
    _find_pairs(positions, links)
    return links


@kernel
def _find_pairs(positions: Integers, links: Links) -> None:
    for row, position in enumerate(positions):
        high = int((1 + math.sqrt(1 + 8.0 * position)) / 2)
        # Past 2^53 the root may be one off.
        high -= high * (high - 1) // 2 > position
        high += high * (high + 1) // 2 <= position
        links[row, 0], links[row, 1] = position - high * (high - 1) // 2, high


def starts_of(sizes: Integers) -> Integers:
    return np.asarray(np.cumsum(sizes) - sizes)


def within_blocks(rng: Random, sizes: Integers, chance: float) -> Links:
    """Draw G(n, p) on each run of nodes."""
    counts = sizes * (sizes - 1) // 2
    positions = successes(rng, int(counts.sum()), chance)
    drawn = np.diff(np.searchsorted(positions, np.cumsum(counts)), prepend=0)
    links = pairs_at(positions - np.repeat(starts_of(counts), drawn))
    links += np.repeat(starts_of(sizes), drawn)[:, np.newaxis]
    return links


def connected_blocks(rng: Random, sizes: Integers, chance: float, parameter: str) -> Links:
    """Draw G(n, p) on each run of nodes, and again until it is connected."""
    done, nodes = [], np.arange(sizes.sum())
    for attempt in range(MOST_REDRAWS):
        links = within_blocks(rng, sizes, chance)
        arcs = sparse.coo_array((np.ones(len(links), bool), links.T), (len(nodes), len(nodes)))
        labels, firsts = sparse.csgraph.connected_components(arcs, False)[1], starts_of(sizes)
        is_split = np.minimum.reduceat(labels, firsts) != np.maximum.reduceat(labels, firsts)
        again = np.repeat(is_split, sizes)
        done.append(nodes[links[~again[links[:, 0]]]])
        if not is_split.any():
            return np.concatenate(done)
        sizes, nodes = sizes[is_split], nodes[again]
        # Redrawing a large graph that is far from connected would only waste time.
        if attempt * len(nodes) > MOST_REDRAWS**2 * 10:
            break
    raise UsageError(
        f"with {parameter}={chance:g}, a part of {sizes.max():,} nodes is hardly ever connected: "
        "raise it"
    )


def member_of(rng: Random, starts: Integers, sizes: Integers, blocks: Integers) -> Integers:
    """Draw a node of each of the `blocks`."""
    return np.asarray(starts[blocks] + rng.integers(sizes[blocks]))


def first_listings(links: Links) -> np.ndarray:
    """Mark the links that are no self-loops, and that no earlier row has either way round."""
    keys = links.min(axis=1) << 31 | links.max(axis=1)
    is_first = np.zeros(len(links), bool)
    is_first[np.unique(keys, return_index=True)[1]] = True
    return np.asarray(is_first & (links[:, 0] != links[:, 1]))
