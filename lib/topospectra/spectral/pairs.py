"""Eigenpairs in the user's terms: by node, at unit length, and with their signs fixed."""

import hashlib
from typing import NamedTuple

import numpy as np

from topospectra.engine.checkpoint import Checkpoint
from topospectra.errors import DataError, require
from topospectra.graph.graph import Graph
from topospectra.graph.operator import PANEL
from topospectra.kernels.blas import one_blas_thread
from topospectra.kernels.jit import Floats, Integers
from topospectra.options import DEFAULT_EIGENPAIRS
from topospectra.spectral.accuracy import Request, solve_accurately
from topospectra.spectral.matrices import Form, Problem, eigenproblem
from topospectra.spectral.ritz import Block, rows_of
from topospectra.spectral.solver import Eigenpairs, memory_needed, top_eigenpairs

# Weights this close to the largest tie with it, so that rounding cannot flip a sign.
SIGN_TIE = 1e-4
# The power of D by which each kind of vector differs from the symmetric form's.
_POWERS = {"left": 0.5, "symmetric": 0.0, "right": -0.5}


class Solving(NamedTuple):
    tolerance: float
    max_iterations: int
    seed: int
    vectors: str = "left"
    # A residual bounds its eigenvalue's error, and the actual error is nearer its square.
    relative_tolerance: float = 1e-3


class Pairs(NamedTuple):
    problem: Problem
    values: Floats  # the matrix's own, from the end that matters
    residuals: Floats
    nodes: Integers
    weights: Floats  # a row for each vector, and a column for each of `nodes`
    cuts_tie: bool
    products: int
    resumed_at: int


def check_spectrum(graph: Graph, k: int | None) -> None:
    nodes = graph.node_count
    require((k or 0) <= nodes, f"-k {k} is more than the graph's {nodes:,} nodes")
    needed = memory_needed(nodes, (k or DEFAULT_EIGENPAIRS) + 1)
    or_else = ", lower -k, or take a part of the graph with --core"
    graph.engine.require_memory("the eigenvectors", needed, or_else=or_else)
    graph.engine.require_memory("a product with them", 2 * PANEL * 8 * nodes, in_task=True)


def eigenpairs(
    graph: Graph, form: Form, k: int, solving: Solving, among: np.ndarray | None = None
) -> Pairs:
    """Find k of them, or all of a smaller matrix's."""
    problem = eigenproblem(graph, form, among)
    operator, positions = problem.operator, problem.order.positions
    k = min(k, operator.size)
    check_spectrum(graph, k)

    def iterate(tolerance: float) -> Eigenpairs:
        def identity() -> object:
            digest = hashlib.sha256(positions.data).hexdigest()
            return graph.fingerprint(), form, k, solving._replace(tolerance=tolerance), digest

        with Checkpoint(graph.engine, "spectrum", identity) as checkpoint:
            # One more than was asked for shows whether k cuts through a repeated eigenvalue.
            return top_eigenpairs(
                graph.engine,
                operator,
                min(k + 1, operator.size),
                checkpoint,
                floor=problem.floor,
                tolerance=tolerance,
                max_products=solving.max_iterations,
                seed=solving.seed,
            )

    request = Request(
        k,
        solving.tolerance,
        solving.max_iterations,
        solving.seed,
        solving.relative_tolerance,
        iterate,
    )
    with one_blas_thread():
        found, cuts_tie = solve_accurately(graph, form, problem, request)
    values, vectors, residuals, products, resumed_at = found
    nodes = np.flatnonzero(positions >= 0)
    factors = operator.scales[positions[nodes]] ** (-2 * _POWERS[solving.vectors])
    weights = _as_weights(vectors, k, factors, positions[nodes])
    values = _unscale_eigenvalues(values[:k], problem.exponent)
    return Pairs(problem, values, residuals[:k], nodes, weights, cuts_tie, products, resumed_at)


def _unscale_eigenvalues(values: Floats, exponent: int) -> Floats:
    with np.errstate(over="ignore"):
        values = np.ldexp(values, exponent)
    if np.isinf(values).any():
        raise DataError(
            "an eigenvalue is above 1.8e308, the largest float64: divide all weights by a constant"
        )
    return values


def _as_weights(vectors: Block, k: int, factors: Floats, rows: Integers) -> Floats:
    weights = np.empty((k, len(rows)))
    # Transposing a few rows at a time keeps both sides in the cache.
    for start in range(0, len(rows), 1024):
        weights[:, start : start + 1024] = rows_of(vectors, rows[start : start + 1024])[:, :k].T
    for vector in weights:
        vector *= factors
        vector /= np.abs(vector).max()  # so that its squares neither overflow nor underflow
        fix_sign_and_length(vector)
    return weights


def fix_sign_and_length(vector: Floats) -> None:
    """Make the largest weight positive; of several, the first."""
    sizes = np.abs(vector)
    leader = np.argmax(sizes >= sizes.max() * (1 - SIGN_TIE))
    vector *= np.sign(vector[leader]) / np.sqrt(np.square(sizes).sum())
