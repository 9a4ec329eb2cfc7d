"""A graph with some links removed, added or relabelled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate, take_rows
from topospectra.errors import DataError, UsageError, require
from topospectra.formats import values
from topospectra.formats.layout import (
    ENDS,
    LABEL_ROLES,
    MEASURES,
    REVERSE_ROLES,
    ROLES,
    reversed_relationships,
)
from topospectra.formats.overrides import Override
from topospectra.formats.units import find_header_unit
from topospectra.graph.capacity_units import UNIT_KEYS, describe_units
from topospectra.graph.circuits import (
    BlockPair,
    expand_links,
    get_block_pairs,
    has_circuit_columns,
    load_circuit_rows,
    predates_circuits,
    transform_blocks,
)
from topospectra.graph.graph import Graph
from topospectra.graph.merging import link_keys, merge_links
from topospectra.kernels.jit import Integers

# What a link that is added has, where nothing is said.
_USUAL = {"multiplicity": np.int32(1), "weight": 1.0, "length": 1.0, "capacity": np.nan}


def with_overrides(graph: Graph, overrides: Sequence[Override], origin: dict[str, object]) -> Graph:
    require(graph.has_relationships, "--overrides needs a graph with AS relationships")
    if not overrides:
        return graph
    ends = [end for override in overrides for end in (override.src, override.dst)]
    if pa.types.is_integer(graph.ids.type):
        for at in np.flatnonzero(values.typed_integers(ends).is_null())[:1]:
            raise DataError(f"{overrides[at // 2].place}: {ends[at]!r} is not an AS number")
    added = {end for o in overrides if o.kind is not None for end in (o.src, o.dst)}
    unknown = [end for end, at in zip(ends, graph.find(ends), strict=True) if at < 0]
    graph = with_nodes(graph, [end for end in unknown if end in added])
    src, dst = graph.find(ends).reshape(-1, 2).T
    keys = link_keys(src, dst, directed=False)
    kinds = np.array([override.kind or 0 for override in overrides], np.int8)
    is_link = np.array([override.kind is not None for override in overrides])
    said: dict[int, object] = {}
    upright = np.where(src > dst, reversed_relationships(kinds), kinds)
    for at, override in enumerate(overrides):
        if override.src == override.dst or src[at] == dst[at] >= 0:
            raise DataError(f"{override.place}: an AS cannot be linked to itself")
        meaning = is_link[at] and (upright[at],)
        if min(src[at], dst[at]) >= 0 and said.setdefault(keys[at], meaning) != meaning:
            raise DataError(f"{override.place}: an earlier line says otherwise of this pair")
    _, firsts = np.unique(keys, return_index=True)
    new = firsts[is_link[firsts]]

    old = _collect_rows(graph, keys)
    old_keys, old_starts = np.unique(old.pop("key"), return_index=True)
    _, ours, theirs = np.intersect1d(keys[new], old_keys, return_indices=True)
    counts = {"added": len(new) - len(ours), "removed": len(old_keys) - len(ours)}
    counts["changed"] = int(np.sum(old["relationship"][old_starts[theirs]] != upright[new][ours]))

    # A corrected link keeps its circuits, weight, length and capacity.
    corrected = take_rows(old, np.isin(_get_keys(old, False), keys[new]))
    corrected["relationship"] = upright[new][keys[new].searchsorted(_get_keys(corrected, False))]
    unlinked = np.delete(new, ours)
    links = usual_links(graph, src[unlinked], dst[unlinked]) | {"relationship": kinds[unlinked]}
    links = concatenate([corrected, _conform_rows(links, corrected, directed=False)])
    reading = graph.origin.reading | {"overrides": origin | counts}
    return replace(edited(graph, keys, links), origin=replace(graph.origin, reading=reading))


def with_roles(graph: Graph, chosen: Mapping[str, str]) -> Graph:
    """Make a length or a capacity of a column that was read as something else."""
    reading = graph.origin.reading
    roles = {role: role for role in graph.attributes if role in MEASURES}
    for role in list(roles):
        position = reading["columns"][role]
        roles |= dict.fromkeys(map(str.lower, [*reading["header"][position - 1 : position]]), role)
        roles[str(position)] = role
    moves = {}
    for role, name in chosen.items():
        cause = (
            f"the graph was read without it; it has {', '.join(graph.attributes) or 'no columns'}"
        )
        require(str(name).lower() in roles, f"--{role} {name}: {cause}")
        moves[role] = roles[str(name).lower()]
    if all(role == old for role, old in moves.items()):
        return graph
    kept = {*graph.attributes} - {*moves.values()} | {*moves}
    attributes = tuple(role for role in ROLES if role in kept)
    origin = replace(graph.origin, reading=_describe_moves(reading, moves))
    graph = replace(graph, attributes=attributes, origin=origin)
    for role, old in moves.items():
        cause = f"the two directions were merged as a weight; read the files again with --{role}"
        require(old != "weight" or not reading.get("unequal_weight_pairs"), cause)
    if graph.circuits:
        task = partial(_move_circuit_columns, graph.engine.depot, moves, graph.directed)
        parts = list(graph.engine.map(task, get_block_pairs(graph)))
        return _merge_rows(graph, parts, graph.link_count)
    return transform_blocks(graph, partial(_move_link_columns, moves, predates_circuits(reading)))


def _describe_moves(reading: dict[str, Any], moves: Mapping[str, str]) -> dict[str, Any]:
    columns = _move_columns(reading["columns"], moves)
    if "capacity" not in columns or moves.get("capacity", "capacity") != "capacity":
        reading = {key: value for key, value in reading.items() if key not in UNIT_KEYS}
        columns.pop("capacity_unit", None)
        if position := columns.get("capacity"):
            header = "".join(reading["header"][position - 1 : position])
            reading |= describe_units([find_header_unit(header)])
    return reading | {"columns": columns}


def _move_columns(columns: Mapping[str, Any], moves: Mapping[str, str]) -> dict[str, Any]:
    """Rename `columns` by `moves`, from new role to old. Reverse columns follow their roles."""
    changed = {*moves, *moves.values()}
    changed |= {REVERSE_ROLES[role] for role in changed if role in REVERSE_ROLES}
    moved = {name: column for name, column in columns.items() if name not in changed}
    for role, old in moves.items():
        moved[role] = columns[old]
        if REVERSE_ROLES.get(old) in columns:
            moved[REVERSE_ROLES[role]] = columns[REVERSE_ROLES[old]]
    return moved


def _check_moved_columns(rows: Arrays, moves: Mapping[str, str]) -> Arrays:
    for role in moves:
        try:
            for name in (role, REVERSE_ROLES[role]):
                if name in rows:
                    values.measures(rows[name], role)
        except values.BadRowError as error:
            raise DataError(f"--{role}: {error.cause}") from None
    return rows


def _move_link_columns(moves: Mapping[str, str], allows_sums: bool, links: Arrays) -> Arrays:
    """With `allows_sums`, the sum of parallel links' weights may become their capacity."""
    for role, old in moves.items():
        if role != old and ("length" in (role, old) or not allows_sums):
            cause = f"parallel links were merged as a {old}; read the files again with --{role}"
            require(links["multiplicity"].max() == 1, cause)
    return _check_moved_columns(_move_columns(links, moves), moves)


