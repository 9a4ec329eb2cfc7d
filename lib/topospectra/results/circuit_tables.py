"""A graph's circuits as tables, one for each block, that read back as the same circuits."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, Ref
from topospectra.errors import DataError
from topospectra.formats.layout import (
    CUSTOMER,
    ENDS,
    LABEL_ROLES,
    PROVIDER,
    REVERSE_ROLES,
    reversed_relationships,
)
from topospectra.graph.circuits import BlockPair, differs_by_direction, load_circuit_rows
from topospectra.graph.graph import Graph
from topospectra.graph.numbering import as_arrow

_OPPOSITE_COLUMNS = (ENDS, *REVERSE_ROLES.items())


def create_table_task(graph: Graph, *, both_ways: bool = False) -> Callable[[BlockPair], pa.Table]:
    """Return the task that makes a table of a block's circuits. A provider comes first.

    With `both_ways`, each direction has its own row, and relationships keep the graph's codes.
    """
    extra = set[str]().union(*graph.engine.map(_list_extra_columns, graph.circuits or []))
    reverse_names = [] if both_ways else REVERSE_ROLES.values()
    names = [*graph.attributes, *(name for name in (*reverse_names, *LABEL_ROLES) if name in extra)]
    if both_ways:
        names.insert(0, "multiplicity")  # by which a reader knows the codes
    return partial(
        _create_table,
        ids=graph.shared_ids(),
        names=names,
        unit=graph.origin.reading.get("capacity_unit") if "capacity" in names else None,
        directed=graph.directed,
        has_parallel_links=graph.has_parallel_links,
        both_ways=both_ways,
    )


def _list_extra_columns(block: Ref) -> set[str]:
    circuits = block.get()
    reverse_names = {
        reverse for name, reverse in REVERSE_ROLES.items() if differs_by_direction(circuits, name)
    }
    return reverse_names | (circuits.keys() & LABEL_ROLES)


def _create_table(
    blocks: BlockPair,
    *,
    ids: Ref,
    names: list[str],
    unit: str | None,
    directed: bool,
    has_parallel_links: bool,
    both_ways: bool,
) -> pa.Table:
    rows = load_circuit_rows(blocks, directed=directed) if has_parallel_links else blocks[0].get()
    if both_ways:
        rows["multiplicity"] = np.ones(len(rows["src"]), np.int32)
        versions = [rows, _reverse_rows(rows, np.ones(len(rows["src"]), bool))]
    else:
        versions = [_orient_for_readers(rows)]
    node_ids = ids.get()["ids"]
    table = pa.concat_tables(
        pa.table(
            {end: as_arrow(node_ids.take(version[end])) for end in ENDS}
            | {name: pa.array(version[name], from_pandas=True) for name in names}
        )
        for version in versions
    )
    return table.append_column("capacity_unit", pa.repeat(unit, len(table))) if unit else table


def _orient_for_readers(rows: Arrays) -> Arrays:
    if "relationship" in rows:
        rows = _reverse_rows(rows, rows["relationship"] == CUSTOMER)
    if "reverse_capacity" not in rows:
        return rows
    # An empty reverse capacity reads as the forward one, so an unknown capacity must come first.
    mask = np.isnan(rows["reverse_capacity"]) & ~np.isnan(rows["capacity"])
    if "relationship" in rows and np.any(mask & (rows["relationship"] == PROVIDER)):
        raise DataError(
            "a circuit has a capacity from provider to customer and none in reverse, which a "
            "row cannot express; give it a capacity in both directions, or use --undirected"
        )
    return _reverse_rows(rows, mask)


def _reverse_rows(rows: Arrays, mask: np.ndarray) -> Arrays:
    """Describe the circuits in `mask` from their other end."""
    if not mask.any():
        return rows
    result = dict(rows)
    for name, opposite in _OPPOSITE_COLUMNS:
        if opposite in rows:
            result[name] = np.where(mask, rows[opposite], rows[name])
            result[opposite] = np.where(mask, rows[name], rows[opposite])
    if "relationship" in rows:
        kinds = rows["relationship"]
        result["relationship"] = np.where(mask, reversed_relationships(kinds), kinds)
    return result
