"""How far some roots are from other nodes: by hops, by length or along policy routes."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from topospectra.engine import Arrays
from topospectra.graph.rows import as_csr
from topospectra.kernels import distances
from topospectra.kernels.distances import ROOTS, UNREACHED
from topospectra.kernels.jit import Floats, Integers, read_only
from topospectra.routing.policy_graph import PolicyGraph
from topospectra.routing.policy_search import DRIVER_SEARCH_BYTES, PolicySearcher, index_columns
from topospectra.routing.request import SearchRules
from topospectra.routing.tally import Roots

# From up to 64 roots to a row for each of them. The next call may overwrite the rows.
Ruler = Callable[[Integers], np.ndarray]


def hop_ruler(starts: Integers, heads: Integers) -> Ruler:
    size, starts, heads = len(starts) - 1, _unsigned(starts), _unsigned(heads)
    wave, rows = distances.Wave.of(size), np.empty((ROOTS, size), np.int32)

    def measure(roots: Integers) -> Integers:
        distances.hop_distances(starts, heads, _unsigned(roots), wave, rows, None)
        return rows[: len(roots)]

    return measure


def pairs_by_hops(starts: Integers, heads: Integers, roots: Integers) -> Integers:
    """Count the nodes that up to 64 roots reach, by distance from 0."""
    wave, pairs = distances.Wave.of(len(starts) - 1), np.zeros(len(starts), np.int64)
    distances.hop_distances(
        _unsigned(starts), _unsigned(heads), _unsigned(roots), wave, None, pairs
    )
    return pairs[: pairs.argmin()]


def _unsigned(array: Integers) -> Integers:
    return read_only(np.asarray(array, np.uint32))


def costs_of(links: Arrays, size: int, *, directed: bool, is_reversed: bool) -> sparse.csr_array:
    """Return the arcs that a search follows, with their lengths if there are any."""
    tails, heads = (links[end] for end in (("dst", "src") if is_reversed else ("src", "dst")))
    if not directed:
        tails, heads = np.concatenate([heads, tails]), np.concatenate([tails, heads])
    if "length" not in links:
        return as_csr(size, tails, heads)
    lengths = links["length"]
    if not directed:
        lengths = np.concatenate([links["reverse_length"], lengths])
    return sparse.coo_array((lengths, (tails, heads)), (size, size)).tocsr()


def path_ruler(costs: sparse.csr_array) -> Ruler:
    if costs.dtype == bool:
        return hop_ruler(costs.indptr, costs.indices)
    return lambda roots: sparse.csgraph.dijkstra(costs, indices=roots)


def policy_keys(graph: PolicyGraph, rules: SearchRules, sources: Integers) -> Ruler:
    """Each key holds the hops and kind of a source's route to a root. `graph` has no twins."""
    columns = index_columns(graph.positions[sources], graph.node_count)
    # Ties change no route's hops or kind, and splitting them is the quicker search.
    rules, no_roots = rules._replace(ties="split"), Roots.from_nodes(np.zeros(0))
    searcher = PolicySearcher(graph.arrays, DRIVER_SEARCH_BYTES, no_roots, rules)

    def measure(roots: Integers) -> Integers:
        searches = searcher.search(Roots.from_nodes(graph.positions[roots]))
        return np.concatenate([searcher.get_route_keys(s, columns, len(sources)) for s in searches])

    return measure


def is_unreached(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows == (np.inf if rows.dtype == float else UNREACHED))


def as_floats(rows: np.ndarray) -> Floats:
    return np.where(is_unreached(rows), np.inf, rows)
