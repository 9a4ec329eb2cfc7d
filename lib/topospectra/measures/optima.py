"""The largest clique, a colouring and a spanning tree. Directions are ignored."""

import time

import numpy as np

from topospectra import progress
from topospectra.errors import DataError
from topospectra.graph.gathering import adjacency, gathered
from topospectra.graph.graph import Graph
from topospectra.graph.merging import undirected
from topospectra.kernels import cliques
from topospectra.kernels.adjacency import from_arcs
from topospectra.kernels.cohesion import core_numbers, greedy_colours
from topospectra.kernels.traversal import keep_if_joining
from topospectra.measures.measured import Measured, Request, link_list

STEPS_BETWEEN_LOOKS = 2000


def clique(graph: Graph, request: Request) -> Measured:
    rows = adjacency(graph, "the largest clique")
    order = core_numbers(rows)[1][::-1]
    ranks, links = np.empty(rows.size, np.int32), undirected(graph).all_links("src", "dst")
    ranks[order] = np.arange(rows.size, dtype=np.int32)
    ends = ranks.take(links["src"]), ranks.take(links["dst"])
    # Turning the arcs round sorts each row, and so puts the best-connected candidates first.
    higher = from_arcs(rows.size, np.minimum(*ends), np.maximum(*ends))
    lower = from_arcs(rows.size, higher.heads, higher.tails)
    most = int(lower.degrees.max())
    graph.engine.require_memory("the largest clique", 8 * most**2)
    search = cliques.Search(
        np.array([-1, -1, 0]),
        np.zeros(most + 1, np.int64),
        np.full(rows.size, -1),
        np.zeros((most, most // 64 + 1), np.uint64),
        np.zeros((most + 3, most // 64 + 1), np.uint64),
        np.zeros((most + 1, most), np.int32),
        np.zeros((most + 1, most), np.int32),
        np.zeros(most + 1, np.int64),
    )
    is_over = cliques.advance(lower, search, 0)  # so that compiling is not timed
    started, seconds = time.perf_counter(), 0.0
    while not is_over and seconds < request.time_limit:
        is_over = cliques.advance(lower, search, STEPS_BETWEEN_LOOKS)
        seconds = time.perf_counter() - started
        progress.advance(seconds / request.time_limit)
    size = bound = int(search.state[cliques.BEST])
    notes = []
    if not is_over:
        bound = min(most, int(greedy_colours(rows).max())) + 1
        notes = [f"At the time limit, the largest clique has from {size} to {bound} nodes."]
    is_member = np.bincount(order[search.best[:size]], minlength=rows.size) > 0
    values = {"clique": size, "clique_at_most": bound, "clique_seconds": seconds}
    return Measured(values, {"in_clique": is_member}, notes=notes)


def colouring(graph: Graph, _: Request) -> Measured:
    colours = greedy_colours(adjacency(graph, "a colouring"))
    return Measured({"colours": colours.max() + 1}, {"colour": colours})


def spanning_tree(graph: Graph, _: Request) -> Measured:
    """The forest of least length, or without lengths of least weight. Ties go by id."""
    links, size = gathered(undirected(graph), "a spanning tree"), graph.node_count
    name = next((name for name in ("length", "weight") if name in links), None)
    costs = links[name] if name else np.ones(len(links["src"]))
    order, is_kept = np.argsort(costs, kind="stable"), np.zeros(len(costs), bool)
    keep_if_joining(np.arange(size, dtype=np.int32), links["src"], links["dst"], order, is_kept)
    chosen = np.flatnonzero(is_kept)
    columns = {name: costs[chosen]} if name else {}
    table = link_list(graph, links["src"][chosen], links["dst"][chosen], **columns)
    with np.errstate(over="ignore"):
        total_cost = costs[chosen].sum()
    if np.isinf(total_cost):
        raise DataError(
            f"the spanning tree's {name}s add up to more than 1.8e308, the largest float64: "
            "divide them by a constant"
        )
    return Measured({"spanning_tree_cost": total_cost}, tables={"spanning_tree": table})
