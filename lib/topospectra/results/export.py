"""Writing links in a form that topospectra and other tools read."""

import itertools
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
lazy import networkx

from topospectra.engine import Arrays, Engine, Ref
from topospectra.errors import require
from topospectra.files import Location
from topospectra.formats.layout import (
    ARCS_ATTRIBUTE,
    ARCS_COMMENT,
    CUSTOMER,
    ENDS,
    PROVIDER,
    REVERSE_ROLES,
)
from topospectra.formats.source import CODECS, Source
from topospectra.graph.arcs import degrees_of
from topospectra.graph.circuits import get_block_pairs
from topospectra.graph.graph import Graph
from topospectra.graph.numbering import as_arrow
from topospectra.results.circuit_tables import create_table_task
from topospectra.results.findings import counted
from topospectra.results.output import options_for, safe_for_spreadsheets

_FORMATS = {".csv": "csv", ".graphml": "graphml", ".parquet": "parquet"}


def format_by_name(target: Location, has_relationships: bool) -> str:
    suffix = Source(target, 0, target.name).suffix
    return _FORMATS.get(suffix, "caida" if has_relationships else "edges")


def providers_first(links: Arrays) -> Arrays:
    """CAIDA's codes have none for a customer."""
    turned = links["relationship"] == CUSTOMER
    ends = {a: np.where(turned, links[b], links[a]) for a, b in (ENDS, ENDS[::-1])}
    return (
        links | ends | {"relationship": np.where(turned, np.int8(PROVIDER), links["relationship"])}
    )


def export_graph(graph: Graph, target: Location, name: str | None) -> list[str]:
    """Return sentences on what the format cannot hold."""
    name = name or format_by_name(target, graph.has_relationships)
    require(name != "caida" or graph.has_relationships, "CAIDA's format needs AS relationships")
    are_numbers = pa.types.is_integer(graph.ids.type)
    require(
        are_numbers or name not in ("caida", "edges"),
        "ids that are text need .csv, .graphml or .parquet",
    )
    if name == "graphml":
        _write_graphml(graph, target)
        return []
    isolated = int(np.sum(degrees_of(graph) == 0))
    lost = [counted(isolated, "isolated node")] * bool(isolated) + ["node data"] * bool(graph.nodes)
    if name == "caida":
        tables = link_tables(graph, ("relationship",))
        lost += [role for role in graph.attributes if role != "relationship"]
        if graph.circuits:
            lost.append("circuits")
    else:
        tables = iterate_circuit_tables(graph)
    write_links(target, tables, name, directed=graph.directed)
    return [f"Only GraphML would hold: {', '.join(lost)}."] * bool(lost)


def link_tables(graph: Graph, columns: tuple[str, ...]) -> Iterator[pa.Table]:
    return _map_in_rounds(graph.engine, partial(_rows, graph.shared_ids(), columns), graph.blocks)


def iterate_circuit_tables(graph: Graph) -> Iterator[pa.Table]:
    return _map_in_rounds(graph.engine, create_table_task(graph), get_block_pairs(graph))


def _map_in_rounds[Item](
    engine: Engine, task: Callable[[Item], pa.Table], items: Sequence[Item]
) -> Iterator[pa.Table]:
    """Run one task for each slot at a time, so that the driver never holds all tables."""
    for start in range(0, len(items), engine.slots):
        yield from engine.map(task, items[start : start + engine.slots])


def _rows(ids: Ref, columns: tuple[str, ...], block: Ref) -> pa.Table:
    links = block.get()
    links = providers_first(links) if "relationship" in columns else links
    ends = {end: as_arrow(ids.get()["ids"].take(links[end])) for end in ENDS}
    return pa.table(ends | {name: pa.array(links[name], from_pandas=True) for name in columns})


@contextmanager
def _compressed(target: Location) -> Iterator[pa.NativeFile]:
    codec = CODECS.get(posixpath.splitext(target.name)[1].lower())
    with target.open("wb") as file, pa.output_stream(file, codec) as stream:
        yield stream


def write_links(target: Location, tables: Iterable[pa.Table], name: str, *, directed: bool) -> int:
    """Write tables of src, dst and attributes as one file. Return the rows."""
    rows, writer = 0, None
    with _compressed(target) as stream:
        for table in tables:
            writer = writer or _start(stream, table.schema, name, directed)
            writer.write_table(safe_for_spreadsheets(table) if name == "csv" else table)
            rows += len(table)
        assert writer
        writer.close()
    return rows


def _start(stream: pa.NativeFile, schema: pa.Schema, name: str, directed: bool) -> pq.ParquetWriter:
    if name == "parquet":
        schema = schema.with_metadata({"directed": str(directed).lower()})
        return pq.ParquetWriter(stream, schema, **options_for(schema))
    if directed:
        stream.write(f"{ARCS_COMMENT}\n".encode())
    if name == "caida":
        stream.write(b"# provider|customer|-1, peer|peer|0, sibling|sibling|2\n")
    # A tab keeps the place of a value that is missing.
    delimiter = {"csv": ",", "caida": "|", "edges": "\t"}[name]
    if name == "edges":
        stream.write(f"# {delimiter.join(schema.names)}\n".encode())
    options = pyarrow.csv.WriteOptions(include_header=name == "csv", delimiter=delimiter)
    return pyarrow.csv.CSVWriter(stream, schema, write_options=options)


def _write_graphml(graph: Graph, target: Location) -> None:
    has_controls = pc.match_substring_regex(graph.ids.cast(pa.string()), r"[\x00-\x08\x0b-\x1f]")
    require(not pc.any(has_controls).as_py(), "XML cannot hold the control characters in these ids")
    is_multigraph = graph.circuit_count > graph.link_count
    network = as_networkx(graph, "GraphML", circuits=True, multigraph=is_multigraph)
    if graph.directed:
        network.graph[ARCS_ATTRIBUTE] = True
    with _compressed(target) as stream:
        networkx.write_graphml_xml(network, stream)


def as_networkx(
    graph: Graph, what: str, *, circuits: bool = False, multigraph: bool = False
) -> Any:
    """With `circuits`, add an edge for each circuit. Parallel ones need a `multigraph`."""

    def given(row: dict[str, object]) -> dict[str, object]:
        return {name: value for name, value in row.items() if value is not None}

    edge_count = graph.circuit_count if circuits else graph.link_count
    graph.engine.require_memory(what, 1000 * (edge_count + graph.node_count))
    # A relationship says what the source is to the target, so the two must stay apart.
    is_directed = graph.directed or graph.has_relationships
    if multigraph:
        network = networkx.MultiDiGraph() if is_directed else networkx.MultiGraph()
    else:
        network = networkx.DiGraph() if is_directed else networkx.Graph()
    data = graph.nodes.to_pylist() if graph.nodes else [{}] * graph.node_count
    network.add_nodes_from(zip(graph.ids.to_pylist(), map(given, data), strict=True))
    keys = itertools.count()  # they become GraphML's edge ids, which must be unique
    tables = iterate_circuit_tables(graph) if circuits else link_tables(graph, graph.attributes)
    for table in tables:
        if not is_directed and set(REVERSE_ROLES.values()) & set(table.column_names):
            # An undirected edge does not record which end was given first.
            table = table.append_column("source", table["src"])
        edges = [(row.pop("src"), row.pop("dst"), given(row)) for row in table.to_pylist()]
        if multigraph:
            network.add_edges_from((src, dst, next(keys), values) for src, dst, values in edges)
        else:
            network.add_edges_from(edges)
    return network
