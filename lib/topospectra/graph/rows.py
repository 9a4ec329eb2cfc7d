"""Questions about arcs that are held as the rows of a SciPy matrix."""

import numpy as np
from scipy import sparse

from topospectra.kernels import cones
from topospectra.kernels.jit import Integers


def as_csr(size: int, tails: Integers, heads: Integers) -> sparse.csr_array:
    """Rows are sorted, and hold each head once."""
    return sparse.coo_array((np.ones(len(tails), bool), (tails, heads)), (size, size)).tocsr()


def reached_from(arcs: sparse.csr_array, starts: np.ndarray) -> np.ndarray:
    if starts.all():
        return starts.copy()
    hops = sparse.csgraph.dijkstra(
        arcs, indices=np.flatnonzero(starts), unweighted=True, min_only=True
    )
    return np.asarray(np.isfinite(hops))


def peeling_rounds(arcs: sparse.csr_array, waiting: Integers | None = None) -> Integers:
    """Remove nodes that no arc enters, again and again. Return each one's round, or -1."""
    size = arcs.shape[0]
    waiting = np.bincount(arcs.indices, minlength=size) if waiting is None else waiting
    rounds = np.full(size, -1)
    cones.peel(arcs.indptr.astype(int), arcs.indices.astype(int), waiting, rounds.copy(), rounds)
    return rounds


def find_twins(csr: sparse.csr_array, sizes: Integers) -> Integers:
    """Return the lowest of the nodes that have each node's row, and its entry in `sizes`."""
    nodes, degrees = np.arange(len(sizes)), np.diff(csr.indptr)
    marks = np.random.default_rng(0).integers(2**63, size=len(nodes))
    running = np.concatenate([[0], np.cumsum(marks[csr.indices])])
    _, firsts, groups = np.unique(
        np.diff(running[csr.indptr]) + sizes, return_index=True, return_inverse=True
    )
    leaders = firsts[groups]
    # Equal hashes only propose twins. Comparing the rows decides.
    leaders = np.where((degrees[leaders] == degrees) & (sizes[leaders] == sizes), leaders, nodes)
    tails = np.repeat(nodes, degrees)
    beside = np.arange(len(tails)) + (csr.indptr[leaders] - csr.indptr[:-1])[tails]
    different = tails[csr.indices[beside] != csr.indices]
    leaders[different] = different
    return np.asarray(leaders)
