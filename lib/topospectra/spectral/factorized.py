"""A Laplacian's lowest nonzero eigenpairs by LOBPCG (Knyazev, 2001), with a sparse factorization.

A polynomial filter needs about sqrt(largest eigenvalue / gap) products, which is too many if the
weights span many orders of magnitude. A factorization as the preconditioner removes that ratio.
Ritz values are the squared singular values of C X, where C is the weighted incidence matrix and
L = CᵀC, so they keep their relative accuracy however small they are beside the largest weight.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from topospectra import progress
from topospectra.graph.arcs import ArcsOf
from topospectra.graph.gathering import LINK_BYTES
from topospectra.graph.graph import Graph
from topospectra.graph.matrix import Order
from topospectra.kernels.elimination import count_factor_entries
from topospectra.kernels.jit import Floats, Integers

# At most about a minute of factorization.
MAX_FACTOR_ENTRIES = 25_000_000
FACTOR_ENTRY_BYTES = 40
MAX_ITERATIONS = 300
# The diagonal grows by this share, just above rounding, to make the preconditioner nonsingular.
DIAGONAL_SHIFT = 2.0**-49
# If the shift exceeds an eigenvalue by more than this factor, the convergence test is unreliable.
MAX_SHIFT_RATIO = 1e3
# The residual in the norm of the inverse, over the root of the eigenvalue. Its square estimates
# the eigenvalue's relative error.
ENERGY_TOLERANCE = 1e-6
CHUNK_ROWS = 8192


class FactorizedLaplacian(NamedTuple):
    incidence: sparse.csr_array  # C, with a row for each link
    diagonal: Floats
    solve: Callable[[Floats], Floats]  # approximately applies the inverse of CᵀC


class LowestEigenpairs(NamedTuple):
    values: Floats  # ascending
    vectors: Floats  # a column for each value
    residuals: Floats  # absolute
    iteration_count: int


def factorize_laplacian(
    graph: Graph, arcs_of: ArcsOf, order: Order, scales: Floats, count: int
) -> FactorizedLaplacian | None:
    """Factorize S (D - A) S for S = diag(`scales`), or return None if that is too expensive.

    `count` is the number of eigenpairs that will be needed, which take memory too.
    """
    size = len(scales)
    block_bytes = 8 * _get_block_width(count) * (graph.link_count + 16 * size)
    free_bytes = graph.engine.memory - LINK_BYTES * graph.link_count - block_bytes
    limit = min(MAX_FACTOR_ENTRIES, free_bytes // FACTOR_ENTRY_BYTES)
    if limit < graph.link_count:
        return None
    incidence = _build_incidence(graph, arcs_of, order, scales)
    matrix = (incidence.T @ incidence).tocsr()
    if (permutation := _choose_elimination_order(matrix, limit)) is None:
        return None
    diagonal = matrix.diagonal()
    shifted = (matrix + sparse.diags_array(DIAGONAL_SHIFT * diagonal)).tocsr()
    try:
        factors = splu(
            shifted[permutation][:, permutation].tocsc(),
            permc_spec="NATURAL",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )
    except RuntimeError:  # a pivot was rounded to zero
        return None
    inverse = np.argsort(permutation)
    return FactorizedLaplacian(
        incidence, diagonal, lambda block: factors.solve(block[permutation])[inverse]
    )


def _build_incidence(
    graph: Graph, arcs_of: ArcsOf, order: Order, scales: Floats
) -> sparse.csr_array:
    arcs = arcs_of(graph.all_links())
    arcs = arcs.where((arcs.tails < arcs.heads) & (order.positions[arcs.tails] >= 0))
    columns = order.positions[np.column_stack([arcs.tails, arcs.heads])]
    values = scales[columns] * [1, -1]
    if arcs.weights is not None:
        values *= np.sqrt(arcs.weights)[:, np.newaxis]
    indptr = np.arange(0, columns.size + 1, 2)
    return sparse.csr_array((values.ravel(), columns.ravel(), indptr), (len(columns), len(scales)))


def _choose_elimination_order(matrix: sparse.csr_array, limit: int) -> Integers | None:
    """Return the order with the smaller factor, or None if both exceed `limit` entries.

    Ascending degree suits graphs with hubs; reverse Cuthill-McKee suits trees and meshes.
    """
    permutations: list[Integers] = [
        np.argsort(np.diff(matrix.indptr), kind="stable"),
        sparse.csgraph.reverse_cuthill_mckee(matrix, symmetric_mode=True),
    ]
    best: Integers | None = None
    for permutation in permutations:
        permuted = matrix[permutation][:, permutation]
        parents, visited = np.empty((2, len(permutation)), np.int64)
        indptr, indices = permuted.indptr.astype(np.int64), permuted.indices.astype(np.int64)
        entry_count = count_factor_entries(indptr, indices, parents, visited, limit)
        if entry_count <= limit:
            best, limit = permutation, entry_count
    return best


def _get_block_width(count: int) -> int:
    return count + max(count // 4, 6)


def find_lowest_nonzero(
    laplacian: FactorizedLaplacian,
    null_space: sparse.csr_array,
    count: int,
    *,
    max_residual: float,
    max_iterations: int,
    seed: int,
) -> LowestEigenpairs | None:
    """Return `count` eigenpairs orthogonal to `null_space`, or None if they cannot be resolved."""
    incidence = laplacian.incidence
    size, nullity = null_space.shape
    width = _get_block_width(count)

    def project(block: Floats) -> Floats:
        return block - null_space @ (null_space.T @ block)

    def orthonormalize(block: Floats) -> Floats:
        # The second pass removes the null space from what QR fills in for dependent columns.
        for _ in range(2):
            block = linalg.qr(project(block), mode="economic")[0]
        return block

    block = np.random.default_rng(seed).standard_normal((size, min(3 * width, size - nullity)))
    previous = block[:, width : 2 * width]
    for iteration in range(1, min(max_iterations, MAX_ITERATIONS) + 1):
        progress.stop_if_asked()
        values, vectors = _compute_ritz_pairs(incidence, orthonormalize(block), width)
        residuals = project(incidence.T @ (incidence @ vectors) - vectors * values)
        corrections = project(laplacian.solve(residuals))
        norms = np.linalg.norm(residuals, axis=0)[:count]
        energies = np.abs(np.einsum("ij,ij->j", residuals, corrections))
        shifts = DIAGONAL_SHIFT * laplacian.diagonal @ vectors**2
        if np.any((shifts > MAX_SHIFT_RATIO * values)[:count]):
            return None
        if np.all((energies <= ENERGY_TOLERANCE**2 * values)[:count] & (norms <= max_residual)):
            return LowestEigenpairs(values[:count], vectors[:, :count], norms, iteration)
        block = np.hstack([vectors, corrections, previous])[:, : size - nullity]
        previous = vectors
    return None


def _compute_ritz_pairs(
    incidence: sparse.csr_array, basis: Floats, count: int
) -> tuple[Floats, Floats]:
    """Return the `count` lowest Ritz pairs in the span of the orthonormal `basis`."""
    triangle = np.zeros((0, basis.shape[1]))
    for start in range(0, incidence.shape[0], CHUNK_ROWS):
        rows = incidence[start : start + CHUNK_ROWS] @ basis
        triangle = np.linalg.qr(np.vstack([triangle, rows]), mode="r")
    _, singular_values, rotation = np.linalg.svd(triangle)
    return singular_values[::-1][:count] ** 2, basis @ rotation[::-1][:count].T
