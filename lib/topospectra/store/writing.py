"""Storing a snapshot. Its files go under a new prefix, and only the manifest makes them count."""

import datetime
import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from topospectra.engine import Ref
from topospectra.engine.base import LARGEST_BLOCK
from topospectra.errors import HeldBackError, UsageError
from topospectra.files import Location
from topospectra.formats.node_data import NodeData
from topospectra.graph.graph import Graph
from topospectra.store.snapshot import Manifest, Snapshot
from topospectra.store.upgrading import is_upgrade
from topospectra.store.upkeep import damage_in, new_prefix, tidy
from topospectra.version import __version__

# Named apart from src and dst, so that nobody joins them to ids by mistake.
STORED_NAMES = {"src": "src_index", "dst": "dst_index"}
# Node data may have columns called index and id too.
ATTRIBUTE_PREFIX = "node_"

Files = dict[str, list[dict[str, Any]]]


def store_graph(
    graph: Graph, snapshot: Snapshot, *, replace: bool, min_size: float
) -> tuple[Manifest, bool]:
    """Return the snapshot's manifest, and whether this call wrote it."""
    description: Manifest = {
        "graph": graph.describe(),
        "inputs": graph.origin.inputs,
        "reading": graph.origin.reading,
        "node_data": graph.origin.node_data,
    }
    write = partial(_write_graph, graph, snapshot.folder)
    return _store(snapshot, description, write, replace, min_size)


def store_node_data(
    data: NodeData, snapshot: Snapshot, *, replace: bool, min_size: float
) -> tuple[Manifest, bool]:
    def write(prefix: str) -> Files:
        return {
            "table": [
                _write_part(snapshot.folder, f"{prefix}/table/part-00000.parquet", data.table)
            ]
        }

    table = {"nodes": len(data.table), "format": data.origin["format"]}
    return _store(snapshot, {"table": table, "inputs": [data.origin]}, write, replace, min_size)


def _store(
    snapshot: Snapshot,
    description: Manifest,
    write: Callable[[str], Files],
    replace: bool,
    min_size: float,
) -> tuple[Manifest, bool]:
    while True:
        generation = snapshot.generation()
        current = snapshot.manifest(generation) if generation else None
        upgrades = bool(
            current
            and _get_source_identity(current) == _get_source_identity(description)
            and is_upgrade(current, description)
        )
        if current and not upgrades:
            is_same = _identity(current) == _identity(description)
            if is_same and not (replace and damage_in(snapshot)):
                tidy(snapshot)
                return current, False
            if not replace:
                raise UsageError(f"{snapshot} holds other data; use --replace to replace it")
        if not upgrades:
            _compare_with_the_one_before(snapshot, description, min_size)
        prefix = new_prefix(generation + 1)
        try:
            manifest = _manifest(snapshot, description, write(prefix))
        except BaseException as error:
            with suppress(OSError):
                (snapshot.folder / prefix).remove()
            # A writer that won the race has swept these files away.
            if isinstance(error, OSError) and snapshot.generation() > generation:
                continue
            raise
        # If this is interrupted the manifest may stand, so its files have to stay.
        try:
            has_won = snapshot.commit(generation + 1, manifest)
        except OSError:
            # On a disk, unlike a server, a write that has failed cannot still arrive.
            if snapshot.store.is_local and snapshot.generation() == generation:
                (snapshot.folder / prefix).remove()
            raise
        tidy(snapshot)
        if has_won:
            return manifest, True


def _manifest(snapshot: Snapshot, description: Manifest, files: Files) -> Manifest:
    return {
        "format_version": 2 if "circuits" in files else 1,
        "written_by": f"topospectra {__version__}",
        "written_at": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "dataset": snapshot.dataset,
        "date": snapshot.date,
        **description,
        "files": files,
    }


def _identity(manifest: Manifest) -> object:
    """The same bytes, read the same way, are the same snapshot wherever the files lay."""
    columns = manifest.get("reading", {}).get("columns")
    return _get_source_identity(manifest), manifest.get("graph"), columns


def _get_source_identity(manifest: Manifest) -> object:
    reading = manifest.get("reading", {})
    return (
        sorted(file["sha256"] for file in manifest["inputs"]),
        [file["sha256"] for file in manifest.get("node_data", [])],
        reading.get("options"),
        reading.get("overrides", {}).get("sha256"),
    )


def _compare_with_the_one_before(snapshot: Snapshot, new: Manifest, min_size: float) -> None:
    """A download that broke off at the end of a line is a valid graph, but a small one."""
    if not (earlier := snapshot.before()):
        return
    old = earlier.manifest()
    kind = "graph" if "graph" in new else "table"
    if kind not in old:
        raise UsageError(f"{earlier} is no {kind}: give this another --dataset")
    for name in sorted({"links", "nodes"} & new[kind].keys()):
        if new[kind][name] < min_size * old[kind][name]:
            raise HeldBackError(
                f"{snapshot} is held back: it has {new[kind][name]:,} {name}, and the snapshot of "
                f"{earlier.date} has {old[kind][name]:,}. If that is right, use --min-size 0"
            )


def _write_graph(graph: Graph, folder: Location, prefix: str) -> Files:
    files: Files = {"nodes": []}
    for name, blocks in (("edges", graph.blocks), ("circuits", graph.circuits)):
        if blocks:
            paths = [f"{prefix}/{name}/part-{index:05}.parquet" for index in range(len(blocks))]
            parts = list(zip(paths, blocks, strict=True))
            files[name] = list(graph.engine.map(partial(_write_edges, folder), parts))
    table = pa.table({"index": pa.arange(0, graph.node_count).cast(pa.int32()), "id": graph.ids})
    for name in graph.nodes.column_names if graph.nodes else ():
        table = table.append_column(ATTRIBUTE_PREFIX + name, graph.nodes[name])  # type: ignore[index]
    for part, start in enumerate(range(0, graph.node_count, LARGEST_BLOCK)):
        path = f"{prefix}/nodes/part-{part:05}.parquet"
        files["nodes"].append(_write_part(folder, path, table.slice(start, LARGEST_BLOCK)))
    if rejects := graph.origin.rejects:
        files["rejects"] = [_write_part(folder, f"{prefix}/rejects/part-00000.parquet", rejects)]
    return files


def _write_edges(folder: Location, part: tuple[str, Ref]) -> dict[str, Any]:
    path, block = part
    columns = {
        STORED_NAMES.get(name, name): pa.array(column, from_pandas=True)
        for name, column in block.get().items()
    }
    return _write_part(folder, path, pa.table(columns))


def _write_part(folder: Location, path: str, table: pa.Table) -> dict[str, Any]:
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, use_dictionary=False)
    data = buffer.getvalue()
    with (folder / path).replacement() as draft, draft.open("wb") as file:
        file.write(data)
    checksum = hashlib.sha256(data).hexdigest()
    return {"path": path, "rows": len(table), "bytes": len(data), "sha256": checksum}
