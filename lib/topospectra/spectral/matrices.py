"""The symmetric operators whose top eigenpairs `spectrum` finds."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays
from topospectra.errors import DataError
from topospectra.graph.arcs import Arcs, ArcsOf, arc_counts, both_ways, directed_arcs, out_strengths
from topospectra.graph.components import in_largest, joined
from topospectra.graph.graph import Graph
from topospectra.graph.locality import local_order
from topospectra.graph.matrix import Matrix, Order, build_matrix
from topospectra.graph.merging import undirected
from topospectra.graph.operator import SymmetricOperator
from topospectra.graph.scaling import scale_weights
from topospectra.kernels.jit import Floats, Integers

# With a smaller sum, a row's reciprocal can overflow in the solver's polynomials.
MIN_ROW_SUM = 1e-280


class Form(NamedTuple):
    """Which matrix, as the options of `spectrum` say."""

    matrix: str
    all_components: bool = False
    common: str = "providers"
    unnormalized: bool = False
    is_brief: bool = False  # A's top vector takes too few products to repay a `local_order`
    regularization: float = 0  # of a Laplacian; see `_by_links`


TOP_OF_ADJACENCY = Form("adjacency", is_brief=True)


class Problem(NamedTuple):
    operator: SymmetricOperator
    order: Order
    floor: float  # no eigenvalue lies below it
    weights: SymmetricOperator  # W itself
    top: float | None = None  # a Laplacian's eigenvalues are this, less the operator's
    arcs_of: ArcsOf = both_ways  # a Laplacian's arcs
    exponent: int = 0  # the matrix's eigenvalues are multiplied by 2**exponent


def eigenproblem(graph: Graph, form: Form, among: np.ndarray | None = None) -> Problem:
    """With `among`, W has only the rows and columns of the nodes that it marks."""
    builders: dict[str, Callable[[Graph, Form, np.ndarray | None], Problem]]
    builders = {"adjacency": _adjacency, "similarity": _similarity, "negated": _negated}
    scaled, exponent = scale_weights(graph)
    build = partial(builders.get(form.matrix, _by_links), scaled, form, among)
    problem = graph.derived(form, build) if among is None else build()
    if form.matrix == "adjacency" or form.unnormalized:
        return problem._replace(exponent=exponent * (2 if form.matrix == "similarity" else 1))
    return problem


def prepare_undirected(graph: Graph) -> Graph:
    """Return the graph whose adjacency matrix or Laplacian `eigenproblem` builds."""
    return undirected(scale_weights(graph).graph)


def _adjacency(graph: Graph, form: Form, among: np.ndarray | None) -> Problem:
    graph, arcs = undirected(graph), _restricted(both_ways, among, among)
    lengths = _row_lengths(graph, arcs)
    order = (
        Order.by_falling(lengths, among) if form.is_brief else local_order(graph, lengths, among)
    )
    matrix = _plain([build_matrix(graph, arcs, order, order)])
    return Problem(matrix, order, -np.inf, matrix)


def _by_links(graph: Graph, form: Form, among: np.ndarray | None) -> Problem:
    """Regularization adds a multiple of the mean degree to D in a normalized matrix (Qin and Rohe,
    2013). It turns D - A into D - rA, the Bethe Hessian less a constant (Saade et al., 2014).
    """
    graph, arcs = undirected(graph), _restricted(both_ways, among, among)
    order = _rows(graph, arcs, 0, form.all_components)
    matrix = _plain([build_matrix(graph, arcs, order, order)])
    if not form.unnormalized:
        top = 1.0 if form.matrix == "laplacian" else None
        return Problem(_normalized(matrix, form.regularization), order, -1.0, matrix, top, arcs)
    strengths, degrees = out_strengths(graph, arcs), arc_counts(graph, arcs)[0]
    gain = math.sqrt(1 + form.regularization * (degrees[order.nodes].mean() - 1))
    top = 2 * float(strengths[order.nodes].max())
    shifted = partial(_with_diagonal, arcs, gain, (top - strengths) / np.maximum(degrees, 1))
    operator = _plain([build_matrix(graph, shifted, order, order)])
    return Problem(operator, order, (1 - gain) * top / 2, matrix, top, arcs)


def _negated(graph: Graph, form: Form, among: np.ndarray | None) -> Problem:
    """The normalized matrix times -1, whose top is that one's bottom."""
    problem = eigenproblem(graph, form._replace(matrix="normalized"), among)
    arcs = partial(_times_minus_one, _restricted(both_ways, among, among))
    matrix = build_matrix(undirected(graph), arcs, problem.order, problem.order)
    return problem._replace(operator=SymmetricOperator([matrix], problem.operator.scales))


