"""Shrinking a graph before routing, without changing any link's stress.

Trees that hang off an undirected graph fold into the node that they hang from: a tree link's
stress is a product of two sizes. Then *twins*, nodes with the same neighbours and the same folded
size, merge into one. An AS graph loses half of its nodes.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate
from topospectra.graph.matrix import Order
from topospectra.graph.rows import find_twins
from topospectra.kernels.brandes import Network
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.traversal import fold_trees
from topospectra.routing.demand import Demand
from topospectra.routing.network import WAYS, Routable, search_work, split_by_block
from topospectra.routing.tally import Totals


def reduced_network(
    depot: Depot, blocks: Sequence[Ref], component_sizes: Integers, pinned: Integers | None
) -> Routable:
    """For one unit between all pairs. `component_sizes` gives the size of each node's component.

    Two graphs that differ only in links among `pinned` nodes are reduced alike.
    """
    bundles = [block.get() for block in blocks]
    links = concatenate(bundles)
    node_count, src, dst = len(component_sizes), links["src"], links["dst"]
    pinned = np.zeros(0, int) if pinned is None else pinned
    parents, sizes = _fold(_symmetric_csr(node_count, src, dst), pinned)
    below = np.where(parents[src] == dst, sizes[src], np.where(parents[dst] == src, sizes[dst], 0))
    known_stress = 2.0 * below * (component_sizes[src] - below)

    routed, kinds = np.flatnonzero(below == 0), sizes.copy()
    kinds[pinned] = -1 - pinned
    arrays, positions, by_link, spread = _merge_twins(links, routed, kinds, sizes)
    among_twins = 2.0 * sizes * sizes * spread
    known_stress[routed] = among_twins[src[routed]] + among_twins[dst[routed]]
    known = dict.fromkeys((f"{way}_known" for way in WAYS), known_stress / 2)
    link_maps = split_by_block(depot, by_link | known, bundles)
    return Routable(
        arrays, len(arrays["copies"]), positions[_roots(parents)], link_maps, search_work(arrays)
    )


def merged_network(
    depot: Depot, blocks: Sequence[Ref], demand: Demand, is_reversed: bool
) -> Routable:
    """For a demand from the roots. No tree folds, and twins merge if it treats them alike."""
    bundles = [block.get() for block in blocks]
    links, size = concatenate(bundles), len(demand.groups)
    src, dst = links["src"], links["dst"]
    kinds = demand.groups.astype(np.int64)
    for side in (demand.sends, demand.receives):
        kinds = _numbered(kinds * size + _numbered(side))
    arrays, positions, by_link, spread = _merge_twins(
        links, np.arange(len(src)), kinds, np.ones(size)
    )
    if is_reversed:
        by_link["forward"], by_link["backward"] = by_link["backward"], by_link["forward"]
    for_each_twin = demand.sends * demand.receives * demand.within_groups()
    on_each_link = for_each_twin * spread
    known = on_each_link[src] + on_each_link[dst]
    link_maps = split_by_block(depot, by_link | {f"{way}_known": known for way in WAYS}, bundles)

    totals, twins = Totals.zeros(), np.where(positions < 0, 0, arrays["copies"][positions] - 1)
    totals.by_kind[0, :2] = twins @ (for_each_twin > 0), twins @ for_each_twin
    transit = np.bincount(dst, on_each_link[src], size) + np.bincount(src, on_each_link[dst], size)
    return Routable(
        arrays, len(arrays["copies"]), positions, link_maps, search_work(arrays), (totals, transit)
    )


def _numbered(values: np.ndarray) -> Integers:
    return np.unique(values, return_inverse=True)[1]


def _merge_twins(
    links: Arrays, routed: Integers, kinds: Integers, sizes: Integers | Floats
) -> tuple[Arrays, Integers, Arrays, Floats]:
    """Return the network of the `routed` links, each node's place in it, and the links' arcs.

    Twins reach one another in two hops, evenly through all their neighbours. The last array has,
    by node, the share of one twin's traffic that all the others put on each of its links.
    """
    node_count, src, dst = len(kinds), links["src"][routed], links["dst"][routed]
    core = _symmetric_csr(node_count, src, dst)
    degrees = np.diff(core.indptr)
    leaders = np.arange(node_count) if "length" in links else find_twins(core, kinds)
    copies = np.bincount(leaders, minlength=node_count).astype(float)
    spread = (copies[leaders] - 1) / np.maximum(degrees, 1)

    leading = np.flatnonzero((leaders[src] == src) & (leaders[dst] == dst))
    order = Order.by_falling(degrees, (degrees > 0) & (copies > 0))
    positions = order.positions[leaders]
    tails, heads = positions[src], positions[dst]
    csr = _symmetric_csr(len(order.nodes), tails[leading], heads[leading])
    copies = copies[order.nodes]
    starts, arc_heads = csr.indptr.astype(np.uint32), csr.indices.astype(np.uint32)
    arrays = Network(starts, arc_heads, copies, copies * sizes[order.nodes])._asdict()
    if "length" in links:
        arrays["lengths"] = np.tile(links["length"][routed], 2)[csr.data]

    forward, backward = np.zeros((2, len(links["src"])), np.uint32)
    forward[routed], backward[routed] = _find_arcs(csr, leading, tails, heads)
    share = np.zeros(len(forward))
    share[routed] = 1 / (copies[tails] * copies[heads])
    by_link = {"forward": forward, "backward": backward} | {f"{way}_share": share for way in WAYS}
    return arrays, positions, by_link, spread


def _symmetric_csr(node_count: int, src: Integers, dst: Integers) -> sparse.csr_array:
    """Return sorted rows. Each entry is its link's position, plus len(src) if it runs backward."""
    # In this order, sorted links give rows that need no sorting.
    arcs = (np.concatenate([dst, src]), np.concatenate([src, dst]))
    entries = np.roll(np.arange(2 * len(src)), len(src))
    return sparse.coo_array((entries, arcs), (node_count, node_count)).tocsr()


def _fold(csr: sparse.csr_array, pinned: Integers) -> tuple[Integers, Integers]:
    """Return each node's parent, itself if it stays, and the nodes folded into it and itself."""
    degrees = np.diff(csr.indptr)
    degrees[pinned] += 2
    parents, sizes = np.arange(len(degrees)), np.ones(len(degrees), np.int64)
    fold_trees(csr.indptr, csr.indices, degrees, parents, sizes)
    return parents, sizes


def _roots(parents: Integers) -> Integers:
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents


def _find_arcs(
    csr: sparse.csr_array, leading: Integers, tails: Integers, heads: Integers
) -> list[Integers]:
    """Find both arcs of each link. Those of `leading` built `csr`; the rest need a search."""
    by_input = np.empty_like(csr.data)
    by_input[csr.data] = np.arange(len(by_input))
    size = csr.shape[0]
    keys = np.repeat(np.arange(size), np.diff(csr.indptr)) * size + csr.indices
    others = np.ones(len(tails), bool)
    others[leading] = False
    found: list[Integers] = []
    for known, start, end in zip(
        np.split(by_input, 2), (tails, heads), (heads, tails), strict=True
    ):
        arcs = np.empty(len(tails), np.int64)
        arcs[leading] = known
        arcs[others] = np.searchsorted(keys, start[others].astype(np.int64) * size + end[others])
        found.append(arcs)
    return found
