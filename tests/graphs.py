"""Awkward graphs, which every analysis is swept over, and ways to look at tables."""

import itertools
import random

import igraph
import networkx as nx
import numpy as np

from topospectra.engine.exchange import concatenate


def twins(seed):
    """Many nodes with the same neighbours, some with equal trees below them and some not."""
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(8, 12, seed)
    choices = [rng.sample(range(8), rng.randint(2, 3)) for _ in range(4)]
    for node in range(8, 40):
        graph.add_edges_from((node, other) for other in rng.choice(choices))
    graph.add_edges_from((node, rng.randrange(node)) for node in range(40, 55))
    return graph


def with_trees(seed):
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(20, 35, seed)
    graph.add_edges_from((node, rng.randrange(node)) for node in range(20, 60))
    return graph


def scattered(seed):
    parts = [nx.gnm_random_graph(20, 30, seed), nx.path_graph(2), nx.empty_graph(3)]
    parts += [nx.cycle_graph(4), nx.star_graph(4), nx.complete_bipartite_graph(3, 4)]
    return nx.disjoint_union_all(parts)


def ring_with_chords(size, seed):
    """No leaves, so that about `size` nodes reach the kernel."""
    return nx.compose(nx.cycle_graph(size), nx.gnm_random_graph(size, size // 2, seed))


FAMILIES = {
    "one link": lambda seed: nx.path_graph(2),
    "star": lambda seed: nx.star_graph(20),
    "clique": lambda seed: nx.complete_graph(9),
    "grid": lambda seed: nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 7)),
    "tree": lambda seed: nx.random_labeled_tree(40, seed=seed),
    "bipartite": lambda seed: nx.bipartite.random_graph(12, 25, 0.15, seed),
    "disconnected": scattered,
    "twins": twins,
    "core with trees": with_trees,
    "directed": lambda seed: nx.gnm_random_graph(45, 130, seed, directed=True),
    "directed sparse": lambda seed: nx.gnm_random_graph(50, 55, seed, directed=True),
    **{f"{n} nodes": lambda seed, n=n: ring_with_chords(n, seed) for n in (15, 16, 17, 33, 65)},
}


def seeds(running):
    """Each Spark job takes a tenth of a second, so Spark gets fewer graphs."""
    return range(8 if running["engine"] == "local" else 1)


def awkward(family, seed, values=None):
    """Return the graph under shuffled ids. Links get a `value` drawn from `values`."""
    rng = random.Random(seed)
    graph = FAMILIES[family](seed)
    ids = rng.sample(range(1, 5000), len(graph))
    graph = nx.relabel_nodes(graph, dict(zip(graph, ids, strict=True)))
    for link in graph.edges if values else ():
        graph.edges[link]["value"] = rng.choice(values)
    return graph


def rows_of(graph):
    """List the links. A self-loop brings each isolated node in."""
    rows = [(a, b, *details.values()) for a, b, details in graph.edges(data=True)]
    return rows + [(node, node, 1)[: len(rows[0])] for node in nx.isolates(graph)]


def four_cycles(count):
    """Squares joined corner to corner: 2^count shortest paths from end to end."""
    squares = [
        [(a, a + 1), (a, a + 2), (a + 1, a + 3), (a + 2, a + 3)] for a in range(0, 3 * count, 3)
    ]
    return list(itertools.chain(*squares))


def by_node(table, column):
    return dict(zip(table["node"].to_pylist(), table[column].to_pylist(), strict=True))


def by_link(table, column="stress"):
    ends = zip(table["src"].to_pylist(), table["dst"].to_pylist(), strict=True)
    return dict(zip(ends, table[column].to_pylist(), strict=True))


def by_name(table):
    return dict(zip(*table.to_pydict().values(), strict=True))


def links_of(graph, *attributes):
    """Return a graph's links in its own order, under the user's ids."""
    links = graph.all_links()
    ends = [graph.ids.take(links[end]).to_pylist() for end in ("src", "dst")]
    return list(zip(*ends, *(links[name].tolist() for name in attributes), strict=True))


def vectors_of(result):
    return np.column_stack(result["eigenvectors"].columns[1:])


def routes(paths):
    """Write AS paths as `bgpdump -m` does."""
    return "".join(f"TABLE_DUMP2|1|B|10.0.0.1|1|10.0.0.0/8|{path}|IGP\n" for path in paths)


def as_igraph(graph):
    """Nodes are in the order of their ids, as in a table by node."""
    links = concatenate([block.get() for block in graph.blocks])
    ends = np.column_stack([links["src"], links["dst"]])
    weights = {"weight": links["weight"].tolist()} if graph.weighted else {}
    return igraph.Graph(graph.node_count, ends, graph.directed, edge_attrs=weights)


def clusters_of(result):
    groups = {}
    for node, cluster in by_node(result["clusters"], "cluster").items():
        groups.setdefault(cluster, set()).add(node)
    return sorted(groups.values(), key=min)
