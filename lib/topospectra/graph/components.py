"""Weakly connected components in one pass: each task finds a forest, and the forests are joined."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Integers, read_only
from topospectra.kernels.traversal import join

PairsOf = Callable[[Arrays], tuple[Integers, Integers]]


def link_ends(links: Arrays) -> tuple[Integers, Integers]:
    return links["src"], links["dst"]


def components(graph: Graph) -> Integers:
    """Label each node with the lowest of its component."""
    return graph.derived(
        "components", lambda: read_only(joined(graph, link_ends, graph.node_count))
    )


def joined(graph: Graph, pairs_of: PairsOf, size: int) -> Integers:
    """Label each of `size` items with the lowest that the blocks' pairs join it to."""
    items = read_only(np.arange(size, dtype=np.int32))
    labels = items.copy()
    task = partial(_forest, len(items), pairs_of)
    for forest in graph.engine.map(task, graph.engine.share_out(graph.blocks)):
        join(labels, items, read_only(forest))
    return labels


def _forest(size: int, pairs_of: PairsOf, blocks: Sequence[Ref]) -> Integers:
    parents = np.arange(size, dtype=np.int32)
    for block in blocks:
        tails, heads = pairs_of(block.get())
        join(parents, read_only(tails), read_only(heads))
    return parents


def in_largest(labels: Integers, eligible: np.ndarray | None = None) -> np.ndarray:
    """Mark the component with the most eligible nodes; of equals, the one with the lowest id."""
    return np.asarray(labels == np.bincount(labels, eligible).argmax())


def by_falling_size(labels: Integers) -> Integers:
    """Number the groups from 0, largest first; of equals, the one with the lowest id first."""
    sizes, firsts = np.bincount(labels), np.full(labels.max() + 1, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    used = np.flatnonzero(sizes)
    firsts[used[np.lexsort([firsts[used], -sizes[used]])]] = np.arange(len(used))
    return firsts.take(labels)
