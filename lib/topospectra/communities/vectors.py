"""k-means and agglomerative linkage, on each node's row of hop distances or on its coordinates."""

import warnings

import numpy as np
import pyarrow as pa
from scipy.cluster import hierarchy
from scipy.spatial import distance
lazy from sklearn.cluster import KMeans
lazy from sklearn.exceptions import ConvergenceWarning

from topospectra.communities.dendrogram import cut
from topospectra.communities.quality import modularity
from topospectra.communities.task import Found, Task, best_count, require_affordable
from topospectra.errors import DataError, require
from topospectra.graph.attributes import attribute
from topospectra.graph.components import by_falling_size
from topospectra.graph.gathering import adjacency
from topospectra.kernels.distances import ROOTS, UNREACHED
from topospectra.kernels.jit import Floats, Integers
from topospectra.routing.rulers import hop_ruler

MOST_ROWS, MOST_POINTS = 5000, 20_000
STARTS = 10


def _vectors(task: Task, method: str) -> Floats:
    graph, size = task.graph, task.graph.node_count
    if task.coordinates:
        return np.column_stack([_coordinate(task, name) for name in task.coordinates])
    require_affordable(method, "nodes", size, MOST_ROWS)
    graph.engine.require_memory("the rows of distances", 32 * size**2)
    ruler, nodes = hop_ruler(*adjacency(graph, method)), np.arange(size)
    rows = np.vstack([ruler(nodes[at : at + ROOTS]).astype(float) for at in nodes[::ROOTS]])
    # Another component lies twice as far as anything that can be reached.
    rows[rows == UNREACHED] = 2 * rows[rows != UNREACHED].max()
    return rows


def _coordinate(task: Task, name: str) -> Floats:
    column = attribute(task.graph, name, "--coordinates")
    is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    require(is_numeric, f"--coordinates: the column {name} does not hold numbers")
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    for node in np.flatnonzero(~np.isfinite(values))[:1]:
        raise DataError(f"--coordinates: node {task.graph.ids[node]} has no {name}")
    return np.asarray(values)


def k_means(
    task: Task, rows: Floats, k: int, groups: Integers, nodes: Integers, start_count: int = STARTS
) -> Integers:
    """Fill in the `groups` of the `nodes`. Of several starts, the best modularity counts."""

    def start(number: int) -> Integers:
        own, state = groups.copy(), np.random.RandomState([task.seed, number])
        own[nodes] = KMeans(k, n_init=1, random_state=state).fit_predict(rows)
        return by_falling_size(own)

    rows = np.ascontiguousarray(rows)
    with warnings.catch_warnings():
        # Equal rows can leave fewer than k clusters, which the summary says.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return max(
            map(start, range(start_count)), key=lambda labels: modularity(task.graph, labels)
        )


def kmeans(task: Task) -> Found:
    rows, nodes = _vectors(task, "kmeans"), np.arange(task.graph.node_count)
    return best_count(task, lambda k: k_means(task, rows, k, nodes, nodes))


def linkage(method: str, task: Task) -> Found:
    graph, size = task.graph, task.graph.node_count
    require_affordable(method, "nodes", size, MOST_POINTS if task.coordinates else MOST_ROWS)
    graph.engine.require_memory("the distances between all nodes", 8 * size**2)

    def merge() -> Floats:
        rows = _vectors(task, method)
        distances = distance.pdist(rows) if task.coordinates else _between_rows(rows)
        return np.asarray(hierarchy.linkage(distances, method), float)  # type: ignore[arg-type]

    merges = graph.derived((method, task.coordinates), merge)
    members = np.arange(2 * size - 1)  # one node of each cluster, as SciPy numbers them
    for step, first in enumerate(merges[:, 0].astype(int)):
        members[size + step] = members[first]
    k = task.k
    if task.distance is not None:
        k = size - int(np.argmax(np.append(merges[:, 2], np.inf) > task.distance))
    pairs = members[merges[:, :2].astype(int)]
    groups, modularities = cut(graph, pairs, k)
    table = {
        "clusters": size - 1 - np.arange(len(pairs)),
        "src": graph.ids.take(pairs[:, 0]),
        "dst": graph.ids.take(pairs[:, 1]),
        "distance": merges[:, 2],
        "modularity": modularities[1:],
    }
    return Found(groups, {"dendrogram": pa.table(table)})


def _between_rows(rows: Floats) -> Floats:
    """The rows hold small whole numbers, so their products are exact."""
    squares = rows @ rows.T
    lengths = squares.diagonal().copy()
    squares *= -2
    squares += lengths
    squares += lengths[:, np.newaxis]
    return np.asarray(np.sqrt(distance.squareform(squares, checks=False)))
