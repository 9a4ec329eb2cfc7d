"""The contenders on distances and communities. Each answers with a mean, a modularity or a cut."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from contenders import drawn, in_graph_tool, links, our_graph

CLUSTERS = 20


def our_study(command, options, table, name, folder, settings):
    ts, graph = our_graph(folder)

    def work():
        # A copy has none of the dendrograms that an earlier call left on the graph.
        return getattr(ts, command)(replace(graph), **options)

    return [work], lambda r: r[table]["value"][r[table]["name"].index(name).as_py()].as_py()


def our_clusters(name, **options):
    return partial(our_study, "cluster", options, "quality", name)


def in_igraph(folder):
    import igraph

    nodes, src, dst = links(folder)
    return igraph.Graph(nodes, np.column_stack([src, dst]))


def igraph_distances(folder, settings):
    """Closeness is its leanest search from chosen sources."""
    graph = in_igraph(folder)
    sources = drawn(graph.vcount(), settings).tolist()
    return [lambda: graph.closeness(sources)], lambda closeness: np.mean(1 / np.array(closeness))


def graph_tool_distances(folder, settings):
    from graph_tool.stats import distance_histogram

    nodes, src, dst = links(folder)
    count = len(drawn(nodes, settings))
    ways = in_graph_tool(nodes, src, dst, False, lambda g: distance_histogram(g, samples=count))
    return ways, lambda found: np.average(found[1][:-1], weights=found[0])


def igraph_dendrogram(folder, settings):
    graph = in_igraph(folder)
    return [graph.community_edge_betweenness], lambda merges: merges.as_clustering().modularity


def igraph_leiden(folder, settings):
    graph = in_igraph(folder)
    return [lambda: graph.community_leiden("modularity")], lambda found: found.modularity


def networkx_bisection(folder, settings):
    import networkx

    graph = networkx.Graph(np.column_stack(links(folder)[1:]).tolist())
    bisect = partial(networkx.community.kernighan_lin_bisection, graph, seed=0)
    return [bisect], lambda halves: networkx.cut_size(graph, *halves)


def sklearn_spectral(folder, settings):
    """ARPACK factorises the Laplacian, which hubs fill in, and AMG is thirty times slower."""
    from scipy import sparse
    from sklearn.cluster import spectral_clustering

    nodes, src, dst = links(folder)
    matrix = sparse.csr_matrix((np.ones(len(src)), (src, dst)), shape=(nodes, nodes))
    warnings.simplefilter("ignore")
    options = {"n_clusters": CLUSTERS, "eigen_solver": "lobpcg", "random_state": 0}
    work = partial(spectral_clustering, matrix + matrix.T, **options)
    return [work], in_igraph(folder).modularity


STUDY_CONTENDERS = {
    ("distances", "topospectra"): partial(
        our_study, "measure", {"only": "distances", "exact": True}, "measures", "mean_distance"
    ),
    ("distances", "igraph"): igraph_distances,
    ("distances", "graph-tool"): graph_tool_distances,
    ("girvan-newman", "topospectra"): our_clusters("modularity", method="girvan-newman"),
    ("girvan-newman", "igraph"): igraph_dendrogram,
    ("kernighan-lin", "topospectra"): our_clusters("cut", method="kernighan-lin", k=2),
    ("kernighan-lin", "NetworkX"): networkx_bisection,
    ("spectral", "topospectra"): our_clusters(
        "modularity", method="spectral", k=CLUSTERS, regularization=0
    ),
    ("spectral", "scikit-learn"): sklearn_spectral,
    ("leiden", "topospectra"): our_clusters("modularity"),
    ("leiden", "igraph"): igraph_leiden,
}
