"""Subgraphs, chosen by the view options."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from topospectra.engine import Arrays
from topospectra.engine.exchange import take_rows
from topospectra.errors import DataError, require
from topospectra.files import Location
from topospectra.formats.node_list import read_node_list
from topospectra.graph import hierarchy
from topospectra.graph.arcs import count_nodes
from topospectra.graph.attributes import matching
from topospectra.graph.circuits import transform_blocks
from topospectra.graph.components import components, in_largest
from topospectra.graph.gathering import has_room_to_gather
from topospectra.graph.graph import Graph
from topospectra.graph.library import from_library
from topospectra.graph.merging import undirected
from topospectra.kernels.jit import Integers
from topospectra.options import PathLike


def apply_views(
    graph: Graph,
    *,
    keep: PathLike | None = None,
    where: str | Sequence[str] = (),
    levels: str | int | None = None,
    core: int | None = None,
    largest_component: bool = False,
) -> Graph:
    if keep is not None:
        with graph.engine.scratch() as downloads:
            found = graph.find(read_node_list(keep, downloads, graph.has_node))
        kept = np.zeros(graph.node_count, bool)
        kept[found[found >= 0]] = True
        view = {"file": str(Location.of(keep)), "ids_not_found": int(np.sum(found < 0))}
        graph = subgraph(graph, kept, "keep", view)
    if conditions := [where] if isinstance(where, str) else list(where):
        kept = np.all([matching(graph, condition) for condition in conditions], axis=0)
        graph = subgraph(graph, kept, "where", conditions)
    if levels is not None:
        kept = np.isin(hierarchy.levels(graph, "--levels"), _level_numbers(str(levels)))
        graph = subgraph(graph, kept, "levels", levels)
    if core is not None:
        require(core >= 0, f"--core must be at least 0, got {core}")
        graph = subgraph(graph, in_core(undirected(graph), core), "core", core)
    if largest_component:
        graph = subgraph(graph, in_largest(components(graph)), "largest_component", True)
    return graph


def _level_numbers(text: str) -> list[int]:
    is_valid = re.fullmatch(r"[1-5](-[1-5])?(,[1-5](-[1-5])?)*", text := text.replace(" ", ""))
    require(is_valid, f"--levels {text}: give levels from 1 to 5, such as 1-4 or 1,2")
    return [level for run in text.split(",") for level in range(int(run[0]), int(run[-1]) + 1)]


def in_core(graph: Graph, degree: int) -> np.ndarray:
    if has_room_to_gather(graph):
        return np.asarray(from_library(graph, "cores", 0) >= degree)
    kept = np.ones(graph.node_count, bool)
    while True:
        still_kept = count_nodes(graph, partial(_ends_within, kept)).sum(axis=0) >= degree
        if np.array_equal(still_kept, kept):
            return kept
        kept = still_kept


def _ends_within(kept: np.ndarray, links: Arrays) -> Sequence[Integers]:
    within = kept[links["src"]] & kept[links["dst"]]
    return links["src"][within], links["dst"][within]


def subgraph(graph: Graph, kept: np.ndarray, name: str, setting: object) -> Graph:
    filtered = transform_blocks(graph, partial(_filter_rows, kept))
    if not filtered.blocks:
        raise DataError(f"the graph is empty: no link is left after --{name.replace('_', '-')}")
    return replace(
        filtered,
        ids=graph.ids.filter(kept),
        nodes=graph.nodes.filter(kept) if graph.nodes else None,
        origin=replace(graph.origin, views=graph.origin.views | {name: setting}),
    )


def _filter_rows(node_mask: np.ndarray, rows: Arrays) -> Arrays:
    rows = take_rows(rows, node_mask[rows["src"]] & node_mask[rows["dst"]])
    numbers = np.cumsum(node_mask, dtype=np.int32) - 1
    return rows | {end: numbers.take(rows[end]) for end in ("src", "dst")}
