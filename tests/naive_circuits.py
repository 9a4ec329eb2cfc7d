"""Routing over individual circuits by listing every path, and random multigraphs for it."""

import itertools
import random
from collections import Counter
from typing import NamedTuple

COLUMNS = "link_id,src,dst,length,reverse_length,capacity,reverse_capacity,srlg"


class Circuit(NamedTuple):
    link_id: str
    src: str
    dst: str
    length: int
    reverse_length: int
    capacity: float
    reverse_capacity: float
    srlg: str


def create_circuits(seed, node_count=6, circuit_count=11):
    """Even seeds have lengths that differ by direction. Some graphs are disconnected."""
    rng, circuits = random.Random(seed), []
    for number in range(circuit_count):
        ends = rng.sample("abcdefghij"[:node_count], 2)
        if circuits and rng.random() < 0.3:
            ends = rng.sample(rng.choice(circuits)[1:3], 2)
        length, capacity = rng.choice([1, 1, 2, 3]), rng.choice([10, 40, 100])
        reverse_length = rng.choice([length, length, 1, 4]) if seed % 2 == 0 else length
        reverse_capacity = rng.choice([capacity, capacity, 25])
        values = length, reverse_length, capacity, reverse_capacity
        circuits.append(Circuit(f"L{number:02}", *ends, *values, f"duct{number % 3}"))
    return circuits


def format_csv(circuits):
    return "\n".join([COLUMNS, *(",".join(map(str, circuit)) for circuit in circuits)]) + "\n"


def list_arcs(circuits):
    """Map each (link_id, tail, head) to its length and capacity."""
    arcs = {}
    for circuit in circuits:
        link_id, src, dst = circuit[:3]
        arcs[link_id, src, dst] = circuit.length, circuit.capacity
        arcs[link_id, dst, src] = circuit.reverse_length, circuit.reverse_capacity
    return arcs


def list_shortest_paths(arcs, source, target):
    """Return the least length, and the paths of arcs that have it."""

    def extend(path, visited):
        if visited[-1] == target:
            yield path
            return
        for arc in arcs:
            if arc[1] == visited[-1] and arc[2] not in visited:
                yield from extend((*path, arc), (*visited, arc[2]))

    lengths = {path: sum(arcs[arc][0] for arc in path) for path in extend((), (source,))}
    least = min(lengths.values(), default=None)
    return least, [path for path, length in lengths.items() if length == least]


def compute_shares(paths, routing):
    if routing == "ecmp":
        exits = Counter(tail for _, tail, _ in set(itertools.chain(*paths)))
        shares = dict.fromkeys(paths, 1.0)
        for path in paths:
            for _, tail, _ in path:
                shares[path] /= exits[tail]
        return shares
    # A shortest path is a sequence of nodes, whose parallel circuits share its traffic.
    by_nodes = {path: (path[0][1], *(head for _, _, head in path)) for path in paths}
    variants = Counter(by_nodes.values())
    chosen = [min(variants, key=lambda nodes: nodes[::-1])] if routing == "single" else variants
    return {
        path: 1 / len(chosen) / variants[nodes]
        for path, nodes in by_nodes.items()
        if nodes in chosen
    }


class Routing(NamedTuple):
    loads: Counter  # by (link_id, tail, head)
    utilisations: dict  # by link_id, in the fuller direction
    distances: dict  # by pair that has a route


def route_circuits(circuits, demand, routing):
    arcs, loads, distances = list_arcs(circuits), Counter(), {}
    for pair, volume in demand.items():
        distance, paths = list_shortest_paths(arcs, *pair)
        if paths:
            distances[pair] = distance
            for path, share in compute_shares(paths, routing).items():
                loads.update(dict.fromkeys(path, share * volume))
    utilisations = {
        circuit.link_id: max(loads[arc] / arcs[arc][1] for arc in list_arcs([circuit]))
        for circuit in circuits
    }
    return Routing(loads, utilisations, distances)
