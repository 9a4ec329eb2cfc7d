"""From Spark's DataFrames and GraphFrames to graphs, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.engine import Engine, Ref
from topospectra.engine.spark.engine import SparkEngine
from topospectra.engine.spark.frames import save_frame, to_frame
from topospectra.engine.spark.graphframes import graph_frame_class
from topospectra.files import unique_name
from topospectra.formats.layout import reversed_relationships
from topospectra.formats.settings import Settings
from topospectra.graph.circuits import get_block_pairs
from topospectra.graph.graph import Graph
from topospectra.graph.numbering import as_arrow
from topospectra.graph.reading import read_files
from topospectra.results.circuit_tables import create_table_task

# Frames read their files lazily, so the work folder must outlive the caller's last reference.
_exporting: set[Engine] = set()


def read_frame(engine: Engine, frame: Any, reading: Mapping[str, Any]) -> Graph:
    reading = dict(reading)
    if not hasattr(frame, "schema") and not reading.get("undirected"):
        has_codes = "int" in dict(frame.edges.dtypes).get("relationship", "")
        reading.setdefault("directed", not has_codes)
    with engine.scratch() as folder:
        added = save_frame(frame, folder)
        graph = read_files(engine, [folder.url], Settings(**reading))
    counts = {name: graph.origin.reading[name] - added for name in ("rows", "self_loops")}
    return replace(graph, origin=replace(graph.origin, reading=graph.origin.reading | counts))


def links_frame(graph: Graph, *, both_ways: bool, circuits: bool) -> Any:
    if circuits:
        return _export(graph, create_table_task(graph, both_ways=both_ways), get_block_pairs(graph))
    return _export(graph, partial(_links, graph.shared_ids(), both_ways), graph.blocks)


def graph_frame(graph: Graph, *, circuits: bool) -> Any:
    assert isinstance(graph.engine, SparkEngine)
    make = graph_frame_class(graph.engine.session)
    vertices = _export(graph, _vertices, [graph.shared_ids()])
    return make(vertices, links_frame(graph, both_ways=not graph.directed, circuits=circuits))


def _export(graph: Graph, make: Any, items: Sequence[Any]) -> Any:
    engine = graph.engine
    assert isinstance(engine, SparkEngine)
    _exporting.add(engine)
    return to_frame(engine, engine.session, engine.data / unique_name(), make, items)


def _vertices(ids: Ref) -> pa.Table:
    return pa.table({"id": as_arrow(ids.get()["ids"])})


def _links(ids: Ref, both_ways: bool, block: Ref) -> pa.Table:
    links, names = block.get(), ids.get()["ids"]
    if both_ways:
        mirror = links | {"src": links["dst"], "dst": links["src"]}
        if "relationship" in links:
            mirror["relationship"] = reversed_relationships(links["relationship"])
        links = {name: np.concatenate([links[name], mirror[name]]) for name in links}
    ends = {end: as_arrow(names.take(links.pop(end))) for end in ("src", "dst")}
    return pa.table(ends | {name: pa.array(links[name], from_pandas=True) for name in links})
