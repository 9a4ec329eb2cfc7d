"""Spectral clustering in the three forms of von Luxburg's tutorial (2007), and regularized.

On a sparse graph with hubs, a Laplacian's lowest eigenvectors each isolate a small, weakly attached
set, and k-means leaves nearly all nodes in one cluster. Regularization suppresses those vectors,
but it blurs meshes and rings, so both matrices are tried and modularity decides.
"""

from functools import partial

import numpy as np

from topospectra.communities.quality import modularity
from topospectra.communities.task import MOST_TRIED, Found, Task, best_count, whole_components
from topospectra.communities.vectors import STARTS, k_means
from topospectra.errors import ConvergenceError
from topospectra.graph.arcs import both_ways, out_strengths
from topospectra.graph.components import components
from topospectra.kernels.jit import Floats, Integers
from topospectra.spectral.matrices import Form
from topospectra.spectral.pairs import Pairs, Solving, eigenpairs

TOLERANCE = 1e-6
MAX_PRODUCTS = 20_000
# The plain Laplacian's partition stands unless the regularized one beats its modularity by this.
MIN_MODULARITY_GAIN = 0.05
# With a larger ratio of top to mean degree, D - A converges slowly and only isolates single nodes.
MAX_PLAIN_DEGREE_RATIO = 100
# A component with less of the eigenvectors' squared norm holds only the solver's error.
MIN_COMPONENT_MASS = 1e-4


def spectral(form: str, task: Task) -> Found:
    """A node without links has no row in a Laplacian, and is a cluster of its own."""
    if found := whole_components(task):
        return found
    if not task.regularization:
        return _cluster_plain(form, task)
    strengths = out_strengths(task.graph, both_ways)
    if form == "unnormalized" and strengths.max() > MAX_PLAIN_DEGREE_RATIO * strengths.mean():
        try:
            return _cluster_regularized(form, task)
        except ConvergenceError:
            return _cluster_plain(form, task)
    candidates, errors = [], []
    for cluster, handicap in ((_cluster_plain, 0.0), (_cluster_regularized, MIN_MODULARITY_GAIN)):
        try:
            found = cluster(form, task)
        except ConvergenceError as error:
            errors.append(error)
        else:
            candidates.append((modularity(task.graph, found.groups) - handicap, found))
    if not candidates:
        raise errors[0]
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _cluster_plain(form: str, task: Task) -> Found:
    graph = task.graph
    labels = components(graph)
    strengths = out_strengths(graph, both_ways)
    parts = len(np.unique(labels[strengths > 0]))
    if not task.k and parts >= MOST_TRIED:
        return Found(labels, note="The clusters are the components.")
    pairs = _find_eigenpairs(form, task, 0)
    k = len(pairs.values)
    if not task.k:
        # Past half of the spectrum, a gap says nothing of clusters.
        gaps = np.diff(pairs.values[: max(len(pairs.nodes) // 2, parts) + 1])
        least = min(max(parts, 2), len(gaps))
        # Relative gaps, so that the unit of the weights does not matter.
        k = least + int(np.argmax((gaps[least - 1 :] / (gaps.max() or 1)).round(6)))
    rows = pairs.weights[:k].T
    if form == "symmetric":
        rows = _normalize_rows(rows)
    elif form == "random-walk":
        rows = rows / np.sqrt(strengths[pairs.nodes, np.newaxis])
    return Found(k_means(task, rows, k, k + np.arange(graph.node_count), pairs.nodes))


def _cluster_regularized(form: str, task: Task) -> Found:
    """Rows are scaled to unit length (Qin and Rohe, 2013), since their lengths follow degree."""
    pairs = _find_eigenpairs(form, task, task.regularization)
    vector_count = len(pairs.values)
    labels = components(task.graph)

    def split_nodes(k: int, start_count: int = STARTS) -> Integers:
        k = min(k, vector_count)
        rows = pairs.weights[:k].T
        masses = np.bincount(labels[pairs.nodes], np.square(rows).sum(axis=1))
        is_embedded = masses[labels[pairs.nodes]] >= MIN_COMPONENT_MASS
        rows = _normalize_rows(rows) * is_embedded[:, np.newaxis]
        # Without -k, a component that the vectors miss is a cluster of its own.
        mask = is_embedded | bool(task.k)
        groups = k + (np.arange(len(labels)) if task.k else labels)
        return k_means(task, rows[mask], k, groups, pairs.nodes[mask], start_count)

    if task.k:
        groups = split_nodes(vector_count)
    else:
        # Regularized eigenvalues fall smoothly, so modularity chooses k, and not the eigengap.
        groups = best_count(task, partial(split_nodes, start_count=2)).groups
    assumption = (
        "The Laplacian is regularized, so that its eigenvectors do not isolate small, weakly "
        "attached sets. --regularization 0 uses the plain one."
    )
    return Found(groups, assumptions=(assumption,))


def _find_eigenpairs(form: str, task: Task, regularization: float) -> Pairs:
    """Find a vector for each cluster of linked nodes or, without k, enough to choose k."""
    count = MOST_TRIED + 1
    if task.k:
        count = max(task.k - int(np.sum(out_strengths(task.graph, both_ways) == 0)), 1)
    matrix = Form(
        "laplacian",
        all_components=True,
        unnormalized=form == "unnormalized",
        regularization=regularization,
    )
    # k-means needs only the span of the vectors, and not accurate eigenvalues.
    solving = Solving(TOLERANCE, MAX_PRODUCTS, task.seed, "symmetric", relative_tolerance=1)
    return eigenpairs(task.graph, matrix, count, solving)


def _normalize_rows(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
