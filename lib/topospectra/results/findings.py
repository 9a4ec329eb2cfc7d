"""The outcome of one analysis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa


class Findings(NamedTuple):
    tables: dict[str, Any]  # Arrow tables, or `links.Parts`
    details: dict[str, Any]  # for run.json
    summary: list[str]  # sentences, for the terminal and the report
    assumptions: Sequence[str] = ()  # sentences on what changes the answer; they are shown first

    def joined(self, other: Findings) -> Findings:
        return Findings(
            self.tables | other.tables,
            self.details | other.details,
            self.summary + other.summary,
            [*self.assumptions, *other.assumptions],
        )


def ranked(columns: dict[str, Any], by: str) -> pa.Table:
    """Make a table with the largest values of `by` first. Ties stay in the order of the ids."""
    values = np.asarray(columns[by], np.float64)
    order, falling = _falling(values)
    return pa.table(
        {name: falling if own is values else _taken(own, order) for name, own in columns.items()}
    )


def _taken(column: Any, order: np.ndarray) -> Any:
    """NumPy gathers numbers several times as fast as Arrow."""
    column = column if isinstance(column, np.ndarray) else pa.array(column)
    is_plain = isinstance(column, pa.Int64Array) and not column.null_count
    return (column.to_numpy() if is_plain else column).take(order)


def falling_order(values: np.ndarray) -> np.ndarray:
    """Do a stable argsort with the largest first, several times as fast."""
    return _falling(values)[0]


def _falling(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order, and the values in it.

    NumPy's plain sort is vectorised. So sort each number's leading bits with its position packed
    below them, and leave the stable sort only the few near-ties that this puts in the wrong order.
    """
    if values.view(np.int64).min(initial=0) < 0:  # such as the -0.0 that rounding can leave
        order = np.argsort(-values, kind="stable")
        return order, values.take(order)
    positions = np.uint64(2 ** len(values).bit_length() - 1)
    keys = values.view(np.uint64) | positions
    np.invert(keys, out=keys)
    keys |= np.arange(len(values), dtype=np.min_scalar_type(len(values)))
    keys.sort()
    order = (keys & positions).view(np.int64)
    falling = values.take(order)
    # A run of equal leading bits is sorted again if it has a fault.
    faults = np.unique(keys[np.flatnonzero(falling[:-1] < falling[1:])] | positions)
    ends = np.searchsorted(keys, faults, "right")
    lengths = ends - np.searchsorted(keys, faults - positions)
    near = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
    right = near[np.argsort(-falling[near], kind="stable")]
    order[near], falling[near] = order[right], falling[right]
    return order, falling


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * int(count != 1)


def named_values(values: dict[str, Any]) -> pa.Table:
    """Make a table of name and value. None marks a figure that the graph does not have."""
    numbers = [None if value is None else float(value) for value in values.values()]
    return pa.table({"name": list(values), "value": pa.array(numbers, pa.float64())})


def with_nulls(columns: dict[str, Any]) -> pa.Table:
    """Make a table in which NaN stands for a value that is missing."""
    return pa.table({name: pa.array(column, from_pandas=True) for name, column in columns.items()})


def by_name(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table["name"].to_pylist(), table["value"].to_pylist(), strict=True))