def _move_circuit_columns(
    depot: Depot, moves: Mapping[str, str], directed: bool, blocks: BlockPair
) -> Ref:
    rows = _move_columns(load_circuit_rows(blocks, directed=directed), moves)
    return depot.put(_check_moved_columns(rows, moves))


def with_nodes(graph: Graph, ids: Sequence[str]) -> Graph:
    """Add isolated nodes. Ids stay sorted, so the links keep their order."""
    if not ids:
        return graph
    new = pa.array(ids, pa.string())
    if pa.types.is_integer(graph.ids.type):
        try:
            new = pa.array(values.as_numbers(new))
        except values.BadRowError as error:
            raise UsageError(error.cause) from None
    united = pa.concat_arrays([graph.ids, new.unique()]).sort()
    numbers = pc.index_in(graph.ids, united).to_numpy()
    nodes = graph.nodes.take(pc.index_in(united, graph.ids)) if graph.nodes else None
    return replace(transform_blocks(graph, partial(_renumber, numbers)), ids=united, nodes=nodes)


def _renumber(numbers: Integers, rows: Arrays) -> Arrays:
    return rows | {end: numbers.take(rows[end]) for end in ENDS}


def usual_links(graph: Graph, src: Integers, dst: Integers) -> Arrays:
    names = [name for name in ("multiplicity", *graph.attributes) if name in _USUAL]
    ends = {"src": src.astype(np.int32), "dst": dst.astype(np.int32)}
    return ends | {name: np.full(len(src), _USUAL[name]) for name in names}


