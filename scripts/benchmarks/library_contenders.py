"""Measures, simulations and models, each beside the libraries' own call for it.

A row's functions take the graph, or for a model the library, and return a figure to compare.
"""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
from contenders import in_graph_tool, links, our_graph, symmetric_matrix

RUNS, POINTS = 10, 51
ENDS = ((2, "LA"), (1, "SA"))
OUTBREAK = {"infection": 0.025, "duration": 20}
NODES, FEWER, FEWEST, DEGREE = 2**20, 2**17, 2**12, 16


def run(algorithm):
    algorithm.run()
    return algorithm


def leaders(scores):
    """The second highest score, over the highest."""
    second, first = np.sort(np.abs(scores))[-2:]
    return second / first


def percolate(gt, graph):
    rng, ends = np.random.default_rng(0), graph.get_edges()
    for _ in range(RUNS):
        sizes, _ = gt.vertex_percolation(graph, rng.permutation(graph.num_vertices()))
        gt.edge_percolation(graph, ends.take(rng.permutation(len(ends)), axis=0))
    return sizes.max() / graph.num_vertices()


def infect(eon, graph):
    rates, until = (OUTBREAK["infection"], 1), OUTBREAK["duration"]
    eon.fast_SIR(graph, *rates, rho=0.01, tmax=until)
    return eon.fast_SIS(graph, *rates, rho=0.01, tmax=until)[2][-1] / len(graph)


def attack(_, graph):
    """It cannot recompute degrees as nodes go, so it is spared that, and takes them as they are."""
    size, rng = graph.vcount(), np.random.default_rng(0)
    by_degree = np.argsort(graph.degree(), kind="stable")
    for order in (rng.permutation(size), by_degree, by_degree):
        shares = []
        for left in size - np.rint(np.linspace(0, 1, POINTS)[:-1] ** 2 * size).astype(int):
            part = graph.induced_subgraph(np.sort(order[:left]).tolist())
            shares.append(max(part.connected_components().sizes()) / size)
            part.closeness(rng.choice(left, min(left, 64), False).tolist())
    return shares[2]


def wander(_, graph):
    """The second modulus by eigsh, and one covering walk. It is spared the mixing time."""
    from scipy import sparse
    from scipy.sparse.linalg import eigsh

    scales = sparse.diags_array(np.array(graph.degree()) ** -0.5)
    matrix = scales @ sparse.csr_array(graph.get_adjacency_sparse()) @ scales
    second, lowest = (eigsh(matrix, k, which=end, tol=1e-8)[0][0] for k, end in ENDS)
    is_seen, path = np.zeros(graph.vcount(), bool), [0]
    while not is_seen.all():
        is_seen[path := graph.random_walk(path[-1], 10**6)] = True
    return max(second, -lowest)


def figure(name, table="measures"):
    return lambda result: result.to_dict(table)[name]


def measure(only, name, **options):
    return "measure", options | {"only": only}, figure(name)


