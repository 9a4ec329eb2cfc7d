"""Deciding whether an input lists each direction of a link on its own line, and pairing the lines.

The decision is made once for the input, and tolerates exceptions. It is applied pair by pair.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from topospectra.kernels.jit import Integers

# "Nearly all" allows one exception in this many pairs, and one in a smaller input.
PAIRS_PER_EXCEPTION = 10


class PairCounts(NamedTuple):
    """Counts of node pairs. All but `total` count pairs that are listed both ways."""

    total: int
    reciprocal: int = 0
    balanced: int = 0  # with as many lines in each direction
    equal_weight: int = 0
    shared_id: int = 0  # with one link_id in both directions

    @classmethod
    def from_blocks(cls, counts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*counts, strict=True)))


class DirectionRules(NamedTuple):
    pair_lines: bool = False  # `a b` and `b a` are one circuit
    pair_distinct_ids: bool = False  # even if their ids differ, as each direction has its own
    mirrored_weights: bool = False  # the two lines repeat one weight, and do not add up


def choose_rules(counts: PairCounts, *, are_arcs: bool) -> DirectionRules:
    """`are_arcs` says that the input itself declares each line to be one direction."""
    lists_directions = counts.shared_id > 0 or _is_nearly_all(counts.reciprocal, counts.total)
    # A single pair with two ids is no evidence against two parallel links.
    is_balanced = counts.balanced > 1 and _is_nearly_all(counts.balanced, counts.total)
    return DirectionRules(
        pair_lines=lists_directions or are_arcs,
        pair_distinct_ids=not counts.shared_id and (is_balanced or are_arcs),
        mirrored_weights=lists_directions
        and _is_nearly_all(counts.equal_weight, counts.reciprocal),
    )


def _is_nearly_all(count: int, total: int) -> bool:
    exceptions = total - count
    return exceptions < count and exceptions <= max(1, total // PAIRS_PER_EXCEPTION)


def find_run_starts(*columns: np.ndarray) -> Integers:
    """Return the index of each row that differs from its predecessor in any of `columns`."""
    is_start = np.ones(len(columns[0]), bool)
    np.not_equal(columns[0][1:], columns[0][:-1], out=is_start[1:])
    for column in columns[1:]:
        is_start[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_start)


def match_opposite_rows(
    candidates: Integers,
    is_backward: np.ndarray,
    group_by: Sequence[np.ndarray],
    order_by: Sequence[np.ndarray] = (),
) -> tuple[Integers, Integers]:
    """Match the i-th forward row of each group with its i-th backward row. Return their indices."""
    if not len(candidates):
        return candidates, candidates
    sort_keys = [column[candidates] for column in (*group_by, is_backward, *order_by)]
    order = candidates[np.lexsort(sort_keys[::-1])]
    starts = find_run_starts(*(column[order] for column in group_by))
    backward_counts = np.add.reduceat(is_backward[order], starts, dtype=np.int64)
    forward_counts = np.diff(starts, append=len(order)) - backward_counts
    match_counts = np.minimum(forward_counts, backward_counts)
    offsets = starts - (np.cumsum(match_counts) - match_counts)
    forward = np.repeat(offsets, match_counts) + np.arange(match_counts.sum())
    return order[forward], order[forward + np.repeat(forward_counts, match_counts)]
