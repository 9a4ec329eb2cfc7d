"""From whatever names a graph, and the shared options, to a graph on an engine."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from topospectra import progress
from topospectra.engine import Engine, open_engine
from topospectra.errors import UsageError, require
from topospectra.files import Location
from topospectra.formats import values
from topospectra.formats.listing import find_sources
from topospectra.formats.node_data import NodeData, read_node_data
from topospectra.formats.objects import reader_for
from topospectra.formats.overrides import read_overrides
from topospectra.formats.settings import Settings
from topospectra.graph.attributes import with_attributes, with_node_data
from topospectra.graph.editing import with_overrides, with_roles
from topospectra.graph.graph import Graph
from topospectra.graph.reading import read_files, read_object
from topospectra.graph.views import apply_views
from topospectra.options import Measurements, Reading, Running, Sources, Views, as_list, pick
from topospectra.store import naming
from topospectra.store.loading import load_graph, load_node_data, nearest, registries_for
from topospectra.store.snapshot import Snapshot, series_in
lazy from topospectra.commands.frames import read_frame


def open_graph(
    source: Graph | Sources, options: Mapping[str, Any], engine: Engine | None = None
) -> Graph:
    """Start an engine only for files, or if the options ask for one. The graph then owns it.

    With `engine`, the graph is put on that one, which the caller closes.
    """
    if isinstance(source, Graph):
        source.engine.require_usable()
    callers_engine = engine or (source.engine if isinstance(source, Graph) else None)
    running, seconds = pick(options, Running), dict[str, float]()
    if _is_frame(source):
        running = {"engine": "spark"} | running
    with ExitStack() as on_failure:
        if not engine and (running or not isinstance(source, Graph)):
            with progress.stage("start", seconds):
                engine = on_failure.enter_context(closing(open_engine(**running)))
        if isinstance(source, Graph):
            graph = source.moved_to(engine) if engine not in (None, source.engine) else source
            graph = _with_reading_options(graph, options, "a graph that is already read")
            graph = _with_additions(graph, options, None)
        else:
            assert engine
            with progress.stage("read", seconds):
                graph = _read(engine, source, options)
        if views := pick(options, Views):
            with progress.stage("views", seconds):
                graph = apply_views(graph, **views)
        on_failure.pop_all()
    if seconds:
        graph = replace(graph, origin=replace(graph.origin, seconds=seconds))
    if graph.engine is callers_engine:
        return graph.borrow_handle()
    return graph if graph.owns_engine else replace(graph, owns_engine=True)


def borrow_graph(source: Graph | Sources, options: Mapping[str, Any], stack: ExitStack) -> Graph:
    """Open a graph for one command. `stack` closes it, unless the caller holds its engine."""
    return stack.enter_context(open_graph(source, options))


def paths_in(source: Any, accepted: str = "a path") -> list[Any]:
    paths = as_list(source)
    require(paths, "name at least one file")
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise UsageError(f"give the graph as {accepted}, not as a {type(path).__name__}")
    return paths


def reading_settings(engine: Engine, options: Mapping[str, Any]) -> Settings:
    chosen = pick(options, Reading) | pick(options, Measurements)
    if servers := as_list(chosen.pop("route_servers", [])):
        words = [word for item in servers for word in str(item).split(",")]
        numbers = values.typed_integers(words).to_pylist()
        if None in numbers:
            listed = read_files(engine, servers, Settings()).origin.reading
            require("route_servers" in listed, f"--route-servers: {servers[0]} lists none")
            numbers = listed["route_servers"]
        chosen["route_servers"] = sorted(numbers)
    return Settings(**chosen)


def _is_frame(source: object) -> bool:
    return type(source).__module__.startswith(("pyspark.", "graphframes."))


def _read(engine: Engine, source: Sources, options: Mapping[str, Any]) -> Graph:
    if _is_frame(source):
        return _with_additions(read_frame(engine, source, pick(options, Reading)), options, None)
    if found := reader_for(source):
        settings = reading_settings(engine, options)
        graph = read_object(engine, found[0], lambda reader: found[1](reader, source), settings)
        return _with_additions(graph, options, None)
    paths = paths_in(source, "a path, a table, a sparse matrix or a NetworkX graph")
    if len(paths) > 1 or not (snapshot := Snapshot.named(paths[0])):
        graph = read_files(engine, paths, reading_settings(engine, options))
        return _with_additions(graph, options, naming.date_in(paths))
    graph = _with_reading_options(load_graph(engine, snapshot), options, "a stored snapshot")
    if graph.has_as_numbers:
        # What was stored with the snapshot is more particular than a registry's tables.
        own, graph = graph.nodes, replace(graph, nodes=None)
        for table in registries_for(snapshot):
            graph = with_node_data(graph, load_node_data(table))
        graph = with_attributes(graph, own.add_column(0, "node", graph.ids)) if own else graph
    return _with_additions(graph, options, snapshot.date)


def _with_reading_options(graph: Graph, options: Mapping[str, Any], subject: str) -> Graph:
    """Of the reading options, only the choice of a length or capacity can still be made."""
    given = {k: v for k, v in (pick(options, Reading) | pick(options, Measurements)).items() if v}
    chosen: dict[str, str] = {
        role: given.pop(role) for role in ("length", "capacity") if role in given
    }
    for name in given:
        raise UsageError(f"--{name.replace('_', '-')} applies to files, not to {subject}")
    return with_roles(graph, chosen) if chosen else graph


def _with_additions(graph: Graph, options: Mapping[str, Any], date: str | None) -> Graph:
    if not options.keys() & {"overrides", "node_data"}:
        return graph
    with graph.engine.driver.scratch() as scratch:
        for source in find_sources(as_list(options.get("overrides", [])), scratch):
            graph = with_overrides(graph, read_overrides(source), source.fingerprint())
        for name in as_list(options.get("node_data", [])):
            for data in _node_data(name, date or naming.today(), scratch):
                graph = with_node_data(graph, data)
    return graph


def _node_data(name: Any, date: str, scratch: Location) -> Sequence[NodeData]:
    series = list(series_in(Location.of(name)))
    if stored := nearest(series, date) if series else Snapshot.named(name):
        return [load_node_data(stored)]
    return [read_node_data(source) for source in find_sources([name], scratch)]
