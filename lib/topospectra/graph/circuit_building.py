"""From one block's rows to its circuits, in an order that depends only on their values.

Rows are sorted by `key`, whose lowest bit says that the line was written from dst to src.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.engine import Arrays
from topospectra.engine.exchange import take_rows
from topospectra.errors import DataError
from topospectra.formats.labels import parse_risk_groups
from topospectra.formats.layout import REVERSE_ROLES
from topospectra.graph.directions import DirectionRules, find_run_starts, match_opposite_rows
from topospectra.kernels.jit import Floats, Integers

_RATES = ("capacity", "reverse_capacity")
_VALUE_COLUMNS = ("length", "reverse_length", *_RATES, "srlg", "weight")
# Parallel lines without ids are matched by these columns, from the strictest to none.
_MATCH_COLUMNS = (("srlg", *_RATES), ("srlg",), ())
_MISSING = -1


class CircuitRows(NamedTuple):
    rows: Arrays  # one for each circuit; `key` has no direction bit
    paired_count: int  # circuits that were listed both ways
    dropped_id_count: int  # ids of backward lines that differ from the forward line's
    is_symmetric: bool  # every circuit was listed both ways with equal values


def build_circuits(rows: Arrays, rules: DirectionRules | None, *, directed: bool) -> CircuitRows:
    """With `rules` None, each row is a complete circuit, and NaN is an unknown reverse capacity."""
    if "link_id" in rows:
        rows = _merge_repeated_ids(rows)
    is_backward = (rows["key"] & 1).astype(bool)
    rows = rows | {"key": rows["key"] >> 1}
    if directed:
        return CircuitRows(_sort_parallel_rows(rows), 0, 0, False)
    stated = {name: ~np.isnan(rows[name]) for name in REVERSE_ROLES.values() if name in rows}
    rows = _orient_values(rows, is_backward, stated if rules else {})
    if not (rules and rules.pair_lines):
        return CircuitRows(_sort_parallel_rows(rows), 0, 0, False)

    forward, backward = _pair_rows(rows, is_backward, stated, rules)
    differs = {
        name: key[forward] != key[backward]
        for name, key in _get_sort_keys(rows, ("link_id", *_VALUE_COLUMNS)).items()
    }
    is_symmetric = 2 * len(forward) == len(is_backward) and not any(map(np.any, differs.values()))
    _check_reverse_values(rows, forward, backward, stated, differs)
    rows = _join_rows(rows, forward, backward, rules)
    dropped_id_count = int(np.sum(differs.get("link_id", 0)))
    return CircuitRows(_sort_parallel_rows(rows), len(forward), dropped_id_count, is_symmetric)


def count_shared_ids(rows: Arrays) -> int:
    """Count the node pairs that have one link_id in both directions."""
    pairs = rows["key"] >> 1
    forward, _ = _match_ids(pairs, _to_sort_key(rows["link_id"]), (rows["key"] & 1).astype(bool))
    return len(np.unique(pairs[forward]))


def sum_known_values(values: Floats, starts: Integers) -> Floats:
    """Sum the run at each of `starts`, skipping NaN. A run with no other value gives NaN."""
    is_known = ~np.isnan(values)
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(np.where(is_known, values, 0.0), starts)
    if np.isinf(sums).any():
        raise DataError("the values of a repeated link add up to more than 1.8e308")
    return np.where(np.logical_or.reduceat(is_known, starts), sums, np.nan)


def average_known_values(first: Floats, second: Floats) -> Floats:
    low, high = np.fmin(first, second), np.fmax(first, second)
    return np.asarray(low + (high - low) / 2)


def _to_sort_key(column: np.ndarray | pa.Array) -> np.ndarray:
    """Return numbers that compare as `column` does, with _MISSING for NaN and null."""
    if isinstance(column, np.ndarray):
        return np.where(np.isnan(column), _MISSING, column)
    ranks = pc.rank(column, tiebreaker="dense").cast(pa.int64())
    return np.asarray(pc.if_else(column.is_valid(), ranks, _MISSING))


def _get_sort_keys(rows: Arrays, names: tuple[str, ...]) -> Arrays:
    return {name: _to_sort_key(rows[name]) for name in names if name in rows}


def _find_repeated_keys(keys: Integers) -> Integers:
    """Return the indices of the sorted `keys` that occur more than once."""
    repeats_previous = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
    return np.flatnonzero(repeats_previous[:-1] | repeats_previous[1:])


def _sort_parallel_rows(rows: Arrays) -> Arrays:
    parallel = _find_repeated_keys(rows["key"])
    if not len(parallel):
        return rows
    keys = _get_sort_keys(take_rows(rows, parallel), ("key", "link_id", *_VALUE_COLUMNS))
    order = np.arange(len(rows["key"]))
    order[parallel] = parallel[np.lexsort(list(keys.values())[::-1])]
    return take_rows(rows, order)


def _merge_repeated_ids(rows: Arrays) -> Arrays:
    """Lines with the same id, ends and direction are one circuit, whose weights add up."""
    rows = _sort_parallel_rows(rows)
    ids = _to_sort_key(rows["link_id"])
    starts = find_run_starts(rows["key"], np.where(ids == _MISSING, ~np.arange(len(ids)), ids))
    if len(starts) == len(ids):
        return rows
    for name in (name for name in rows if name not in ("key", "link_id", "weight")):
        key = _to_sort_key(rows[name])
        conflicts = starts[np.minimum.reduceat(key, starts) != np.maximum.reduceat(key, starts)]
        if len(conflicts):
            raise DataError(
                f"link_id {rows['link_id'][conflicts[0]].as_py()!r} is listed twice in one "
                f"direction with different values of {name}; give each parallel link its own id"
            )
    merged = take_rows(rows, starts)
    if "weight" in rows:
        merged["weight"] = sum_known_values(rows["weight"], starts)
    return merged


def _orient_values(rows: Arrays, is_backward: np.ndarray, stated: Arrays) -> Arrays:
    """Make `length` and `capacity` run from src to dst, and add their reverse columns."""
    rows = dict(rows)
    for name, reverse_name in REVERSE_ROLES.items():
        if reverse_name in rows:
            value, reverse = rows[name], rows[reverse_name]
            if reverse_name in stated:
                reverse = np.where(stated[reverse_name], reverse, value)
            rows[name] = np.where(is_backward, reverse, value)
            rows[reverse_name] = np.where(is_backward, value, reverse)
        elif name in rows:
            rows[reverse_name] = rows[name]
    return rows


def _match_ids(
    pairs: Integers, ids: Integers, is_backward: np.ndarray
) -> tuple[Integers, Integers]:
    repeated = _find_repeated_keys(pairs)
    return match_opposite_rows(repeated[ids[repeated] != _MISSING], is_backward, [pairs, ids])


def _pair_rows(
    rows: Arrays, is_backward: np.ndarray, stated: Arrays, rules: DirectionRules
) -> tuple[Integers, Integers]:
    """Return the indices of the forward and backward line of each circuit that has both."""
    pairs = rows["key"]
    is_free = np.zeros(len(pairs), bool)
    is_free[_find_repeated_keys(pairs)] = True
    matches = []

    def add_matches(forward: Integers, backward: Integers) -> None:
        matches.append((forward, backward))
        is_free[forward] = False
        is_free[backward] = False

    keys = _get_sort_keys(rows, (*_VALUE_COLUMNS, "link_id"))
    if "link_id" in rows:
        add_matches(*_match_ids(pairs, keys["link_id"], is_backward))
        if stated or not rules.pair_distinct_ids:
            is_free &= keys["link_id"] == _MISSING
    elif not stated:
        # The usual pair has one line each way, and needs no sorting.
        starts = find_run_starts(pairs)
        starts = starts[np.diff(starts, append=len(pairs)) == 2]
        starts = starts[is_backward[starts] != is_backward[starts + 1]]
        add_matches(starts, starts + 1)
    for names in (_VALUE_COLUMNS, *_MATCH_COLUMNS):
        group_by = [pairs, *(keys[name] for name in names if name in keys)]
        candidates = np.flatnonzero(is_free)
        add_matches(*match_opposite_rows(candidates, is_backward, group_by, list(keys.values())))
        # A line that states its own reverse values pairs only with its exact mirror image.
        for is_stated in stated.values():
            is_free &= ~is_stated
    forward, backward = map(np.concatenate, zip(*matches, strict=True))
    return forward, backward


def _check_reverse_values(
    rows: Arrays, forward: Integers, backward: Integers, stated: Arrays, differs: Arrays
) -> None:
    for name, reverse_name in REVERSE_ROLES.items():
        if reverse_name not in stated:
            continue
        is_stated = stated[reverse_name]
        conflicts = (is_stated[forward] & differs[reverse_name]) | (
            is_stated[backward] & differs[name]
        )
        if conflicts.any():
            link_id = rows["link_id"][forward[conflicts.argmax()]].as_py()
            raise DataError(
                f"link_id {link_id!r} is listed both ways, and the {reverse_name} of one line "
                f"differs from the {name} of the other"
            )


def _join_rows(
    rows: Arrays, forward: Integers, backward: Integers, rules: DirectionRules
) -> Arrays:
    """Fold each `backward` row into its `forward` row."""
    partners = np.arange(len(rows["key"]))
    partners[forward] = backward
    first_rows = np.delete(np.arange(len(partners)), backward)
    partners = partners[first_rows]
    reverse_names = REVERSE_ROLES.values()
    joined = {
        name: column.take(partners if name in reverse_names else first_rows)
        for name, column in rows.items()
    }
    if "weight" in rows:
        weights, opposite = joined["weight"], rows["weight"][partners]
        joined["weight"] = average_known_values(weights, opposite)
        if not rules.mirrored_weights:
            are_both_known = (partners != first_rows) & ~np.isnan(weights + opposite)
            joined["weight"] = np.where(are_both_known, weights + opposite, joined["weight"])
    if "link_id" in rows:
        joined["link_id"] = pc.coalesce(joined["link_id"], rows["link_id"].take(partners))
    if "srlg" in rows:
        groups = [joined["srlg"].fill_null(""), rows["srlg"].take(partners).fill_null("")]
        separator = pa.scalar(";", pa.large_string())
        joined["srlg"] = parse_risk_groups(pc.binary_join_element_wise(*groups, separator))
    return joined