def _times_minus_one(arcs_of: ArcsOf, links: Arrays) -> Arcs:
    arcs = arcs_of(links)
    return arcs._replace(
        weights=-np.ones(len(arcs.tails)) if arcs.weights is None else -arcs.weights
    )


def _with_diagonal(arcs_of: ArcsOf, gain: float, shares: Floats, links: Arrays) -> Arcs:
    """Each arc brings a share of its tail's diagonal entry, so blocks stay independent."""
    tails, heads, weights = arcs_of(links)
    weights = np.ones(len(tails)) if weights is None else weights
    return Arcs(
        np.tile(tails, 2),
        np.concatenate([heads, tails]),
        np.concatenate([gain * weights, shares[tails]]),
    )


def _similarity(graph: Graph, form: Form, among: np.ndarray | None) -> Problem:
    """W = A'A'ᵀ stays as its two factors: a large provider alone would fill millions of entries."""
    arcs = directed_arcs(graph)
    arcs = _restricted(partial(_turned, arcs) if form.common == "customers" else arcs, among, None)
    # With heads numbered apart from tails, two tails are joined only through a common head.
    tails = _rows(graph, arcs, graph.node_count, form.all_components)
    entering = arc_counts(graph, arcs)[1]
    heads = local_order(graph, entering, entering > 0)
    matrix = _plain(
        [
            build_matrix(graph, arcs, heads, tails, transposed=True),
            build_matrix(graph, arcs, tails, heads),
        ]
    )
    return Problem(matrix if form.unnormalized else _normalized(matrix), tails, 0.0, matrix)


def _turned(arcs_of: ArcsOf, links: Arrays) -> Arcs:
    return arcs_of(links).reversed()


def _restricted(arcs_of: ArcsOf, tails: np.ndarray | None, heads: np.ndarray | None) -> ArcsOf:
    return arcs_of if tails is None else partial(_within, arcs_of, tails, heads)


def _within(arcs_of: ArcsOf, tails: np.ndarray, heads: np.ndarray | None, links: Arrays) -> Arcs:
    arcs = arcs_of(links)
    return arcs.where(tails[arcs.tails] & (True if heads is None else heads[arcs.heads]))


def _row_lengths(graph: Graph, arcs: ArcsOf) -> Integers:
    lengths: Integers = arc_counts(graph, arcs)[0]
    if not lengths.any():
        cause = (
            "every weight is zero; try --unweighted"
            if graph.weighted
            else "no link lies inside the group"
        )
        raise DataError(f"the matrix is empty: {cause}")
    return lengths


def _rows(graph: Graph, arcs: ArcsOf, head_offset: int, all_components: bool) -> Order:
    """Choose W's largest component, or every row that is not empty."""
    lengths = _row_lengths(graph, arcs)
    kept = lengths > 0
    if not all_components:
        pairs = partial(_pairs, arcs, head_offset)
        labels = joined(graph, pairs, graph.node_count + head_offset)
        kept = in_largest(labels[: graph.node_count], kept)
    return local_order(graph, lengths, kept)


def _pairs(arcs_of: ArcsOf, head_offset: int, links: Arrays) -> tuple[Integers, Integers]:
    arcs = arcs_of(links)
    return arcs.tails, arcs.heads + head_offset


def _plain(factors: list[Matrix]) -> SymmetricOperator:
    return SymmetricOperator(factors, np.ones(factors[-1].row_count))


def _normalized(matrix: SymmetricOperator, regularization: float = 0) -> SymmetricOperator:
    row_sums = matrix.times_vector(matrix.scales)
    row_sums += regularization * row_sums.mean()
    if row_sums.min() < MIN_ROW_SUM:
        raise DataError(
            "the weights span too wide a range to normalize the matrix in float64: "
            "remove the lightest links, or use --unweighted"
        )
    return SymmetricOperator(matrix.factors, row_sums**-0.5)
