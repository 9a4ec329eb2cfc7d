"""Slow, obvious versions of the analyses, straight from their definitions."""

import itertools
from fractions import Fraction

import networkx as nx
import numpy as np


def stress(graph):
    """List every shortest path of every pair. Lengths, the links' `value`, are added exactly."""

    def length(a, b, details):
        return Fraction(str(details.get("value", 1)))

    def name(link):
        return tuple(link if graph.is_directed() else sorted(link))

    loads = dict.fromkeys(map(name, graph.edges), 0.0)
    pairs = 0
    for source in graph:
        for target, paths in nx.single_source_all_shortest_paths(graph, source, length):
            pairs += target != source
            for link in itertools.chain(*map(itertools.pairwise, paths)):
                loads[name(link)] += 1 / len(paths)
    return loads, pairs


def dense(graph):
    return nx.to_numpy_array(graph, sorted(graph), weight="value")


def pagerank(graph, damping=0.85, personalize=None):
    """Solve the linear system."""
    nodes, matrix = sorted(graph), dense(graph)
    jump = np.isin(nodes, personalize or nodes).astype(float)
    jump /= jump.sum()
    walk = np.array([row / row.sum() if row.any() else jump for row in matrix])
    scores = np.linalg.solve(np.eye(len(nodes)) - damping * walk.T, (1 - damping) * jump)
    return dict(zip(nodes, scores, strict=True))


def spectral_matrix(graph, matrix, all_components=False):
    """Return the nodes that take part, and the matrix whose left eigenvectors are wanted."""
    nodes, arcs = np.array(sorted(graph)), dense(graph)
    weights = arcs @ arcs.T if matrix == "similarity" else dense(graph.to_undirected())
    if matrix == "adjacency":
        return nodes, weights
    kept = np.flatnonzero(weights.any(axis=1))
    if not all_components:
        components = nx.connected_components(nx.from_numpy_array(weights).subgraph(kept.tolist()))
        kept = sorted(max(components, key=lambda nodes: (len(nodes), -min(nodes))))
    weights = weights[np.ix_(kept, kept)]
    return nodes[kept], weights / weights.sum(axis=1, keepdims=True)
