"""Solving until each eigenvalue is accurate relative to itself.

The iterative solver's tolerance is relative to the largest eigenvalue. That is too weak for
eigenvalues far below it: a Laplacian's lowest, or the rest of A's beside a very heavy link.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topospectra.engine import Arrays
from topospectra.errors import ConvergenceError
from topospectra.graph.arcs import ArcsOf
from topospectra.graph.components import joined
from topospectra.graph.graph import Graph
from topospectra.graph.scaling import get_weight_range
from topospectra.kernels.jit import Floats, Integers
from topospectra.spectral.factorized import factorize_laplacian, find_lowest_nonzero
from topospectra.spectral.matrices import Form, Problem, prepare_undirected
from topospectra.spectral.solver import Eigenpairs, split_into_panels

# Rounding keeps the iterative solver from reaching a lower tolerance.
MIN_TOLERANCE = 1e-13
# With a wider ratio of weights, factorize a Laplacian without trying the iterative solver first.
MAX_ITERATIVE_WEIGHT_RATIO = 1e5
# Eigenvalues from the factorized solver are equal if they differ by less than this share.
RELATIVE_TIE = 1e-9


class Request(NamedTuple):
    k: int
    tolerance: float
    max_iterations: int
    seed: int
    relative_tolerance: float  # bounds each residual over its own eigenvalue
    iterate: Callable[[float], Eigenpairs]  # finds k + 1 eigenpairs, to the given tolerance

    @property
    def max_relative_residual(self) -> float:
        """A caller who sets a loose `tolerance` gets a looser bound too."""
        return max(self.relative_tolerance, math.sqrt(self.tolerance))


class Solution(NamedTuple):
    eigenpairs: Eigenpairs  # with the matrix's own eigenvalues, k or more
    cuts_tie: bool


def solve_accurately(graph: Graph, form: Form, problem: Problem, request: Request) -> Solution:
    if form.matrix == "laplacian" and not form.regularization:
        return _solve_laplacian(prepare_undirected(graph), form, problem, request)
    tolerance, found = request.tolerance, request.iterate(request.tolerance)
    if form.matrix == "adjacency" and graph.weighted:
        # An eigenvalue may be 0, so the lightest link sets the finest scale that is required.
        lightest = get_weight_range(prepare_undirected(graph))[0]
        scales = np.maximum(np.abs(found.values[: request.k]), lightest) / found.values[0]
        required = np.maximum(request.max_relative_residual * scales, MIN_TOLERANCE)
        if np.any(found.residuals[: request.k] > required):
            tolerance = float(required.min())
            try:
                found = request.iterate(tolerance)
            except ConvergenceError:
                raise _create_range_error(graph) from None
    cuts_tie = _cuts_tie(found.values, request.k, 2 * tolerance * found.values[0])
    if problem.top is not None:
        found = found._replace(values=problem.top - found.values)
    return Solution(found, cuts_tie)


def _cuts_tie(values: Floats, k: int, margin: float) -> bool:
    return bool(len(values) > k and abs(values[k - 1] - values[k]) <= margin)


def _solve_laplacian(graph: Graph, form: Form, problem: Problem, request: Request) -> Solution:
    null_space = _build_null_space(graph, form, problem)
    k, nullity = request.k, null_space.shape[1]
    if k <= nullity:
        vectors = split_into_panels(null_space[:, :k].toarray())
        return Solution(Eigenpairs(np.zeros(k), vectors, np.zeros(k), 0, 0), k < nullity)

    solve_factorized = cache(partial(_solve_factorized, graph, problem, request, null_space))
    lightest, heaviest = get_weight_range(graph)
    has_wide_range = heaviest > MAX_ITERATIVE_WEIGHT_RATIO * lightest
    if has_wide_range and (solution := solve_factorized()):
        return solution
    try:
        found = request.iterate(request.tolerance)
    except ConvergenceError:
        if solution := solve_factorized():
            return solution
        if has_wide_range:
            raise _create_range_error(graph) from None
        raise
    tolerance = request.tolerance
    while True:
        assert problem.top is not None
        values = np.maximum(problem.top - found.values, 0)
        values[:nullity] = 0
        scales = np.maximum(values, values[nullity]) / found.values[0]
        required = request.max_relative_residual * scales
        if np.all(np.maximum(found.residuals, MIN_TOLERANCE) <= required):
            margin = (2 * found.residuals[k - 1 :].max() + MIN_TOLERANCE) * found.values[0]
            return Solution(found._replace(values=values), _cuts_tie(values, k, margin))
        if solution := solve_factorized():
            return solution
        tolerance = min(float(required.min()) / 2, tolerance / 10)
        if tolerance >= MIN_TOLERANCE:
            with suppress(ConvergenceError):
                found = request.iterate(tolerance)
                continue
        raise _create_range_error(graph)


def _build_null_space(graph: Graph, form: Form, problem: Problem) -> sparse.csr_array:
    """Return the orthonormal eigenvectors of eigenvalue 0: a column for each component."""
    size = problem.operator.size
    components = np.zeros(size, np.int64)
    if form.all_components:
        labels = joined(graph, partial(_get_arc_ends, problem.arcs_of), graph.node_count)
        components = np.unique(labels[problem.order.nodes], return_inverse=True)[1]
    entries = 1 / problem.operator.scales
    entries /= np.sqrt(np.bincount(components, entries**2))[components]
    return sparse.csr_array((entries, (np.arange(size), components)))


def _get_arc_ends(arcs_of: ArcsOf, links: Arrays) -> tuple[Integers, Integers]:
    arcs = arcs_of(links)
    return arcs.tails, arcs.heads


def _solve_factorized(
    graph: Graph, problem: Problem, request: Request, null_space: sparse.csr_array
) -> Solution | None:
    size, nullity = null_space.shape
    count = min(request.k + 1, size) - nullity
    scales = problem.operator.scales
    laplacian = factorize_laplacian(graph, problem.arcs_of, problem.order, scales, count)
    if laplacian is None:
        return None
    assert problem.top is not None
    lowest = find_lowest_nonzero(
        laplacian,
        null_space,
        count,
        max_residual=request.tolerance * problem.top,
        max_iterations=request.max_iterations,
        seed=request.seed,
    )
    if lowest is None:
        return None
    values = np.pad(lowest.values, (nullity, 0))
    residuals = np.pad(lowest.residuals, (nullity, 0)) / problem.top
    vectors = split_into_panels(np.hstack([null_space.toarray(), lowest.vectors]))
    cuts_tie = _cuts_tie(values, request.k, RELATIVE_TIE * values[-1])
    return Solution(Eigenpairs(values, vectors, residuals, lowest.iteration_count, 0), cuts_tie)


def _create_range_error(graph: Graph) -> ConvergenceError:
    cause = "the eigenvalues did not converge: they are too small beside the largest one"
    remedy = "Raise --max-iterations or --memory, or take a part of the graph with --core"
    if graph.weighted:
        lightest, heaviest = get_weight_range(graph)
        orders = math.log10(heaviest) - math.log10(lightest)
        cause += f", with weights that span {orders:.0f} orders of magnitude"
        remedy += ". --unweighted ignores the weights"
    return ConvergenceError(f"{cause}. {remedy}")
