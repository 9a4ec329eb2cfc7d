"""Other libraries' tables, matrices and graphs. None of those libraries is imported to ask."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.formats.document import Document, Reader
from topospectra.formats.layout import role_of
from topospectra.formats.parquet import layout_of
lazy from topospectra.formats.markup import document_of


def reader_for(source: Any) -> tuple[str, Callable[[Reader, Any], Document]] | None:
    """Return what messages call the object, and its reader."""
    # Asking the type spares a table from looking for a column of that name.
    for mark, label, read in (
        ("__arrow_c_stream__", "the table", _table),
        ("tocoo", "the matrix", _matrix),
        ("is_multigraph", "the NetworkX graph", _network),
    ):
        if hasattr(type(source), mark):
            return label, read
    return None


def _table(reader: Reader, source: Any) -> Document:
    try:
        table = pa.table(source)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise reader.error(f"each column needs one type and its own name: {error}") from None
    # pandas adds a named index as the last column, where it would be taken for a weight.
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", ())
    table = table.drop_columns([n for n in indexes if isinstance(n, str) and not role_of(n)])
    layout = layout_of(table.schema, reader.source, reader.settings)
    layout = replace(layout, format="table").without(reader.settings.ignored_roles)
    return Document(layout, reader.rows(table, layout))


def _matrix(reader: Reader, source: Any) -> Document:
    """Rows are nodes, from 0. A symmetric matrix is an undirected graph."""
    if source.ndim != 2 or source.shape[0] != source.shape[1] or source.dtype.kind == "c":
        raise reader.error(f"an adjacency matrix is square and real, and this is {source!r:.90}")
    reader.check_node_count(source.shape[0], source.nnz)
    matrix = source.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if np.isnan(matrix.data).any():
        raise reader.error("it holds NaN")
    directed, entries = reader.settings.directed or (matrix != matrix.T).nnz > 0, matrix.tocoo()
    kept = slice(None) if directed else entries.row <= entries.col
    links = {"source": entries.row[kept], "target": entries.col[kept]}
    if np.any(entries.data != 1):
        links["weight"] = entries.data[kept]
    nodes = pa.table({"node": np.arange(source.shape[0])})
    return reader.document("scipy", pa.table(links), nodes, directed=directed)


def _network(reader: Reader, graph: Any) -> Document:
    if reader.settings.directed and not graph.is_directed():
        graph = graph.to_directed(as_view=True)
    ids = list(map(str, graph))
    if len(set(ids)) < len(ids):
        raise reader.error("two nodes read the same as text, as 1 and '1' do; relabel one")
    return document_of(reader, "networkx", graph, ids, graph.is_directed())
