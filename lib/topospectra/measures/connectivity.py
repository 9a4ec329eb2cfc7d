"""Components of each kind, and what holds them together. Only the strong ones heed directions."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from topospectra.errors import require
from topospectra.graph.components import by_falling_size, components, in_largest
from topospectra.graph.gathering import adjacency, as_matrix, gathered
from topospectra.graph.graph import Graph
from topospectra.graph.library import from_library
from topospectra.graph.rows import as_csr, reached_from
from topospectra.kernels import blocks, cuts
from topospectra.kernels.adjacency import Adjacency
from topospectra.kernels.jit import Integers
from topospectra.measures.measured import Measured, Request, link_list

BOW_TIE = ("core", "in", "out", "tubes", "tendrils", "disconnected")


def weak_components(graph: Graph, _: Request) -> Measured:
    return _groups("component", components(graph))


def strong_components(graph: Graph, request: Request) -> Measured:
    return _groups("strong_component", _strong_labels(graph, request))


def _strong_labels(graph: Graph, request: Request) -> Integers:
    if not graph.directed:
        return components(graph)
    return from_library(graph, "strong_components", request.seed)


def _groups(name: str, labels: Integers) -> Measured:
    groups = by_falling_size(labels)
    values = {f"{name}s": groups.max() + 1, f"largest_{name}": np.sum(groups == 0)}
    return Measured(values, {name: groups})


def bow_tie(graph: Graph, request: Request) -> Measured:
    """Broder and others (2000). Tendrils are all else in the core's weak component."""
    core, weak = by_falling_size(_strong_labels(graph, request)) == 0, components(graph)
    into = out_of = tubes = core
    if graph.directed:
        links = gathered(graph, "the bow-tie")
        forward = as_csr(graph.node_count, links["src"], links["dst"])
        backward = forward.T.tocsr()
        into, out_of = reached_from(backward, core), reached_from(forward, core)
        tubes = reached_from(forward, into) & reached_from(backward, out_of)
    tests = [core, into, out_of, tubes, weak == weak[core.argmax()]]
    parts = np.select(tests, range(len(tests)), len(tests))
    sizes = np.bincount(parts, minlength=len(BOW_TIE))
    values = {f"bow_tie_{name}": size for name, size in zip(BOW_TIE, sizes, strict=True)}
    return Measured(values, {"bow_tie": pa.array(BOW_TIE).take(parts)})


def biconnected(graph: Graph, _: Request) -> Measured:
    """A bridge is a component of two nodes, and a cut node lies in several."""
    size = graph.node_count
    search = blocks.Search(*np.zeros((6, size), np.int64))
    blocks.label_blocks(adjacency(graph, "biconnected components"), search)
    is_child = search.parents != np.arange(size)
    # A component holds the children that it labels, and the parent of the topmost.
    sizes = np.bincount(search.blocks[is_child], minlength=size) + 1
    tops, lone = np.flatnonzero(sizes > 1), np.flatnonzero(sizes == 2)
    is_cut = np.bincount(search.parents[tops], minlength=size) + is_child > 1
    bridges = np.sort(np.column_stack([lone, search.parents[lone]]))
    values = {
        "biconnected_components": len(tops),
        "largest_biconnected_component": sizes.max(),
        "bridges": len(bridges),
        "cut_nodes": is_cut.sum(),
    }
    return Measured(values, {"cut_node": is_cut}, {"bridges": link_list(graph, *bridges.T)})


def min_cut(graph: Graph, request: Request) -> Measured:
    """The fewest links whose loss splits the largest component, or parts two given nodes."""
    rows = adjacency(graph, "the minimum cut")
    tails, is_apart = rows.tails, np.zeros(rows.size, bool)
    if request.between:
        ends = graph.require_nodes(request.between, "--between").astype(np.int64)
        require(ends[0] != ends[1], "--between needs two different nodes")
        is_apart[_smaller_cut(rows, ends, 0, len(tails))] = True
    else:
        inside = np.flatnonzero(in_largest(components(graph)))
        weakest = inside[rows.degrees[inside].argmin()]
        side = np.zeros(0, int)
        if (degree := int(rows.degrees[weakest])) > 1:
            # A cut below the least degree has a node of any dominating set on each side.
            order = sparse.csgraph.breadth_first_order(as_matrix(rows), weakest, True, False)
            order = order.astype(np.int64)
            order = order[: cuts.dominate(rows, order, np.zeros(rows.size, bool))]
            side = _smaller_cut(rows, order, 1, degree)
        is_apart[side if len(side) else weakest] = True
    crosses = (is_apart[tails] != is_apart[rows.heads]) & (tails < rows.heads)
    table = link_list(graph, tails[crosses], rows.heads[crosses])
    return Measured({"min_cut": len(table)}, tables={"min_cut": table})


def _smaller_cut(rows: Adjacency, order: Integers, floor: int, limit: int) -> Integers:
    """Return one side of the least cut among these nodes, or nothing if it is not below `limit`."""
    # Rows are sorted, so listing the arcs by their heads lists each one's reverse.
    reverse, side = rows.by_arc(rows.heads, np.arange(len(rows.heads))), np.empty(rows.size, int)
    flow = cuts.Flow(reverse, np.ones(len(reverse), np.int8), *np.zeros((4, rows.size), np.int64))
    return side[: cuts.smallest_cut(rows, flow, order, floor, limit, side)]
