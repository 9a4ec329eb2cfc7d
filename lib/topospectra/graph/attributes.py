"""Giving a graph's nodes their names, countries and other data, and choosing nodes by them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.errors import DataError, UsageError, require
from topospectra.formats.continents import CONTINENT_OF
from topospectra.formats.node_data import NodeData, with_usual_names
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Integers
from topospectra.options import suggestion

SHOWN_VALUES = 8


def with_attributes(graph: Graph, table: pa.Table) -> Graph:
    """`table` has the ids under `node`. Its values win over those that the graph has."""
    return _attach(graph, table, graph.find(table["node"].combine_chunks()))


def with_node_data(graph: Graph, data: NodeData) -> Graph:
    ids, label = data.table["node"].combine_chunks(), data.origin["path"]
    found = graph.find(ids)
    if data.lines and pa.types.is_integer(graph.ids.type):
        is_number = pc.match_substring_regex(ids, r"(?i)^(AS ?)?-?\d+(\.\d+)?$")
        for row in np.flatnonzero((found < 0) & ~np.asarray(is_number))[:1]:
            cause = f"{ids[row].as_py()!r:.60} is no number, and the graph's ids are numbers"
            raise DataError(f"{label}, line {data.lines[row]}: {cause}")
    described = len(np.unique(found[found >= 0]))
    if not described and "stored" not in data.origin:
        raise DataError(f"{label}: none of its ids, such as {ids[0]}, is in the graph")
    tables = [*graph.origin.node_data, data.origin | {"nodes": described}]
    graph = replace(graph, origin=replace(graph.origin, node_data=tables))
    return _attach(graph, data.table, found)


def _attach(graph: Graph, table: pa.Table, found: Integers) -> Graph:
    rows = np.full(graph.node_count, -1)
    rows[found[found >= 0]] = np.flatnonzero(found >= 0)
    table = with_usual_names(table.drop_columns("node")).take(pa.array(rows, mask=rows < 0))
    columns = dict(zip(table.column_names, table.columns, strict=True))
    if "country" in columns and "continent" not in columns:
        codes = pc.index_in(columns["country"], pa.array(CONTINENT_OF))
        if codes.null_count < len(codes):
            columns["continent"] = pa.array(CONTINENT_OF.values()).take(codes)
    old = (
        dict(zip(graph.nodes.column_names, graph.nodes.columns, strict=True)) if graph.nodes else {}
    )
    for name in old.keys() & columns.keys():
        if old[name].type == columns[name].type:
            columns[name] = pc.coalesce(columns[name], old[name])
    return replace(graph, nodes=pa.table(old | columns).combine_chunks() if old | columns else None)


def attribute(graph: Graph, name: str, option: str) -> pa.Array:
    """Return one column of the node data, which `option` asks for."""
    require(graph.nodes, f"{option} needs data on the nodes: give --node-data")
    assert graph.nodes
    names = graph.nodes.column_names
    wanted = with_usual_names(pa.table({name.strip(): [""]})).column_names[0]
    hint = suggestion(wanted, names) or f"; it has {', '.join(names)}"
    require(wanted in names, f"{option}: the node data has no column {name!r}{hint}")
    return graph.nodes[wanted].combine_chunks()


def matching(graph: Graph, condition: str, option: str = "--where") -> np.ndarray:
    """Mark the nodes that meet NAME=VALUE, NAME=ONE,OTHER or NAME!=VALUE, in any letter case."""
    name, equals, text = condition.partition("=")
    require(equals, f"{option} {condition}: write a condition such as country=GR")
    column = attribute(graph, name.removesuffix("!"), f"{option} {condition}").cast(pa.string())
    lowered = pc.utf8_lower(column)
    known = {value.lower(): value for value in column.unique().drop_null().to_pylist()}
    wanted = [text.strip()] if text.strip().lower() in known else text.split(",")
    for value in map(str.strip, wanted):
        if value.lower() not in known:
            hint = f"; there are {', '.join(sorted(known.values()))}"
            hint = hint if len(known) <= SHOWN_VALUES else suggestion(value, [*known.values()])
            raise UsageError(f"{option}: no node has the {name.rstrip('! ')} {value!r}{hint}")
    matches = pc.is_in(lowered, pa.array([value.strip().lower() for value in wanted]))
    return np.asarray(pc.invert(matches) if name.endswith("!") else matches)
