"""Routing a demand: exactly where that is affordable, and otherwise from a sample of roots."""

import numpy as np

from topospectra.errors import LimitError, require
from topospectra.graph import sampling
from topospectra.graph.graph import Graph
from topospectra.routing.estimates import estimate_loads
from topospectra.routing.loads import (
    Loads,
    drop_plan,
    is_reduced,
    open_checkpoint,
    plan_for,
    run_pass,
)
from topospectra.routing.plan import LENGTH_COST
from topospectra.routing.request import Request
from topospectra.routing.samples import Sample, draw_sample
from topospectra.routing.searcher import least_memory
from topospectra.routing.tally import Totals

MAX_ARCS = 2**31 - 16  # a search numbers its steps in 32 bits
MAX_EXACT_WORK = 2.5e11  # roots times arcs
# The bytes for each link in the task that builds a reduced network, or a policy graph.
REDUCTION_BYTES = 220


def check_routing(graph: Graph, routing: str) -> None:
    if routing == "policy":
        cause = "needs AS relationships, and this graph has none; `infer` finds them from BGP paths"
        require(graph.has_relationships, f"--routing policy {cause}")
    arcs = graph.link_count * (1 if graph.directed else 2)
    if arcs > MAX_ARCS:
        raise LimitError(f"link stress takes at most {MAX_ARCS:,} arcs")
    columns = ("length" in graph.attributes) + (routing == "ecmp")
    needed = least_memory(graph.node_count, graph.link_count, arcs, columns)
    if routing == "policy" or is_reduced(graph, Request(routing)):
        needed = max(needed, REDUCTION_BYTES * graph.link_count)
    graph.engine.require_memory("link stress", needed, in_task=True)


def route(graph: Graph, request: Request) -> Loads:
    return route_sample(graph, request, choose_sample(request, graph))


def route_sample(
    graph: Graph, request: Request, sample: Sample | None, *, with_known: bool = True
) -> Loads:
    """Estimate the loads from `sample`, or compute them exactly if it is None."""
    if not graph.link_count:
        return _create_empty_loads(graph)
    if sample:
        return estimate_loads(graph, request, sample)
    with open_checkpoint(graph, [request]) as checkpoint:
        return run_pass(graph, request, checkpoint.depot, "exact", with_known=with_known)


def choose_sample(request: Request, *graphs: Graph) -> Sample | None:
    """Return one sample for graphs on the same nodes, or None to route all of them exactly."""
    demand = request.from_roots(graphs[0].node_count)
    population = int(np.count_nonzero(demand.volumes()))
    if request.routing == "policy" and request.samples:
        # The opposite pass over all senders would be the exact computation.
        population = min(population, int(np.count_nonzero(demand.receives)))
    is_chosen = request.exact or request.samples or population <= sampling.DEFAULT_SAMPLE_SIZE
    work = 0 if is_chosen else max(_measure_work(graph, request, population) for graph in graphs)
    root_count = sampling.choose_sample_size(
        population, work, MAX_EXACT_WORK, exact=request.exact, samples=request.samples
    )
    return draw_sample(graphs[0], request, root_count) if root_count < population else None


def get_search_work(graph: Graph, routing: str) -> int:
    """Return the cost of one root on the whole graph, in arcs of one lane."""
    by_length = "length" in graph.attributes and routing != "policy"
    arc_count = graph.link_count * (2 - graph.directed)
    return (arc_count + 4 * graph.node_count) * (LENGTH_COST if by_length else 1)


def _measure_work(graph: Graph, request: Request, population: int) -> float:
    """Build the network only if the whole graph costs too much and the network may cost less."""
    work = population * get_search_work(graph, request.routing)
    can_shrink = request.routing == "policy" or is_reduced(graph, request)
    if work <= MAX_EXACT_WORK or not can_shrink or not graph.link_count:
        return work
    plan = plan_for(graph, request)
    drop_plan(graph, plan)
    root_count = len(plan.roots.nodes)
    return root_count * plan.work_per_root if root_count > sampling.DEFAULT_SAMPLE_SIZE else 0


def _create_empty_loads(graph: Graph) -> Loads:
    ends = dict.fromkeys(("src", "dst"), np.zeros(0, np.int32))
    block = graph.engine.depot.put(ends | dict.fromkeys(("stress", "forward"), np.zeros(0)))
    return Loads([block], 0.0, np.zeros(graph.node_count), Totals.zeros(), shards=0, resumed=0)
