"""Opening stored graphs and node data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from topospectra.engine import Engine, Ref
from topospectra.engine.depot import Depot
from topospectra.errors import require
from topospectra.files import Location
from topospectra.formats.layout import LABEL_ROLES
from topospectra.formats.node_data import NodeData
from topospectra.graph.graph import Graph, Origin
from topospectra.store.period import days_between
from topospectra.store.snapshot import Snapshot, series_in
from topospectra.store.upgrading import has_merged_circuits
from topospectra.store.upkeep import read_checked
from topospectra.store.writing import ATTRIBUTE_PREFIX, STORED_NAMES


def load_graph(engine: Engine, snapshot: Snapshot) -> Graph:
    manifest = snapshot.manifest()
    require("graph" in manifest, f"{snapshot} describes nodes, not links; give it as --node-data")
    files, facts = manifest["files"], manifest["graph"]
    nodes = _read_parts(snapshot.folder, files["nodes"]).combine_chunks()
    names = [name.removeprefix(ATTRIBUTE_PREFIX) for name in nodes.column_names[2:]]
    load_block = partial(_load_edges, engine.depot, snapshot.folder)
    blocks = list(engine.map(load_block, files["edges"]))
    circuits = list(engine.map(load_block, files["circuits"])) if "circuits" in files else None
    reading = manifest["reading"] | {"snapshot": str(snapshot)}
    if has_merged_circuits(manifest):
        reading["merged_circuits"] = True
    origin = Origin(
        manifest["inputs"],
        reading,
        node_data=manifest.get("node_data", []),
        rejects=_read_parts(snapshot.folder, files["rejects"]) if "rejects" in files else None,
    )
    return Graph(
        engine,
        ids=nodes["id"].chunk(0),
        blocks=blocks,
        circuits=circuits,
        link_count=facts["links"],
        directed=facts["directed"],
        attributes=tuple(facts["attributes"]),
        origin=origin,
        nodes=pa.table(nodes.columns[2:], names) if names else None,
    )


def load_node_data(snapshot: Snapshot) -> NodeData:
    manifest = snapshot.manifest()
    require("table" in manifest, f"--node-data: {snapshot} is a graph")
    origin = manifest["inputs"][0] | {"stored": str(snapshot), "date": snapshot.date}
    return NodeData(_read_parts(snapshot.folder, manifest["files"]["table"]), origin)


def nearest(series: Sequence[Snapshot], date: str) -> Snapshot:
    """Of two that are as near, take the earlier."""
    return min(series, key=lambda snapshot: days_between(snapshot.date, date))


def registries_for(snapshot: Snapshot) -> list[Snapshot]:
    """Find the nearest of each series of AS tables in the store. Later ones take precedence."""
    found = []
    for dataset in snapshot.store.children():
        folder = snapshot.store / dataset
        first = next(series_in(folder), None)
        kind = first.manifest().get("table", {}).get("format") if first else None
        if kind in ("rir", "as-org2info"):
            found.append((kind != "rir", nearest(list(series_in(folder)), snapshot.date)))
    return [table for _, table in sorted(found, key=lambda entry: entry[0])]


def _load_edges(depot: Depot, folder: Location, part: dict[str, Any]) -> Ref:
    table = _read_parts(folder, [part])
    names = {stored: name for name, stored in STORED_NAMES.items()}
    arrays = {
        names.get(name, name): column.combine_chunks() if name in LABEL_ROLES else column.to_numpy()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
    return depot.put(arrays)


def _read_parts(folder: Location, parts: Sequence[dict[str, Any]]) -> pa.Table:
    files = (pq.ParquetFile(pa.BufferReader(read_checked(folder, part))) for part in parts)
    return pa.concat_tables(file.read(use_threads=False) for file in files)
