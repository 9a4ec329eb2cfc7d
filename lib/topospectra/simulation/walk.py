"""How fast a random walk on the largest component mixes, and how long it takes to cover it."""

import math
from functools import partial

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays
from topospectra.graph.arcs import degrees_of
from topospectra.graph.components import joined
from topospectra.graph.gathering import unweighted
from topospectra.graph.graph import Graph
from topospectra.graph.merging import undirected
from topospectra.graph.operator import PANEL, Step
from topospectra.graph.sampling import choose_sample_size
from topospectra.graph.views import apply_views
from topospectra.kernels import chance
from topospectra.kernels.adjacency import Adjacency, neighbours
from topospectra.kernels.jit import Floats, Integers, kernel
from topospectra.results.findings import Findings, named_values
from topospectra.simulation.runs import Plan, repeated, stderr
from topospectra.spectral.matrices import Form, Problem
from topospectra.spectral.pairs import Solving, eigenpairs

MIXED = 0.25
# Nodes times links, up to which the walk is followed from every start.
MAX_EXACT_WORK = 10**7
# Entries multiplied for the mixing time, and steps in a covering run: about a minute each.
MOST_WORK, MOST_STEPS = 2 * 10**10, 5 * 10**8


def walk(graph: Graph, plan: Plan) -> Findings:
    node_count = graph.node_count
    graph = apply_views(unweighted(undirected(graph)), largest_component=True)
    size, solving = graph.node_count, Solving(1e-8, 20_000, plan.seed, "right")
    top = eigenpairs(graph, Form("normalized"), 2, solving)
    sides = joined(graph, partial(_both_sides, size), 2 * size)
    is_lazy = bool(sides[0] != sides[size])  # the graph is bipartite
    modulus, slow = (1 + top.values[1]) / 2, [top.weights[1]]
    if not is_lazy:
        bottom = eigenpairs(graph, Form("negated"), 1, solving)
        modulus, slow = max(top.values[1], bottom.values[0]), [*slow, bottom.weights[0]]
    relaxation, degrees = 1 / (1 - modulus), degrees_of(graph)

    work = size * graph.link_count
    is_exact = choose_sample_size(size, work, MAX_EXACT_WORK, default_size=1) == size
    # The walk is slowest from where the slowest eigenvectors are largest.
    orders = [np.argsort(vector, kind="stable") for vector in slow]
    starts = np.arange(size) if is_exact else np.unique([own[[0, 1, -2, -1]] for own in orders])
    steps, distances = _mixing(top.problem, degrees, starts, is_lazy)
    is_mixed = distances[-1] <= MIXED
    mixing = steps[np.argmax(np.less_equal(distances, MIXED))] if is_mixed else steps[-1] + 1

    covers = np.array(repeated(graph, _cover, plan), float)
    is_covered = covers.max() < MOST_STEPS
    values = {
        "nodes": size,
        "lazy": is_lazy,
        "second_modulus": modulus,
        "relaxation_time": relaxation,
        "mixing_time" + "_at_least" * (not (is_exact and is_mixed)): mixing,
        "mixing_lower_bound": (relaxation - 1) * math.log(1 / (2 * MIXED)),
        "mixing_upper_bound": relaxation * math.log(degrees.sum() / (MIXED * degrees.min())),
        "cover_time" + "_at_least" * (not is_covered): covers.mean(),
        "cover_time_stderr": stderr(covers) if plan.runs > 1 else None,
    }
    summary = (
        f"The {'lazy ' * is_lazy}walk mixes in {'at least ' * (not (is_exact and is_mixed))}"
        f"{mixing:,} steps. A plain walk from a uniform node visits all {size:,} in "
        f"{'about' if is_covered else 'over'} {covers.mean():,.0f}."
    )
    curve = pa.table({"steps": steps, "distance": distances})
    assumptions = []
    if size < node_count:
        assumptions.append(
            f"The walk covers only the largest component: {size:,} of {node_count:,} nodes."
        )
    return Findings(
        {"curve": curve, "thresholds": named_values(values)}, {}, [summary], assumptions
    )


def _both_sides(size: int, links: Arrays) -> tuple[Integers, Integers]:
    """Link each node to its neighbours' copies. Only an odd cycle joins a node to its own."""
    src, dst = links["src"], links["dst"]
    return np.concatenate([src, dst]), np.concatenate([dst, src]) + size


def _mixing(
    problem: Problem, degrees: Integers, starts: Integers, is_lazy: bool
) -> tuple[list[int], list[float]]:
    """Follow the largest total variation distance, in growing strides, down to MIXED."""
    operator, step = problem.operator, Step(0.5, 0.5, 0.0) if is_lazy else Step(1.0, 0.0, 0.0)
    roots = np.sqrt(degrees[problem.order.nodes])[:, np.newaxis]
    columns = problem.order.positions[np.resize(starts, -(-len(starts) // PANEL) * PANEL)]
    # The symmetric operator moves the chances divided by the roots of the degrees.
    block = [
        (np.arange(len(roots))[:, np.newaxis] == own) / roots for own in columns.reshape(-1, PANEL)
    ]
    settled = roots**2 / degrees.sum()

    def distance(panels: list[Floats]) -> float:
        return max(float(np.abs(own * roots - settled).sum(axis=0).max()) / 2 for own in panels)

    steps, distances, longest = [0], [distance(block)], math.inf
    most = MOST_WORK // (len(block) * (degrees.sum() + 10 * len(degrees)) + 1000)
    while distances[-1] > MIXED and steps[-1] < most:
        stride = int(max(min(steps[-1] // 8, longest), 1))
        moved = [panel.copy() for panel in block]
        operator.recur(
            moved, [[step] * stride] * len(block), [np.zeros(own.shape) for own in block]
        )
        if (reached := distance(moved)) <= MIXED and stride > 1:
            longest = stride // 2
        else:
            block, steps, distances = moved, [*steps, steps[-1] + stride], [*distances, reached]
    return steps, distances


def _cover(rows: Adjacency, rng: np.random.Generator) -> int:
    return _walk_to_all(rows, chance.seed_from(rng), np.zeros(rows.size, bool), MOST_STEPS)


@kernel
def _walk_to_all(graph: Adjacency, seed: int, visited: np.ndarray, limit: int) -> int:
    chance.start(seed)
    node, unvisited = chance.below(len(visited)), len(visited)
    for step in range(limit):
        unvisited, visited[node] = unvisited - (not visited[node]), True
        if not unvisited:
            return step
        others = neighbours(graph, node)
        node = others[chance.below(len(others))]
    return limit
