"""k clusters of equal size with a small cut, by repeated bisection and then pairwise refinement."""

from functools import partial

import numpy as np

from topospectra.communities.task import MOST_TRIED, Found, Task, best_count, require_affordable
from topospectra.graph.gathering import adjacency, arc_weights
from topospectra.kernels import swaps
from topospectra.kernels.jit import Integers

# Clusters times links: a few minutes.
MOST_WORK = 3e8
# A small graph gets several starts, about this many links in all, and the least cut counts.
LINKS_IN_STARTS, FEWEST_STARTS, MOST_STARTS = 10_000, 2, 8
MOST_ROUNDS = 5


def kernighan_lin(task: Task) -> Found:
    k = task.k or MOST_TRIED if task.start is None else int(task.start.max()) + 1
    require_affordable("kernighan-lin", "clusters x links", k * task.graph.link_count, MOST_WORK)
    if task.start is not None:
        return Found(_Refiner(task).pairwise(task.start.copy()))
    return best_count(task, partial(_least_cut, task))


def _least_cut(task: Task, k: int) -> Integers:
    def attempt(number: int) -> tuple[float, Integers]:
        refiner, rng = _Refiner(task), np.random.default_rng([task.seed, number])
        groups = np.zeros(task.graph.node_count, np.int64)
        refiner.bisect(groups, rng.permutation(len(groups)), 0, k)
        return refiner.cut(refiner.pairwise(groups) if k > 2 else groups), groups

    starts = np.clip(LINKS_IN_STARTS // task.graph.link_count, FEWEST_STARTS, MOST_STARTS)
    adjacency(task.graph, "kernighan-lin")  # built once, before the threads need it
    return min(task.graph.engine.driver.map(attempt, range(starts)), key=lambda own: own[0])[1]


class _Refiner:
    def __init__(self, task: Task) -> None:
        self._rows, size = adjacency(task.graph, "kernighan-lin"), task.graph.node_count
        self._weights, self._tails = arc_weights(task.graph, "kernighan-lin"), self._rows.tails
        places, heaps = np.full(size, swaps.LOCKED), np.zeros((2, size), np.int64)
        self._queues = swaps.Queues(
            np.zeros(size), places, heaps, np.zeros(2, int), heaps[0].copy()
        )

    def cut(self, groups: Integers) -> float:
        return float(self._weights @ (groups[self._tails] != groups[self._rows.heads]))

    def bisect(self, groups: Integers, members: Integers, first: int, count: int) -> None:
        """Split the `members`, which come in a random order, into `count` groups from `first`."""
        if count > 1:
            half = count // 2
            groups[members[len(members) * half // count :]] = first + half
            self._refine(groups, members, first, first + half)
            is_first = groups[members] == first
            self.bisect(groups, members[is_first], first, half)
            self.bisect(groups, members[~is_first], first + half, count - half)

    def pairwise(self, groups: Integers) -> Integers:
        count = int(groups.max()) + 1
        members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
        for _ in range(MOST_ROUNDS):
            one, other, fall = groups[self._tails], groups[self._rows.heads], 0.0
            for key in np.unique((one * count + other)[one < other]).tolist():
                low, high = divmod(key, count)
                both = np.concatenate([members[low], members[high]])
                fall += self._refine(groups, both, low, high)
                members[low], members[high] = both[groups[both] == low], both[groups[both] == high]
            if not fall:
                break
        return groups

    def _refine(self, groups: Integers, members: Integers, one: int, other: int) -> float:
        return swaps.refine(self._rows, self._weights, groups, members, (one, other), self._queues)
