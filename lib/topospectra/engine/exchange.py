"""Regrouping rows among blocks: the shuffle, written once over `map` and the depot."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.engine.base import Engine
from topospectra.engine.depot import Arrays, Depot, Ref
from topospectra.kernels.grouping import find_ranges, group_starts, grouped
from topospectra.kernels.jit import Integers


def exchange[Item, Outcome](
    engine: Engine,
    items: Sequence[Item],
    emit: Callable[[Item], Arrays],
    boundaries: Integers,
    collect: Callable[[int, Arrays], Outcome],
) -> list[Outcome]:
    """Send the rows that `emit` makes of each item to the range that holds their `key`.

    Range i runs from `boundaries[i - 1]` up to `boundaries[i]`. `collect` gets its number and its
    rows, in the order in which they were emitted.
    """
    outboxes = list(engine.map(partial(_send, engine.depot, emit, boundaries), items))
    try:
        inboxes = list(enumerate(zip(*outboxes, strict=True)))
        return list(engine.map(partial(_receive, collect), inboxes))
    finally:
        engine.depot.drop([ref for outbox in outboxes for ref in outbox])


def _send[Item](
    depot: Depot, emit: Callable[[Item], Arrays], boundaries: Integers, item: Item
) -> list[Ref]:
    rows = emit(item)
    ranges = find_ranges(rows["key"], boundaries)
    starts = group_starts(ranges, len(boundaries) + 1)
    rows = {name: _group_column(ranges, starts, column) for name, column in rows.items()}
    return depot.put_all(
        {name: column[starts[part] : starts[part + 1]] for name, column in rows.items()}
        for part in range(len(boundaries) + 1)
    )


def _group_column(ranges: Integers, starts: Integers, column: Any) -> Any:
    if isinstance(column, np.ndarray):
        return grouped(ranges, starts, column)
    return column.take(grouped(ranges, starts, np.arange(len(column))))


def _receive[Outcome](
    collect: Callable[[int, Arrays], Outcome], inbox: tuple[int, Sequence[Ref]]
) -> Outcome:
    number, refs = inbox
    return collect(number, concatenate([ref.get() for ref in refs]))


def concatenate(bundles: Sequence[Arrays]) -> Arrays:
    return {name: concatenate_column([arrays[name] for arrays in bundles]) for name in bundles[0]}


def concatenate_column(chunks: Sequence[Any]) -> Any:
    return pa.concat_arrays(chunks) if isinstance(chunks[0], pa.Array) else np.concatenate(chunks)


def take_rows(rows: Arrays, selection: np.ndarray) -> Arrays:
    """Select from each NumPy or Arrow column by indices or a boolean mask."""
    indices = np.flatnonzero(selection) if selection.dtype == bool else selection
    return {name: column.take(indices) for name, column in rows.items()}
