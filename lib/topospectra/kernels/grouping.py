"""Counting sort: grouping rows by a small integer key in linear time, keeping their order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from topospectra.kernels.jit import ONE, ZERO, Floats, Integers, index, kernel, read_only


def count(keys: Integers, counts: Integers) -> None:
    """Add to `counts` how often each key occurs. Unlike `np.bincount`, it frees the GIL."""
    _count(read_only(keys), counts)


def add(keys: Integers, values: Floats, sums: Floats) -> None:
    """Likewise, add each value to its key's sum."""
    _add(read_only(keys), read_only(values), sums)


def group_starts(keys: Integers, groups: int) -> NDArray[np.int64]:
    """Return where each key's rows start once grouped, and then the number of rows."""
    starts = np.zeros(groups + 1, np.int64)
    count(keys, starts[1:])
    return np.cumsum(starts, out=starts)


def grouped[Column: NDArray[Any]](
    keys: Integers, starts: NDArray[np.int64], column: Column
) -> Column:
    if len(starts) == 2:
        return column
    result: Column = np.empty_like(column)
    # Moving bits compiles once for each size, not for each type.
    bits = f"u{column.itemsize}"
    _scatter(read_only(keys), read_only(column.view(bits)), starts.copy(), result.view(bits))
    return result


def by_falling(*counts: Integers) -> NDArray[np.int32]:
    """Order by the first counts, then the next. Those past 16 bits tie, which takes linear time."""
    keys = [~np.minimum(own, 2**16 - 1).astype(np.uint16) for own in counts]
    return np.lexsort(keys[::-1]).astype(np.int32)


def claim(keys: Integers, cursors: Integers) -> NDArray[np.uint32]:
    """Return each row's place in its key's group, moving `cursors` on. Rows may come in runs."""
    places = np.empty(len(keys), np.uint32)
    _claim(read_only(keys), cursors, places)
    return places


def find_ranges(keys: Integers, boundaries: Integers) -> NDArray[np.int32]:
    """Return, for each key, how many of the sorted boundaries are at or below it."""
    ranges = np.zeros(len(keys), np.int32)
    if len(boundaries):
        _search(read_only(keys), boundaries.astype(np.int64), ranges)
    return ranges


@kernel
def _count(keys: Integers, counts: Integers) -> None:
    for position in range(index(len(keys))):
        counts[index(keys[position])] += 1


@kernel
def _add(keys: Integers, values: Floats, sums: Floats) -> None:
    for position in range(index(len(keys))):
        sums[index(keys[position])] += values[position]


@kernel
def _scatter(keys: Integers, values: Integers, cursors: Integers, result: Integers) -> None:
    for position in range(index(len(keys))):
        key = index(keys[position])
        result[index(cursors[key])] = values[position]
        cursors[key] += 1


@kernel
def _claim(keys: Integers, cursors: Integers, places: Integers) -> None:
    for position in range(index(len(keys))):
        places[position] = cursors[index(keys[position])]
        cursors[index(keys[position])] += 1


@kernel
def _search(keys: Integers, boundaries: Integers, ranges: Integers) -> None:
    """Bisect without branching on the keys, which come in no order."""
    for position in range(index(len(keys))):
        key, low, size = keys[position], ZERO, index(len(boundaries))
        while size > ONE:
            half = size >> ONE
            low += half * index(boundaries[low + half] <= key)
            size -= half
        ranges[position] = low + index(boundaries[low] <= key)
