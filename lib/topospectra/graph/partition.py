"""A group for each node, as the user gives it: in a file, or in a column of the node data."""

from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.errors import DataError
from topospectra.files import Location
from topospectra.formats.listing import find_sources
from topospectra.formats.node_data import read_node_data
from topospectra.graph.attributes import attribute
from topospectra.graph.components import by_falling_size
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Integers

UNPLACED = -1


class Partition(NamedTuple):
    numbers: Integers  # by node
    labels: pa.Array  # by cluster

    @classmethod
    def of(cls, groups: Integers) -> Partition:
        """Number the groups from 0, largest first."""
        numbers = by_falling_size(groups)
        return cls(numbers, pa.arange(0, numbers.max() + 1))

    def by_node(self) -> pa.Array:
        return self.labels.take(pa.array(self.numbers, mask=self.numbers == UNPLACED))


def given_partition(
    graph: Graph, source: str, option: str, needs: Literal["group", "row", "nothing"]
) -> Partition:
    """Each node `needs` a group, or only a row in the file, or nothing at all."""
    is_bare_word = not any(mark in source for mark in "./*")
    if graph.nodes and is_bare_word and not Location.of(source).exists():
        values, is_absent = attribute(graph, source, option), np.zeros(graph.node_count, bool)
    else:
        values, is_absent = _read(graph, source)
    labels = values.unique().drop_null().sort()
    numbers = np.array(pc.index_in(values, labels).fill_null(UNPLACED), np.int64)
    absent = np.flatnonzero(is_absent if needs == "row" else numbers == UNPLACED)
    if len(absent) > (graph.node_count - 1 if needs == "nothing" else 0):
        count = f"{len(absent):,} node" + "s" * (len(absent) > 1)
        raise DataError(f"{option} {source}: lacks {count}, such as {graph.ids[absent[0]]}")
    return Partition(numbers, labels)


def _read(graph: Graph, path: str) -> tuple[pa.Array, np.ndarray]:
    """Take the column called cluster, or else the only one."""
    with graph.engine.driver.scratch() as scratch:
        tables = [read_node_data(source).table for source in find_sources([path], scratch)]
    table = pa.concat_tables(tables, promote_options="permissive").combine_chunks()
    names = [name.lower() for name in table.column_names]
    if len(names) != 2 and "cluster" not in names:
        raise DataError(f"{path}: name the column of clusters `cluster`; it has {', '.join(names)}")
    found, rows = graph.find(table["node"].chunk(0)), np.full(graph.node_count, -1)
    rows[found[found >= 0]] = np.flatnonzero(found >= 0)
    column = table.column(names.index("cluster") if "cluster" in names else 1).chunk(0)
    return column.take(pa.array(rows, mask=rows < 0)), rows < 0
