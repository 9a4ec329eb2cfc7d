"""The methods for large graphs: Leiden and label propagation."""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from topospectra.communities.quality import Tally
from topospectra.communities.task import Found, Task, whole_components
from topospectra.graph.components import by_falling_size
from topospectra.graph.gathering import adjacency, arc_weights, weight_matrix
from topospectra.graph.library import from_library
from topospectra.kernels import leiden as kernels
from topospectra.kernels.jit import Floats, Integers

# A small graph gets several runs, about this many links in all, and the best counts.
LINKS_IN_RESTARTS, MOST_RESTARTS = 100_000, 20
ITERATIONS = 3
RESOLUTIONS_TRIED = 8
# Merges are made one at a time while (excess clusters) x (linked pairs) is below this.
MAX_SINGLE_MERGE_WORK = 10**6


def label_propagation(task: Task) -> Found:
    graph, count = task.graph, 1 if task.graph.is_spread_out else _restarts(task)
    runs = [from_library(graph, "label_propagation", task.seed * count + at) for at in range(count)]
    return Found(_best(task, runs, 1))


def _best(task: Task, runs: list[Integers], resolution: float) -> Integers:
    if len(runs) == 1:
        return runs[0]
    return max(runs, key=lambda own: round(Tally.of(task.graph, own).modularity(resolution), 12))


def _restarts(task: Task) -> int:
    return int(np.clip(LINKS_IN_RESTARTS // task.graph.link_count, 1, MOST_RESTARTS))


def leiden(task: Task) -> Found:
    """For k clusters, raise the resolution until there are enough, and merge any excess."""
    if found := whole_components(task):
        return found
    groups, resolution = _leiden(task, task.resolution), task.resolution
    if not task.k:
        return Found(groups)
    while groups.max() + 1 < task.k:
        resolution *= 1.5 if resolution < 1.5**RESOLUTIONS_TRIED else 10
        # No resolution parts the ends of a link that has all their weight.
        is_hopeless = resolution > 1e3 * task.graph.link_count
        groups = np.arange(len(groups)) if is_hopeless else _leiden(task, resolution)
    return Found(_merged(task, groups, task.k))


def _leiden(task: Task, resolution: float) -> Integers:
    graph = task.graph
    rows, weights = adjacency(graph, "leiden"), arc_weights(graph, "leiden")

    def attempt(number: int) -> Integers:
        rng = np.random.default_rng([task.seed, number])
        return by_falling_size(kernels.leiden(rows, weights, resolution, ITERATIONS, rng))

    return _best(task, list(graph.engine.driver.map(attempt, range(_restarts(task)))), resolution)


def _merged(task: Task, groups: Integers, k: int) -> Integers:
    """Join the linked pairs that cost the least modularity, until k clusters are left.

    A round updates every pair's gain. With many clusters it therefore makes up to a quarter of
    the remaining merges at once, which keeps the number of rounds logarithmic.
    """
    between = weight_matrix(task.graph, "leiden").tocoo()
    between.data /= between.data.sum()
    labels, owners = groups, np.arange(groups.max() + 1)
    while (excess := int(labels.max()) + 1 - k) > 0:
        ends = (labels[between.row], labels[between.col])
        between = sparse.coo_array((between.data, ends), (excess + k,) * 2).tocsr().tocoo()
        volumes = np.bincount(between.row, between.data, excess + k)
        is_pair = between.row < between.col
        pairs = np.column_stack([between.row, between.col])[is_pair]
        gains = between.data[is_pair] - volumes[pairs].prod(axis=1)
        merge_count = max(min(excess * len(pairs) // MAX_SINGLE_MERGE_WORK, excess // 4), 1)
        labels = _merge_best_pairs(excess + k, pairs, gains, merge_count)
        owners = labels[owners]
    return owners[groups]


def _merge_best_pairs(size: int, pairs: Integers, gains: Floats, merge_count: int) -> Integers:
    """Make `merge_count` merges in descending order of gain. Return new labels, without gaps."""
    order = np.argsort(-gains, kind="stable") if merge_count > 1 else [gains.argmax()]
    merged: DisjointSet[int] = DisjointSet()
    for index in order:
        first, second = pairs[index].tolist()
        merged.add(first)
        merged.add(second)
        merge_count -= merged.merge(first, second)
        if not merge_count:
            break
    labels = np.arange(size)
    for members in merged.subsets():
        labels[list(members)] = min(members)
    return np.unique(labels, return_inverse=True)[1]
