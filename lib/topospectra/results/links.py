"""Tables with a row for each link, which on a large graph never pass through the driver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, Engine, Ref
from topospectra.engine.exchange import concatenate
from topospectra.formats.layout import ENDS
from topospectra.graph.graph import Graph
from topospectra.graph.numbering import as_arrow
from topospectra.results.findings import falling_order

ColumnsOf = Callable[[Arrays], Arrays]


@dataclass(frozen=True)
class RankedRows:
    """Makes a table of some links' arrays: the user's ids, then the columns, largest `by` first."""

    ids: Ref
    columns_of: ColumnsOf
    by: str
    first: Sequence[str] = ()  # columns that come before the ids

    def __call__(self, *parts: Ref, limit: int | None = None) -> pa.Table:
        arrays = concatenate([part.get() for part in parts])
        values = np.asarray(arrays[self.by], np.float64)
        order = falling_order(np.fmax(values, -1))[:limit]  # NaN comes last
        arrays = {name: array.take(order) for name, array in arrays.items()}
        nodes = self.ids.get()
        columns = {end: as_arrow(nodes["ids"].take(arrays[end])) for end in ENDS}
        columns |= self.columns_of(arrays)
        if "names" in nodes:
            columns |= {f"{end}_name": as_arrow(nodes["names"].take(arrays[end])) for end in ENDS}
        return pa.table({name: columns[name] for name in self.first} | columns)


@dataclass(frozen=True)
class Parts:
    """A table that stays with the engine, in parts that are each ranked."""

    engine: Engine
    parts: Sequence[Ref]
    rows: RankedRows
    row_count: int
    head: pa.Table

    def __len__(self) -> int:
        return self.row_count

    def gather(self) -> pa.Table:
        return self.rows(*self.parts)


HEAD_ROWS = 100


def link_table(
    graph: Graph,
    parts: Sequence[Ref],
    columns_of: ColumnsOf,
    *,
    by: str,
    count: int | None = None,
    first: Sequence[str] = (),
) -> pa.Table | Parts:
    """Each part holds src, dst and the arrays from which `columns_of` makes the other columns."""
    engine, rows = graph.engine, RankedRows(graph.shared_ids(), columns_of, by, first)
    if not graph.is_spread_out:
        table = rows(*parts)
        engine.depot.drop(parts)
        return table
    heads = pa.concat_tables(engine.map(partial(rows, limit=HEAD_ROWS), parts))
    head = heads.sort_by([(by, "descending")]) if by in heads.column_names else heads
    return Parts(
        engine, parts, rows, graph.link_count if count is None else count, head[:HEAD_ROWS]
    )