def _get_keys(rows: Arrays, directed: bool) -> Integers:
    return link_keys(rows["src"], rows["dst"], directed=directed)


def _select_rows(directed: bool, keys: Integers, invert: bool, blocks: BlockPair) -> Arrays:
    """Return the circuits that have one of `keys`; or the links, without circuit columns."""
    rows = blocks[0].get()
    if blocks[1] or has_circuit_columns(rows):
        rows = load_circuit_rows(blocks, directed=directed)
    return take_rows(rows, np.isin(_get_keys(rows, directed), keys, invert=invert))


def _collect_rows(graph: Graph, keys: Integers) -> Arrays:
    task = partial(_select_rows, graph.directed, keys, False)
    rows = concatenate(list(graph.engine.map(task, get_block_pairs(graph))))
    return rows | {"key": _get_keys(rows, graph.directed)}


def _remove_rows(
    depot: Depot, directed: bool, keys: Integers, blocks: BlockPair
) -> tuple[Ref, int, Arrays]:
    """Return the remaining rows, their count, and their columns with no rows."""
    rows = _select_rows(directed, keys, True, blocks)
    return depot.put(rows), len(rows["src"]), take_rows(rows, np.zeros(0, int))


def _conform_rows(rows: Arrays, template: Arrays, *, directed: bool) -> Arrays:
    """Give links or circuits the columns of `template`."""
    rows = {"multiplicity": np.ones(len(rows["src"]), np.int32)} | rows
    if "multiplicity" not in template:
        rows = expand_links(rows, directed=directed)
    missing = pa.nulls(len(rows["src"]), pa.large_string())
    return {
        name: rows.get(name, missing) if name in LABEL_ROLES else rows[name] for name in template
    }


def edited(graph: Graph, removed: Integers, added: Arrays) -> Graph:
    """Remove the links with these keys. Then add rows, which merge with any links that are there.

    `added` holds links, with a `multiplicity`, or circuits. A missing reverse column equals the
    forward one.
    """
    engine = graph.engine
    task = partial(_remove_rows, engine.depot, graph.directed, removed)
    refs, counts, templates = zip(*engine.map(task, get_block_pairs(graph)), strict=True)
    added = _conform_rows(added, templates[0], directed=graph.directed)
    row_count = sum(counts) + len(added["src"])
    if not row_count:
        raise DataError("the graph is empty: no link is left")
    return _merge_rows(graph, [*refs, engine.depot.put(added)], row_count)


def _merge_rows(graph: Graph, parts: list[Ref], row_count: int) -> Graph:
    """Replace the graph's links and circuits with those of `parts`, which are then dropped."""
    engine = graph.engine
    merged = merge_links(
        engine, parts, row_count, graph.ids, directed=graph.directed, mirrors=False
    )
    engine.depot.drop(parts)
    return merged.apply_to(graph)
