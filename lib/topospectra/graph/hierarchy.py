"""What provider links make of an AS graph: cones, cycles and levels.

The levels follow Subramanian, Agarwal, Rexford and Katz (2002), except that the dense core is
sought only among transit-free ASes. Density alone selects an exchange's route-server mesh.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topospectra.engine import Arrays
from topospectra.errors import require
from topospectra.formats.layout import CUSTOMER, PROVIDER, SIBLING
from topospectra.graph.arcs import up_and_across
from topospectra.graph.gathering import gathered
from topospectra.graph.graph import Graph
from topospectra.graph.rows import as_csr, peeling_rounds
from topospectra.kernels import cones
from topospectra.kernels.jit import Floats, Integers

LEVEL_NAMES = {
    1: "dense core",
    2: "transit core",
    3: "outer core",
    4: "regional ISPs",
    5: "customers",
}


def gathered_links(graph: Graph, what: str) -> Arrays:
    """Bring an AS graph's links to this process. None comes near the size where that is a limit."""
    require(graph.has_relationships, f"{what} needs AS relationships, and this graph has none")
    links = gathered(graph, what)
    return {name: links[name] for name in ("src", "dst", "relationship")}


def upward_arcs(links: Arrays, *, siblings: bool = False) -> tuple[Integers, Integers]:
    """Return the arcs from customer to provider, and perhaps both ways between siblings."""
    src, dst, kinds = links["src"], links["dst"], links["relationship"]
    both = (kinds == SIBLING) & siblings
    back, along = (kinds == PROVIDER) | both, (kinds == CUSTOMER) | both
    return np.concatenate([dst[back], src[along]]), np.concatenate([src[back], dst[along]])


def cone_sizes(graph: Graph, links: Arrays) -> Integers:
    size = graph.node_count
    up = as_csr(size, *upward_arcs(links))
    starts, heads = up.indptr.astype(int), up.indices.astype(int)

    def climb(nodes: Integers) -> Floats:
        sums, seen_by, queue = np.zeros(size), np.full(size, -1), np.empty(size + 1, int)
        cones.add_to_ancestors(starts, heads, nodes, np.ones(len(nodes)), seen_by, queue, sums)
        return sums

    threads = graph.engine.driver
    shares = np.array_split(np.arange(size), threads.slots)
    return np.asarray(sum(threads.map(climb, shares)), int)


def provider_cycles(graph: Graph, links: Arrays) -> list[str]:
    """Return a sentence that names a cycle of providers, if there is one."""
    up = as_csr(graph.node_count, *upward_arcs(links))
    _, labels = sparse.csgraph.connected_components(up, connection="strong")
    sizes = np.bincount(labels)
    if sizes.max() == 1:
        return []
    node, path = int(np.argmax(sizes[labels] > 1)), dict[int, None]()
    while node not in path:
        path[node] = None
        providers = up.indices[up.indptr[node] : up.indptr[node + 1]]
        node = int(providers[labels[providers] == labels[node]][0])
    cycle = [*list(path)[list(path).index(node) :], node]
    names = " > ".join(map(str, graph.ids.take(cycle[::-1]).to_pylist()))
    count = int(np.sum(sizes[labels] > 1))
    return [f"{count:,} ASes lie on cycles of providers, such as {names}."]


def levels(graph: Graph, what: str) -> Integers:
    return graph.derived("levels", lambda: _levels(graph.node_count, gathered_links(graph, what)))


def _levels(size: int, links: Arrays) -> Integers:
    # Each arc here is one from a provider or peer, turned round.
    tails, heads, _ = up_and_across(links)
    into = as_csr(size, tails, heads)
    rounds = peeling_rounds(into)
    result = np.where(rounds == 0, 5, np.where(rounds > 0, 4, 3))
    core = np.flatnonzero(rounds < 0)
    if not len(core):
        return result

    customers, providers = upward_arcs(links)
    # Every provider of a core AS is in the core, so the core has a transit-free AS.
    candidates = core[_find_transit_free(size, customers, providers)[core]]
    customer_counts = np.bincount(providers, minlength=size)
    ordering = _order_greedily(into[candidates][:, candidates], customer_counts[candidates])
    dense_core = candidates[ordering.nodes[: ordering.dense_count]]

    out_degrees = np.bincount(heads, minlength=size)
    prefix = np.searchsorted(core, dense_core).tolist()
    ordering = _order_greedily(into[core][:, core], out_degrees[core], prefix)
    is_closed = 2 * ordering.entering_counts < np.arange(1, len(core) + 1)
    transit_count = len(prefix) + int(is_closed[len(prefix) - 1 :].argmax())
    result[core[ordering.nodes[:transit_count]]] = 2
    result[dense_core] = 1
    return result


def _find_transit_free(size: int, customers: Integers, providers: Integers) -> np.ndarray:
    """Mark the ASes without a provider. A cycle of providers counts as one AS."""
    arcs = as_csr(size, customers, providers)
    _, labels = sparse.csgraph.connected_components(arcs, connection="strong")
    is_external = labels[customers] != labels[providers]
    return ~np.isin(labels, labels[customers[is_external]])


class _Ordering(NamedTuple):
    nodes: Integers
    entering_counts: Integers  # for each prefix of `nodes`, the arcs into it from outside
    dense_count: int  # the longest prefix whose members each have arcs to and from half of it


def _order_greedily(
    into: sparse.csr_array, priorities: Integers, prefix: Sequence[int] = ()
) -> _Ordering:
    """After `prefix`, repeatedly append the node with the most links to the nodes before it.

    Ties go to the highest of `priorities`, then to the lowest index.
    """
    size, out = into.shape[0], into.T.tocsr()
    linked = (into + out).tocsr()
    most_inside = np.minimum(np.diff(into.indptr), np.diff(out.indptr))
    scores, step = priorities.astype(np.int64), int(priorities.max()) + 1
    order, entering = np.zeros(size, int), np.zeros(size, int)
    ins, outs = np.zeros((2, size), int)
    dense, densest = 1, size

    def row(matrix: sparse.csr_array, node: int) -> Integers:
        return matrix.indices[matrix.indptr[node] : matrix.indptr[node + 1]]

    for count in range(1, size + 1):
        node = prefix[count - 1] if count <= len(prefix) else int(scores.argmax())
        order[count - 1] = node
        scores[row(linked, node)] += step
        scores[node] = np.iinfo(np.int64).min
        entering[count - 1] = entering[count - 2] + len(row(into, node)) - ins[node] - outs[node]
        ins[row(out, node)] += 1
        outs[row(into, node)] += 1
        densest = min(densest, 2 * most_inside[node])
        if count <= densest and 2 * np.minimum(ins, outs)[order[:count]].min() >= count:
            dense = count
    return _Ordering(order, entering, dense)
