"""What a user of each peer would run: a program from a text file of links to a file of results.

    python programs.py COMMAND PEER FOLDER directed|undirected

Each imports only what it needs, and saves a bare array, which is the cheapest form.
"""

import sys

import numpy as np

SOURCES, EIGENPAIRS = 1024, 20


def read_ends(path):
    from pyarrow import csv

    names, spaces = csv.ReadOptions(column_names=["src", "dst"]), csv.ParseOptions(delimiter=" ")
    return [column.to_numpy() for column in csv.read_csv(path, names, spaces)]


def with_igraph(command, path, directed):
    sys.modules["matplotlib"] = None  # which it would import, for drawing
    import igraph

    igraph.set_random_number_generator(None)
    graph = igraph.Graph.Read_Edgelist(path, directed)
    if command == "degrees":
        igraph.power_law_fit(degrees := graph.degree(), p_precision=0.5)
        return degrees
    if command == "pagerank":
        return graph.pagerank()
    if command == "measure":
        graph.coreness()
        return graph.transitivity_local_undirected(mode="zero")
    return graph.community_leiden("modularity").membership


def with_graph_tool(command, path, directed):
    import graph_tool.centrality
    import graph_tool.clustering
    import graph_tool.topology

    graph = graph_tool.Graph(directed=directed)
    graph.add_edge_list(np.column_stack(read_ends(path)))
    size = graph.num_vertices()
    graph_tool.openmp_set_schedule("dynamic", max(1, size // 10_000 * 8))
    if command == "pagerank":
        return graph_tool.centrality.pagerank(graph, epsilon=1e-10).a
    if command == "measure":
        graph_tool.topology.kcore_decomposition(graph)
        return graph_tool.clustering.local_clustering(graph).a
    graph_tool.openmp_set_schedule("dynamic", 1)
    pivots = np.random.default_rng(0).choice(size, SOURCES, replace=False)
    return graph_tool.centrality.betweenness(graph, pivots, norm=False)[1].a * 2 * size / SOURCES


def with_scipy(command, path, directed):
    from scipy import sparse
    from scipy.sparse.linalg import eigsh

    src, dst = read_ends(path)
    size = max(src.max(), dst.max()) + 1
    matrix = sparse.csr_array((np.ones(len(src)), (src, dst)), (size, size))
    matrix += matrix.T
    scales = sparse.diags_array(matrix.sum(axis=1) ** -0.5)
    return eigsh(scales @ matrix @ scales, EIGENPAIRS, which="LA", tol=1e-8, ncv=80, rng=0)[0]


PROGRAMS = {"igraph": with_igraph, "graph-tool": with_graph_tool, "eigsh": with_scipy}

if __name__ == "__main__":
    command, peer, folder, kind = sys.argv[1:]
    found = PROGRAMS[peer](command, f"{folder}/links.txt", kind == "directed")
    np.save(f"{folder}/found.npy", found)
