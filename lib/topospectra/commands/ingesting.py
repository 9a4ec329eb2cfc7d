"""Putting one input, a graph or a table of nodes, into the store."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace as changed
from typing import Any

from topospectra import progress
from topospectra.commands.opening import borrow_graph, paths_in
from topospectra.commands.running import record, start_result
from topospectra.engine import Ref, open_engine
from topospectra.errors import require
from topospectra.files import Location
from topospectra.formats.layout import LABEL_ROLES
from topospectra.formats.listing import find_sources
from topospectra.formats.node_data import NodeData, read_node_data
from topospectra.formats.recognition import NODE_FORMATS, recognise
from topospectra.formats.source import Source
from topospectra.graph.capacity_units import UNIT_KEYS
from topospectra.graph.graph import Graph
from topospectra.options import Date, as_list
from topospectra.results.result import Result
from topospectra.store import naming
from topospectra.store.snapshot import Snapshot
from topospectra.store.writing import store_graph, store_node_data


def store_input(
    source: Any,
    store: Location,
    dataset: str | None,
    date: Date | None,
    options: Mapping[str, Any],
    *,
    replace: bool,
    min_size: float,
    url: str | None = None,
) -> Result:
    """`url` says where a file that is already downloaded came from."""
    require(0 <= min_size <= 1, f"--min-size must lie between 0 and 1, got {min_size}")
    require(not store.is_web, "--store must be a folder or a bucket")
    family = "-ipv6" if options.get("ip_version") == 6 else ""
    dataset = naming.checked_dataset(dataset or naming.dataset_in(source) + family)
    date = naming.iso_date(date) if date else naming.date_in(source)
    path = {"path": url} if url else {}
    with ExitStack() as stack:
        if data := _as_node_data(source, options):
            snapshot = Snapshot(
                store, dataset, naming.iso_date(date or data.origin.get("date") or naming.today())
            )
            result = Result({}, record("ingest", options), [f"Data on {len(data.table):,} nodes."])
            data = data._replace(origin=data.origin | path)
            manifest, is_new = store_node_data(data, snapshot, replace=replace, min_size=min_size)
        else:
            snapshot = Snapshot(store, dataset, date or naming.today())
            graph = borrow_graph(source, options, stack)
            inputs = [_with_checksum(file, graph) | path for file in graph.origin.inputs]
            graph = changed(graph, origin=changed(graph.origin, inputs=inputs))
            result = start_result("ingest", graph, options)
            with progress.stage("store", result.run["seconds"]):
                manifest, is_new = store_graph(graph, snapshot, replace=replace, min_size=min_size)
    result.summary.append(
        f"Stored as {snapshot}" if is_new else f"{snapshot} already holds this data"
    )
    result.run.update(snapshot=str(snapshot), changed=is_new, manifest=manifest)
    return result


def _with_checksum(origin: dict[str, Any], graph: Graph) -> dict[str, Any]:
    """A table or graph in memory has no file, so it is known again by what was read from it."""
    if "sha256" in origin:
        return origin
    nodes = graph.nodes.to_pydict() if graph.nodes else None
    content = repr((graph.fingerprint(), graph.ids.to_pylist(), nodes))
    # The fingerprint covers only numbers.
    if graph.circuits:
        content += "".join(graph.engine.map(_hash_labels, graph.circuits))
    if "capacity_unit" in graph.origin.reading:
        content += repr([graph.origin.reading.get(key) for key in UNIT_KEYS])
    return origin | {"sha256": hashlib.sha256(content.encode()).hexdigest()}


def _hash_labels(block: Ref) -> str:
    circuits = block.get()
    labels = {name: circuits[name].to_pylist() for name in LABEL_ROLES if name in circuits}
    return hashlib.sha256(repr(labels).encode()).hexdigest()


def _as_node_data(source: Any, options: Mapping[str, Any]) -> NodeData | None:
    first = (as_list(source) or [None])[0]
    if not isinstance(first, str | os.PathLike):
        return None
    file, name = Location.of(first), options.get("input_format")
    if not name and file.is_web:
        name = "nodes" if "as-org2info" in file.name or file.name.startswith("delegated-") else None
    elif not name and file.is_file():
        name = recognise(Source(file, file.system.size(file.path), str(file)))
    if name not in NODE_FORMATS:
        return None
    with closing(open_engine(engine="local")) as engine, engine.scratch() as scratch:
        files = find_sources(paths_in(source), scratch)
        require(len(files) == 1, "ingest one table of nodes at a time")
        return read_node_data(files[0])