# By work: our command with its options and the figure in its result, and then each peer's call.
STUDIES = {
    "components": {
        "topospectra": measure("components", "components"),
        "igraph": lambda _, g: len(g.connected_components()),
        "graph-tool": lambda gt, g: len(gt.label_components(g)[1]),
        "NetworKit": lambda nk, g: run(nk.components.ConnectedComponents(g)).numberOfComponents(),
    },
    "strong-components": {
        "topospectra": measure("strong_components", "strong_components"),
        "igraph": lambda _, g: len(g.connected_components()),
        "graph-tool": lambda gt, g: len(gt.label_components(g)[1]),
        "NetworKit": lambda nk, g: run(
            nk.components.StronglyConnectedComponents(g)
        ).numberOfComponents(),
    },
    "biconnected": {
        "topospectra": measure("biconnected", "cut_nodes"),
        "igraph": lambda _, g: len(g.articulation_points()),
        "graph-tool": lambda gt, g: gt.label_biconnected_components(g)[1].a.sum(),
    },
    "min-cut": {
        "topospectra": measure("min_cut", "min_cut", between=(1, 1001)),
        "igraph": lambda _, g: g.edge_connectivity(0, 1000),
    },
    "cores": {
        "topospectra": measure("cores", "max_core"),
        "igraph": lambda _, g: max(g.coreness()),
        "graph-tool": lambda gt, g: gt.kcore_decomposition(g).a.max(),
        "NetworKit": lambda nk, g: run(nk.centrality.CoreDecomposition(g)).maxCoreNumber(),
    },
    "triangles": {
        "topospectra": measure("triangles", "mean_clustering"),
        "igraph": lambda _, g: g.transitivity_avglocal_undirected("zero"),
        "graph-tool": lambda gt, g: gt.local_clustering(g).a.mean(),
        "NetworKit": lambda nk, g: np.mean(
            run(nk.centrality.LocalClusteringCoefficient(g, True)).scores()
        ),
    },
    "assortativity": {
        "topospectra": measure("assortativity", "assortativity"),
        "igraph": lambda _, g: g.assortativity_degree(False),
        "graph-tool": lambda gt, g: gt.scalar_assortativity(g, "total")[0],
    },
    "girth": {"topospectra": measure("girth", "girth"), "igraph": lambda _, g: g.girth()},
    "hubs": {
        "topospectra": ("measure", {"only": "hubs"}, lambda r: leaders(r["nodes"]["hub"])),
        "igraph": lambda _, g: leaders(g.eigenvector_centrality()),
        "graph-tool": lambda gt, g: leaders(gt.eigenvector(g, epsilon=1e-9)[1].a),
    },
    "spectral-gap": {
        "topospectra": measure("spectral_gap", "spectral_gap"),
        "eigsh": lambda scipy, m: 1 - scipy.eigsh(m, 2, which="LA", tol=1e-9, ncv=40)[0][0],
    },
    "clique": {
        "topospectra": measure("clique", "clique"),
        "igraph": lambda _, g: g.clique_number(),
        "NetworKit": lambda nk, g: len(run(nk.clique.MaximalCliques(g, True)).getCliques()[0]),
    },
    "colouring": {
        "topospectra": measure("colouring", "colours"),
        "igraph": lambda _, g: max(g.vertex_coloring_greedy()) + 1,
        "graph-tool": lambda gt, g: gt.sequential_vertex_coloring(g).a.max() + 1,
    },
    "spanning-tree": {
        "topospectra": measure("spanning_tree", "spanning_tree_cost"),
        "igraph": lambda _, g: len(g.spanning_tree(return_tree=False)),
        "graph-tool": lambda gt, g: gt.min_spanning_tree(g).a.sum(),
    },
    "power-law": {
        "topospectra": ("degrees", {}, figure("alpha", "fits")),
        "igraph": lambda ig, g: ig.power_law_fit(g.degree(), p_precision=0.5).alpha,
    },
    "label-propagation": {
        "topospectra": (
            "cluster",
            {"method": "label-propagation"},
            figure("modularity", "quality"),
        ),
        "NetworKit": lambda nk, g: nk.community.Modularity().getQuality(
            run(nk.community.PLP(g)).getPartition(), g
        ),
    },
    "percolation": {
        "topospectra": (
            "simulate",
            {"process": "percolation", "runs": RUNS},
            lambda r: r["curve"]["largest"][-1].as_py(),
        ),
        "graph-tool": percolate,
    },
    "attack": {
        "topospectra": (
            "simulate",
            {"process": "attack", "runs": 1, "points": POINTS},
            lambda r: r["curve"]["largest"][POINTS + 2].as_py(),
        ),
        "igraph": attack,
    },
    "walk": {
        "topospectra": (
            "simulate",
            {"process": "walk", "runs": 1},
            figure("second_modulus", "thresholds"),
        ),
        "igraph": wander,
    },
    "epidemic": {
        "topospectra": (
            "simulate",
            {"process": "epidemic", "runs": 1} | OUTBREAK,
            figure("sis_at_end", "thresholds"),
        ),
        "EoN": infect,
    },
}
LINKS = NODES * DEGREE // 2
MODELS = {
    "gnp": {
        "igraph": lambda ig: ig.Graph.Erdos_Renyi(NODES, DEGREE / NODES),
        "NetworKit": lambda nk: nk.generators.ErdosRenyiGenerator(NODES, DEGREE / NODES),
    },
    "gnm": {"igraph": lambda ig: ig.Graph.Erdos_Renyi(NODES, m=LINKS)},
    "barabasi-albert": {
        "igraph": lambda ig: ig.Graph.Barabasi(NODES, DEGREE // 2, zero_appeal=0, outpref=True),
        "NetworKit": lambda nk: nk.generators.BarabasiAlbertGenerator(DEGREE // 2, NODES, 0, False),
    },
    "watts-strogatz": {
        "igraph": lambda ig: ig.Graph.Watts_Strogatz(1, NODES, DEGREE // 2, 0.05),
        "NetworKit": lambda nk: nk.generators.WattsStrogatzGenerator(NODES, DEGREE // 2, 0.1),
    },
    "planted-partition": {
        "NetworKit": lambda nk: nk.generators.ClusteredRandomGraphGenerator(
            NODES, 10, 8 * DEGREE / NODES, DEGREE / NODES / 4.5
        ),
    },
    "degree-sequence": {
        "NetworKit": lambda nk: nk.generators.EdgeSwitchingMarkovChainGenerator([DEGREE] * NODES),
    },
    "rmat": {
        "NetworKit": lambda nk: nk.generators.RmatGenerator(20, DEGREE, 0.57, 0.19, 0.19, 0.05)
    },
    "attractiveness": {"igraph": lambda ig: ig.Graph.Barabasi(NODES, DEGREE // 2)},
    "holme-kim": {"NetworkX": lambda nx: nx.powerlaw_cluster_graph(FEWER, DEGREE // 2, 0.5)},
    "newman-watts": {"NetworkX": lambda nx: nx.newman_watts_strogatz_graph(FEWER, DEGREE, 0)},
    "caveman": {"NetworkX": lambda nx: nx.connected_caveman_graph(FEWER // 17, DEGREE + 1)},
    "pseudofractal": {"NetworkX": lambda nx: nx.dorogovtsev_goltsev_mendes_graph(11)},
    "waxman": {"NetworkX": lambda nx: nx.waxman_graph(FEWEST, 0.0175, 0.2)},
    "kleinberg": {"NetworkX": lambda nx: nx.navigable_small_world_graph(64, q=1)},
}
# NetworkX is given smaller graphs, and the smallest where it tries every pair.
SIZES = {
    **{
        name: {"nodes": FEWER, "degree": DEGREE}
        for name in ("holme-kim", "newman-watts", "caveman")
    },
    "pseudofractal": {"nodes": FEWER},
    "waxman": {"nodes": FEWEST, "degree": DEGREE},
    "kleinberg": {"nodes": FEWEST},
}


def with_lists_only(graph):
    """Of what earlier calls left on the graph, keep only the lists that the peers have built."""
    from topospectra.graph.gathering import adjacency

    rows = adjacency(graph, "the benchmark")

    def copy():
        fresh = replace(graph)
        fresh.derived("adjacency", lambda: rows)
        return fresh

    return copy


def ours(study, folder, settings):
    (command, options, answer), (ts, graph) = study, our_graph(folder)
    fresh = with_lists_only(graph)
    return [lambda: getattr(ts, command)(graph=fresh(), **options)], answer


def our_propagation_alone(folder, settings):
    """The clusters and their quality, which is all that the peer finds."""
    from topospectra.communities.clustering import run_method
    from topospectra.communities.task import Task

    fresh = with_lists_only(our_graph(folder)[1])
    ways = [lambda: run_method("label-propagation", Task(fresh(), None, 0), None)]
    return ways, lambda outcome: outcome.values["modularity"]


def library(name):
    if name == "igraph":
        import igraph

        igraph.set_random_number_generator(None)  # its own, which is faster than Python's
        return igraph
    import networkit

    return networkit


def theirs(name, call, folder, settings):
    (nodes, src, dst), directed = links(folder), bool(np.load(folder / "links.npz")["directed"])
    if name == "graph-tool":
        warnings.simplefilter("ignore")  # of what drawing would need
        import graph_tool.all as module

        return in_graph_tool(nodes, src, dst, directed, partial(call, module)), float
    if name == "eigsh":
        from scipy.sparse import linalg as module

        graph = symmetric_matrix(folder, settings)
    elif name == "EoN":
        import EoN as module  # noqa: N813
        import networkx

        graph = networkx.Graph(np.column_stack([src, dst]).tolist())
    elif name == "igraph":
        module = library(name)
        graph = module.Graph(nodes, np.column_stack([src, dst]), directed=directed)
    else:
        module = library(name)
        graph = module.Graph(nodes, directed=directed)
        graph.addEdges((src.astype(np.uint64), dst.astype(np.uint64)))
    return [partial(call, module, graph)], float


def our_model(model, folder, settings):
    """Ours also writes the graph."""
    import topospectra as ts

    def work():
        (folder / "model.parquet").unlink(missing_ok=True)
        size = SIZES.get(model, {"nodes": NODES, "degree": DEGREE})
        return ts.generate(model, **size, out=folder / "model.parquet")

    return [work], lambda result: result.run["rows"]


def their_model(name, call, folder, settings):
    if name == "NetworkX":
        import networkx

        return [lambda: call(networkx)], lambda graph: networkx.Graph(graph).number_of_edges()
    module = library(name)
    if name == "igraph":
        return [lambda: call(module)], lambda graph: graph.ecount()
    return [lambda: call(module).generate()], lambda graph: graph.numberOfEdges()


LIBRARY_CONTENDERS = {
    **{
        (work, name): partial(ours, call) if name == "topospectra" else partial(theirs, name, call)
        for work, calls in STUDIES.items()
        for name, call in calls.items()
    },
    ("label-propagation", "without bridges"): our_propagation_alone,
    **{(model, "topospectra"): partial(our_model, model) for model in MODELS},
    **{
        (model, name): partial(their_model, name, call)
        for model, calls in MODELS.items()
        for name, call in calls.items()
    },
}
