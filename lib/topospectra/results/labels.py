"""Putting what is known of the nodes beside their ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.formats.layout import ENDS
from topospectra.graph.graph import Graph

# People take all the columns after `node` for a matrix.
_UNLABELLED = ("eigenvectors", "similarity_eigenvectors")


def labelled(name: str, table: pa.Table, graph: Graph) -> pa.Table:
    """Give a table by node all the node data, and a table by link the names of its ends."""
    if not graph.nodes or not isinstance(table, pa.Table) or name in _UNLABELLED:
        return table
    if "node" in table.column_names:
        data = graph.nodes.take(pc.index_in(table["node"], graph.ids))
        for column in data.column_names:
            free = column if column not in table.column_names else f"node_{column}"
            table = table.append_column(free, data[column])
        return table
    return with_names(table, graph)


def with_names(table: pa.Table, *graphs: Graph) -> pa.Table:
    """Take each name from the first graph that has one."""
    for column, heading in {"node": "name", **{end: f"{end}_name" for end in ENDS}}.items():
        if column in table.column_names and heading not in table.column_names:
            ids = table[column].combine_chunks()
            if names := [_names(graph, ids) for graph in graphs if graph.names]:
                table = table.append_column(heading, pc.coalesce(*names))
    return table


def _names(graph: Graph, ids: pa.Array) -> pa.Array:
    assert graph.names
    found = graph.find(ids)
    return graph.names.take(pa.array(found, mask=np.less(found, 0)))
