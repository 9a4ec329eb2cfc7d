"""Girvan and Newman (2002). Paths are by hops, and the link that is removed has the highest
betweenness divided by its weight (Newman, 2004).
"""

import numpy as np
import pyarrow as pa

from topospectra import progress
from topospectra.communities.dendrogram import cut
from topospectra.communities.task import Found, Task, require_affordable, whole_components
from topospectra.graph.components import components
from topospectra.graph.gathering import adjacency, gathered
from topospectra.graph.graph import Graph
from topospectra.kernels.brandes import Network
from topospectra.kernels.divisive import Links, Room, remove_links, route_component
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.lanes import as_rows
from topospectra.routing.searcher import LARGEST_COUNT, MODES, Mode, new_search

# Nodes times links squared: several minutes.
MOST_WORK = 2e12
WORK_BETWEEN_LOOKS = 10**9


def girvan_newman(task: Task) -> Found:
    graph = task.graph
    labels = components(graph)
    sizes = np.bincount(labels)
    links = np.bincount(labels, adjacency(graph, "girvan-newman").degrees) / 2
    work = float(sizes @ links**2) + graph.link_count**2
    require_affordable("girvan-newman", "nodes x links x links", work, MOST_WORK)
    removals = graph.derived(
        "girvan-newman",
        lambda: _remove(graph, labels, MODES[0]) or _remove(graph, labels, MODES[-1]),
    )
    assert removals
    ends, stresses, splits = removals
    groups, modularities = cut(graph, ends[splits > 0][::-1], task.k)
    count = np.count_nonzero(sizes) + np.cumsum(splits)
    table = {
        "src": graph.ids.take(ends[:, 0]),
        "dst": graph.ids.take(ends[:, 1]),
        "betweenness": stresses / 2,
        "clusters": count,
        "modularity": modularities[graph.node_count - count],
    }
    found = whole_components(task) or Found(groups)
    return found._replace(tables={"dendrogram": pa.table(table)})


def _remove(graph: Graph, labels: Integers, mode: Mode) -> tuple[Integers, Floats, Integers] | None:
    """Return the links in the order of removal, or nothing if the counts of paths overflow."""
    rows, own = adjacency(graph, "girvan-newman"), gathered(graph, "girvan-newman")
    src, dst, count = own["src"].astype(np.int64), own["dst"].astype(np.int64), graph.link_count
    by_arc = rows.by_arc(np.concatenate([dst, src]), np.tile(np.arange(count), 2))
    weights = np.array(own["weight"]) if graph.weighted else np.ones(count)
    links = Links(rows, by_arc, src, dst, weights, np.zeros(count))
    room = _room(rows.size, 2 * count, mode)
    paths = max(route_component(links, room, int(n), int(n))[0] for n in np.unique(labels[src]))
    removed, stresses, splits = (
        np.zeros(count, np.int64),
        np.zeros(count),
        np.zeros(count, np.int64),
    )
    stride = max(WORK_BETWEEN_LOOKS // (rows.size * count), 1)
    for first in range(0, count, stride):
        part = slice(first, first + stride)
        paths = max(paths, remove_links(links, room, removed[part], stresses[part], splits[part]))
        if not (paths < LARGEST_COUNT or mode.logarithmic):
            return None
        progress.advance(1 - max(1 - part.stop / count, 0) ** 2)
    return np.column_stack([src[removed], dst[removed]]), stresses, splits


def _room(nodes: int, arcs: int, mode: Mode) -> Room:
    ones, more = np.ones(nodes), mode.width + 2
    weights = np.full((2, mode.width), 0.0 if mode.logarithmic else 1.0)
    return Room(
        np.zeros(nodes, np.int64),
        np.full(nodes, -1),
        Network(np.zeros(nodes + 1, np.uint32), np.zeros(arcs, np.uint32), ones, ones),
        np.zeros(arcs, np.int64),
        np.zeros(arcs),
        new_search(mode, nodes, more * nodes + 32, more * arcs + 32),
        np.arange(nodes, dtype=np.uint32),
        as_rows(weights, logarithmic=mode.logarithmic),
        mode.width,
    )
