"""The cluster around one node, by Virtanen's fitness and simulated annealing.

The fitness is the set's density times the share of its links that stay inside. The moves and the
cooling are this project's. The search looks only at the set and its neighbours.
"""

import numpy as np
import pyarrow as pa

from topospectra.graph.gathering import adjacency
from topospectra.graph.graph import Graph
from topospectra.kernels import annealing, chance
from topospectra.results.findings import Findings, counted, named_values

RESTARTS = 20
FEWEST_MOVES, MOVES_FOR_EACH_NEIGHBOUR, MOST_MOVES = 2000, 20, 20_000
# Temperatures are relative to the fitness, which is tiny around a hub.
HOT, COLD = 0.3, 1e-3


def cluster_around(graph: Graph, node: str, seed: int) -> Findings:
    rows, centre = adjacency(graph, "--around"), int(graph.require_nodes([node], "--around")[0])
    size, around = rows.size, rows.heads[rows.starts[centre] : rows.starts[centre + 1]]
    own, best = (annealing.Cluster(np.full(size, centre), np.zeros(3, int)) for _ in range(2))
    is_near, was_examined, is_queued = np.zeros((3, size), bool)
    is_near[around] = is_near[centre] = was_examined[centre] = True
    places = np.full(size, annealing.OUTSIDE)
    room = annealing.Room(places, is_near, was_examined, is_queued, np.empty_like(places))
    moves = min(max(FEWEST_MOVES, MOVES_FOR_EACH_NEIGHBOUR * len(around)), MOST_MOVES)
    temperatures, rng = np.geomspace(HOT, COLD, moves), np.random.default_rng(seed)
    for _ in range(min(RESTARTS, 4 * MOST_MOVES // moves) if len(around) else 0):
        annealing.anneal(rows, centre, chance.seed_from(rng), temperatures, own, best, room)
    count, *links = best.counts.tolist()
    members = np.sort(best.members[: count or 1])
    values = {"nodes": len(members), "inside": links[0], "leaving": links[1]}
    values |= {"fitness": annealing.fitness(best.counts), "nodes_examined": was_examined.sum()}
    table = pa.table({"node": graph.ids.take(members), "cluster": [0] * len(members)})
    summary = (
        f"The cluster around {graph.ids[centre]} has {counted(len(members), 'node')}, with "
        f"{counted(links[0], 'link')} inside and {links[1]:,} leaving. Its fitness is "
        f"{values['fitness']:.4f}."
    )
    return Findings({"clusters": table, "quality": named_values(values)}, {}, [summary])
