"""One exact run of SIS or SIR in continuous time, by Gillespie's method.

An infected node tries each of its links at the same rate, whatever the other end's state. So its
rate of events is fixed, and a tree of sums finds whose turn it is.
"""

import math
from typing import NamedTuple

from topospectra.kernels import chance
from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.jit import Floats, Integers, kernel

SUSCEPTIBLE, INFECTED, RECOVERED = range(3)


class Disease(NamedTuple):
    infection: float
    recovery: float
    afterwards: int  # the state of a node that recovers


@kernel
def spread(
    graph: Adjacency,
    disease: Disease,
    seed: int,
    first: Integers,
    states: Integers,
    rates: Floats,
    times: Floats,
    counts: Integers,
) -> None:
    """Count the infected and the recovered at the `times`. `rates` has two zeros for each node."""
    chance.start(seed)
    for node in first:
        _set_state(graph, disease, states, rates, node, INFECTED)
    now, infected, recovered = _wait(rates), len(first), 0
    for point, time in enumerate(times):
        while now <= time:
            node = _next_node(rates)
            others = neighbours(graph, node)
            if chance.uniform() * rates[len(states) + node] < disease.recovery:
                _set_state(graph, disease, states, rates, node, disease.afterwards)
                infected, recovered = infected - 1, recovered + (disease.afterwards == RECOVERED)
            else:
                other = others[chance.below(len(others))]
                if states[other] == SUSCEPTIBLE:
                    _set_state(graph, disease, states, rates, other, INFECTED)
                    infected += 1
            now += _wait(rates)
        counts[point, 0], counts[point, 1] = infected, recovered


@kernel
def _wait(rates: Floats) -> float:
    return -math.log(1 - chance.uniform()) / rates[1] if rates[1] else math.inf


@kernel
def _set_state(
    graph: Adjacency, disease: Disease, states: Integers, rates: Floats, node: int, state: int
) -> None:
    states[node], place = state, len(states) + node
    rate = disease.recovery + disease.infection * len(neighbours(graph, node))
    rates[place] = rate if state == INFECTED else 0.0
    while place > 1:
        place //= 2
        rates[place] = rates[2 * place] + rates[2 * place + 1]


@kernel
def _next_node(rates: Floats) -> int:
    place, draw = 1, chance.uniform() * rates[1]
    while 2 * place < len(rates):
        place *= 2
        if draw >= rates[place] and rates[place + 1] > 0:
            draw, place = draw - rates[place], place + 1
    return place - len(rates) // 2
