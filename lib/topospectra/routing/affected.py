"""Which pairs a change can affect, so that a what-if routes only those again.

If the ends of the changed links keep their routes from or to a root, every other node does too.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topospectra.graph.hierarchy import upward_arcs
from topospectra.graph.rows import as_csr, reached_from
from topospectra.kernels.brandes import TIE
from topospectra.kernels.distances import ROOTS
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.policy import KIND_BITS, KIND_MASK, NO_ROUTE
from topospectra.routing.changes import Changes
from topospectra.routing.policy_graph import PolicyGraph, build_policy_graph
from topospectra.routing.request import Request, Shape
from topospectra.routing.rulers import as_floats, costs_of, path_ruler, policy_keys

# A root of a block is searched from four times, on a network that is not reduced.
BLOCK_COST = 10


class Block(NamedTuple):
    """All pairs from some senders to some receivers."""

    senders: np.ndarray
    receivers: np.ndarray


class Affected(NamedTuple):
    """The loads change for these roots' pairs and for these blocks. No pair is in two."""

    roots: np.ndarray
    blocks: list[Block]
    moved: list[Block]  # they hold every pair whose distance changes
    rerouted: list[Block]  # they alone hold every pair whose routes change
    is_mirrored: bool = False  # whether the reverse of each of the roots' pairs changes likewise

    @classmethod
    def everything(cls, size: int) -> Affected:
        everyone = np.ones(size, bool)
        return cls(everyone, [], [Block(everyone, everyone)], [Block(everyone, everyone)])


def find_affected(request: Request, changes: Changes) -> Affected:
    node_count = changes.graphs[0].node_count
    if not 0 < len(changes.touched) <= ROOTS or not changes.graphs[1].link_count:
        return Affected.everything(node_count)
    if request.routing == "policy":
        return _under_policy(node_count, request, changes)
    return _on_shortest_paths(request, changes)


def _under_policy(size: int, request: Request, changes: Changes) -> Affected:
    touched, keys, roots = changes.touched, [], np.zeros(size, bool)
    marks = np.isin(np.arange(size), touched)
    for links, ends in zip(changes.links, (changes.removed, changes.added), strict=True):
        graph = build_policy_graph(links, marks, request.rules)
        keys.append(policy_keys(graph, request.rules, touched)(np.arange(size)))
        for link in ends:
            columns = keys[-1][:, np.searchsorted(touched, link)].T
            roots |= _is_next_hop(graph, link, columns) | _is_next_hop(
                graph, link[::-1], columns[::-1]
            )
    # A route that changes only its kind is exported to other neighbours.
    moved = np.asarray((keys[0] != keys[1]).any(axis=1))
    # A change is passed only downward, but for destinations that lie below it themselves.
    below = np.zeros(size, bool)
    for own, ends in zip(changes.links, (changes.removed, changes.added), strict=True):
        up = as_csr(size, *upward_arcs(own, siblings=True))
        is_above = (
            np.column_stack([up[ends[:, 1], ends[:, 0]], up[ends[:, 0], ends[:, 1]]])
            if len(ends)
            else ends > 0
        )
        lower = ends[~is_above | is_above[:, ::-1]]
        below |= (
            reached_from(up.T.tocsr(), np.isin(np.arange(size), lower)) if len(lower) else False
        )
    everyone = np.ones(size, bool)
    if 4 * below.sum() > size:
        return Affected(roots, [], [Block(everyone, moved)], [Block(everyone, roots)])
    return Affected(
        roots & below,
        [Block(below, roots & ~below)],
        [Block(everyone, moved & below), Block(below, moved & ~below)],
        [Block(everyone, roots & below), Block(below, roots & ~below)],
    )


def _is_next_hop(graph: PolicyGraph, link: Integers, keys: Integers) -> np.ndarray:
    """Mark the destinations toward which `link[0]` is a next hop of `link[1]`, by their `keys`."""
    arrays = graph.arrays
    state_count, entries = len(arrays["copies"]), np.ones(len(arrays["heads"]), bool)
    arcs = sparse.csr_array(
        (entries, arrays["heads"], arrays["starts"]), (state_count, state_count)
    )
    announcer, receiver = (
        np.flatnonzero(arrays["state_nodes"] == graph.positions[n]) for n in link
    )
    is_exported = np.zeros((NO_ROUTE + 1, NO_ROUTE + 1), bool)
    is_exported[:NO_ROUTE, :NO_ROUTE] = arcs[announcer][:, receiver].toarray()
    hops, kinds = keys >> KIND_BITS, keys & KIND_MASK
    return np.asarray((hops[0] + 1 == hops[1]) & is_exported[kinds[0], kinds[1]])


def _on_shortest_paths(request: Request, changes: Changes) -> Affected:
    shapes = [*map(Shape.of, changes.graphs)]
    everyone = np.ones(shapes[0].node_count, bool)
    roots, cover, distances = _find_tight_roots(changes, is_reversed=request.is_reversed)
    is_different = ~np.isclose(distances[0], distances[1], TIE, 0)
    if not shapes[0].directed:
        # Components account for the pairs that are connected in only one of the graphs.
        is_different &= np.isfinite(distances).all(axis=0)
    moved = np.asarray(is_different.any(axis=0))
    if not all(shape.has_symmetric_distances for shape in shapes):
        others, _, _ = _find_tight_roots(changes, is_reversed=not request.is_reversed)
        order = slice(None, None, -1 if request.is_reversed else 1)
        return Affected(
            roots, [], [Block(*(moved, others)[order])], [Block(*(roots, others)[order])]
        )
    # A path through a link has an end on each side of it, so the smaller sides cover them all.
    blocks = [Block(cover, everyone), Block(~cover, cover)]
    moved_blocks = [Block(senders & moved, receivers & moved) for senders, receivers in blocks]
    if request.routing == "shortest" and BLOCK_COST * cover.sum() < roots.sum():
        return Affected(~everyone, blocks, moved_blocks, blocks)
    is_one_link = len(changes.removed) + len(changes.added) == 1
    keeps_components = np.array_equal(np.isinf(distances[0]), np.isinf(distances[1]))
    if request.is_symmetric(shapes[0]) and is_one_link and keeps_components:
        return Affected(cover, [], moved_blocks, blocks, is_mirrored=True)
    return Affected(roots, [], moved_blocks, blocks)


def _find_tight_roots(
    changes: Changes, *, is_reversed: bool
) -> tuple[np.ndarray, np.ndarray, list[Floats]]:
    """Mark the roots with a shortest path over a changed link, and the smaller side of each link.

    Also return the distances between the roots and the touched nodes, before and after.
    """
    graph, touched = changes.graphs[0], changes.touched
    roots, cover = np.zeros((2, graph.node_count), bool)
    distances = []
    for links, ends in zip(changes.links, (changes.removed, changes.added), strict=True):
        # Against the search's direction, so that these are the distances from each root.
        costs = costs_of(
            links, graph.node_count, directed=graph.directed, is_reversed=not is_reversed
        )
        distances.append(as_floats(path_ruler(costs)(touched)))
        for link in ends:
            rows = distances[-1][np.searchsorted(touched, link)]
            lengths = costs[link[1], link[0]], costs[link[0], link[1]]
            sides = [
                _is_tight(rows[near], rows[1 - near], length)
                for near, length in enumerate(lengths)
                if length
            ]
            roots |= np.any(sides, axis=0)
            cover |= min(sides, key=np.sum)
    return roots, cover, distances


def _is_tight(near: Floats, far: Floats, length: float) -> np.ndarray:
    return np.asarray(np.isfinite(far) & (near + length <= far * (1 + 2 * TIE)))
