"""The measures that come from eigenvalues. Weights count, as they do in `spectrum`."""

import numpy as np
from scipy import linalg, sparse

from topospectra.graph.arcs import degrees_of, directed_arcs, pushed
from topospectra.graph.gathering import weight_matrix
from topospectra.graph.graph import Graph
from topospectra.graph.rows import find_twins
from topospectra.graph.scaling import scale_weights
from topospectra.kernels import pruning
from topospectra.kernels.adjacency import from_arcs
from topospectra.measures.distances import distances
from topospectra.measures.measured import Measured, Request
from topospectra.spectral.matrices import TOP_OF_ADJACENCY, Form
from topospectra.spectral.pairs import Pairs, Solving, eigenpairs
from topospectra.structure.power_laws import EIGENVALUES_FITTED, degree_slopes, eigenvalue_exponent

TOLERANCE = 1e-9
FOR_VALUES = 1e-7  # an eigenvalue's error is about the square of the residual
MOST_PRODUCTS = 4000
# The largest matrix whose rank is found from all its eigenvalues: a few seconds.
MOST_DENSE = 4000


def _top(graph: Graph, form: Form, k: int, request: Request, tolerance: float = TOLERANCE) -> Pairs:
    return eigenpairs(graph, form, k, Solving(tolerance, MOST_PRODUCTS, request.seed, "symmetric"))


def exponents(graph: Graph, request: Request) -> Measured:
    """The four of Faloutsos, Faloutsos and Faloutsos (1999)."""
    hops, values = distances(graph, request), degree_slopes(degrees_of(graph))
    values |= {name: hops.values[name] for name in ("hop_exponent", "hop_correlation")}
    top = _top(graph, Form("adjacency"), EIGENVALUES_FITTED, request, FOR_VALUES).values
    values["eigenvalue_exponent"], values["eigenvalue_correlation"] = eigenvalue_exponent(top)
    return Measured(values | {"largest_eigenvalue": top[0]}, notes=hops.notes)


def hubs(graph: Graph, request: Request) -> Measured:
    """Kleinberg's, on A', with the largest of each at 1. Without directions, the two are one."""
    graph = scale_weights(graph).graph
    has_directions = graph.directed or graph.has_relationships
    form = Form("similarity", True, unnormalized=True) if has_directions else TOP_OF_ADJACENCY
    pairs, scores = _top(graph, form, 1, request), np.zeros(graph.node_count)
    scores[pairs.nodes] = np.abs(pairs.weights[0])
    authorities = pushed(graph, directed_arcs(graph), scores) if has_directions else scores
    columns = {"hub": scores / scores.max(), "authority": authorities / authorities.max()}
    note = "Hub and authority scores are not unique here: the top eigenvalue repeats."
    return Measured({}, columns, notes=[note] * pairs.cuts_tie)


def spectral_gap(graph: Graph, request: Request) -> Measured:
    return Measured({"spectral_gap": _top(graph, Form("laplacian"), 2, request).values[1]})


def eigenvalue_one(graph: Graph, _: Request) -> Measured:
    """Its multiplicity in the normalized Laplacian is the nullity of A, without isolated nodes."""
    matrix = weight_matrix(scale_weights(graph).graph, "the multiplicity of eigenvalue 1")
    matrix.eliminate_zeros()
    nullity, size = -int(np.sum(np.diff(matrix.indptr) == 0)), -1
    while size != (size := matrix.shape[0]) and size:
        rows = from_arcs(size, *matrix.nonzero())
        degrees = rows.degrees
        pruning.remove_leaf_pairs(rows, degrees, np.empty(size + 1, np.int64))
        nullity += np.sum(degrees == 0)
        matrix = _among(matrix, degrees > 0)
        if not graph.weighted and matrix.nnz:
            # Each row that repeats another adds one to the nullity.
            leaders = find_twins(matrix, np.zeros(matrix.shape[0], np.int64))
            is_first = leaders == np.arange(len(leaders))
            nullity, matrix = nullity + np.sum(~is_first), _among(matrix, is_first)
    if size <= MOST_DENSE:
        return Measured({"eigenvalue_one_multiplicity": nullity + _dense_nullity(matrix)})
    bound = nullity + size - sparse.csgraph.structural_rank(matrix)
    return Measured({"eigenvalue_one_multiplicity_at_least": bound})


def _among(matrix: sparse.csr_array, kept: np.ndarray) -> sparse.csr_array:
    return matrix[np.flatnonzero(kept)][:, np.flatnonzero(kept)].sorted_indices()


def _dense_nullity(matrix: sparse.csr_array) -> int:
    if not matrix.nnz:
        return int(matrix.shape[0])
    scales = sparse.diags_array(np.maximum(matrix.sum(axis=1), 1e-300) ** -0.5)
    values = linalg.eigvalsh((scales @ matrix @ scales).toarray(), overwrite_a=True)
    return int(np.sum(np.abs(values) < 1e-14 * len(values)))
