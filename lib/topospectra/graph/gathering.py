"""Bringing a whole graph into this process, for what cannot be done a block at a time."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from topospectra.engine import Arrays
from topospectra.formats.layout import ENDS, LABEL_ROLES
from topospectra.graph.circuits import transform_blocks
from topospectra.graph.graph import Graph
from topospectra.graph.merging import undirected
from topospectra.kernels.adjacency import Adjacency, from_links
from topospectra.kernels.jit import Floats, read_only

LINK_BYTES = 120


def gathered(graph: Graph, what: str, *names: str, link_bytes: int = LINK_BYTES) -> Arrays:
    """Return these arrays of all links, or every one. `what` is refused if they do not fit."""
    _require_room(graph, what, link_bytes)
    return graph.all_links(*names)


def _require_room(graph: Graph, what: str, link_bytes: int) -> None:
    or_else = ", or take a part of the graph with --core"
    graph.engine.require_memory(what, link_bytes * graph.link_count, or_else=or_else)


def has_room_to_gather(graph: Graph) -> bool:
    """For a shortcut, which should leave memory to spare."""
    return not graph.is_spread_out and LINK_BYTES * graph.link_count <= graph.engine.memory // 2


def adjacency(graph: Graph, what: str, link_bytes: int = LINK_BYTES) -> Adjacency:
    """Return each node's sorted neighbours, whatever the directions."""
    simple = undirected(graph)
    _require_room(simple, what, link_bytes)  # even if they are built: `what` needs its own room
    return graph.derived(
        "adjacency", lambda: from_links(graph.node_count, *simple.all_links("src", "dst").values())
    )


def arc_weights(graph: Graph, what: str) -> Floats:
    """Return the weights in the order of `adjacency`."""
    rows = adjacency(graph, what)
    if not graph.weighted:
        return read_only(np.ones(len(rows.heads)))
    links = gathered(undirected(graph), what)
    return rows.by_arc(np.concatenate([links["dst"], links["src"]]), np.tile(links["weight"], 2))


def weight_matrix(graph: Graph, what: str) -> sparse.csr_array:
    return as_matrix(adjacency(graph, what), arc_weights(graph, what).copy())


def as_matrix(rows: Adjacency, values: np.ndarray | None = None) -> sparse.csr_array:
    values = np.ones(len(rows.heads)) if values is None else values
    # SciPy's graph routines want 32-bit indices that they may write to.
    arrays = (values, rows.heads.copy(), rows.starts.astype(np.int32))
    return sparse.csr_array(arrays, (rows.size, rows.size))


def unweighted(graph: Graph) -> Graph:
    def strip() -> Graph:
        return replace(transform_blocks(graph, _drop_attributes), attributes=())

    return graph.derived("unweighted", strip) if graph.weighted else graph


def _drop_attributes(rows: Arrays) -> Arrays:
    return {name: rows[name] for name in (*ENDS, "multiplicity", *LABEL_ROLES) if name in rows}
