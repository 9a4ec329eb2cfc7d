"""One pass of searches, from all roots or from a sample, and the loads that it adds up."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.engine.checkpoint import Checkpoint
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate
from topospectra.graph.arcs import sum_over_blocks
from topospectra.graph.circuits import get_block_pairs
from topospectra.graph.components import components
from topospectra.graph.graph import Graph
from topospectra.kernels import grouping
from topospectra.kernels.jit import Floats, Integers
from topospectra.routing.network import WAYS
from topospectra.routing.plan import Plan, make_plan
from topospectra.routing.request import Request, Shape
from topospectra.routing.searcher import WIDTH
from topospectra.routing.shards import deal, search_shards
from topospectra.routing.tally import Tally, Totals

# Reducing takes the whole graph in one task.
MOST_REDUCED_LINKS = 5_000_000


class Estimate(NamedTuple):
    root_count: int
    population: int
    total_errors: Floats  # the standard errors of the routed pairs, their traffic and its hops


class Loads(NamedTuple):
    """Each block has src, dst, stress and forward. For an estimate's, see `estimates`."""

    blocks: list[Ref]
    max_stress: float
    transit: Floats  # by node
    totals: Totals
    shards: int
    resumed: int
    watched_hops: Floats | None = None  # by destination, then watched sender
    estimate: Estimate | None = None

    def gather(self, graph: Graph) -> Arrays:
        """Bring the links' loads to this process, and free their blocks."""
        arrays = concatenate([block.get() for block in self.blocks])
        graph.engine.depot.drop(self.blocks)
        return arrays


class _BlockSum(NamedTuple):
    ref: Ref
    hops: float
    max_stress: float
    transit: Floats
    totals: Floats
    watched_hops: Floats


def get_directed_loads(arrays: Arrays) -> Floats:
    """Return the rows `forward` and `backward` of a block of loads."""
    return np.array([arrays["forward"], np.maximum(arrays["stress"] - arrays["forward"], 0)])


def open_checkpoint(graph: Graph, requests: Sequence[Request]) -> Checkpoint:
    return Checkpoint(
        graph.engine,
        "stress",
        lambda: (graph.fingerprint(), [request.digest() for request in requests]),
    )


def run_pass(
    graph: Graph,
    request: Request,
    checkpoints: Depot,
    name: str,
    *,
    with_known: bool = True,
    squares_by_volume: bool = False,
) -> Loads:
    """Search from `request.sample`, or from every root. Finished shards go to `checkpoints`.

    With a sample or `squares_by_volume` (see `Tally`), blocks also have `WAY_searched` and
    `WAY_squares`. Without `with_known`, a symmetric pass leaves out the loads that its reduced
    network knows for all roots at once.
    """
    engine, is_symmetric = graph.engine, request.is_symmetric(Shape.of(graph))
    plan = plan_for(graph, request)
    tally = Tally(bool(request.sample) or squares_by_volume, is_symmetric, squares_by_volume)
    by_shard, resumed = search_shards(graph, plan, deal(graph, plan, name), tally, checkpoints)
    by_block = list(zip(graph.blocks, plan.link_maps, *by_shard, strict=True))
    task = partial(_add_up, engine.depot, tally, with_known or not is_symmetric)
    sums = list(engine.map(task, by_block))
    drop_plan(graph, plan)

    blocks, (totals, transit) = [block.ref for block in sums], plan.known or (Totals.zeros(), 0.0)
    totals = Totals.from_array(totals.to_array() + sums[0].totals)
    if request.routing != "policy":
        totals.by_kind[0, 2] = sum(block.hops for block in sums)
    if is_symmetric:
        totals.by_kind[0, :2] = component_sizes(graph).sum() - graph.node_count
        transit = derive_symmetric_transit(graph, blocks)
    else:
        transit = transit + _by_node(
            np.concatenate([block.transit for block in sums]), plan.stands_for
        )
    hops = None
    if request.watched is not None:
        hops = np.concatenate([block.watched_hops for block in sums])
        hops = hops.reshape(-1, len(request.watched))[plan.stands_for]
    max_stress = max(block.max_stress for block in sums)
    return Loads(blocks, max_stress, transit, totals, len(by_shard), resumed, hops)


def plan_for(graph: Graph, request: Request) -> Plan:
    shape = Shape.of(graph)
    sizes = component_sizes(graph) if request.is_symmetric(shape) else None
    task = partial(make_plan, graph.engine.depot, shape, request, is_reduced(graph, request), sizes)
    [plan] = graph.engine.map(task, [get_block_pairs(graph)])
    return plan


def drop_plan(graph: Graph, plan: Plan) -> None:
    graph.engine.depot.drop([plan.network, *plan.link_maps])


def component_sizes(graph: Graph) -> Integers:
    labels = components(graph)
    return np.bincount(labels)[labels]


def is_reduced(graph: Graph, request: Request) -> bool:
    is_reducible = request.routing == "shortest" and request.allows_reduction
    if not is_reducible or graph.link_count > MOST_REDUCED_LINKS:
        return False
    if not Shape.of(graph).has_symmetric_distances:
        return False
    if not request.demand:
        return True
    roots = np.count_nonzero(request.from_roots(graph.node_count).sends)
    return "length" not in graph.attributes and bool(roots > WIDTH)


def _by_node(sums: Floats, stands_for: Integers) -> Floats:
    """Share what a node of the network has among those that it stands for."""
    shared, kept = np.zeros(len(stands_for)), stands_for >= 0
    if len(sums):
        shared[kept] = (sums / np.maximum(np.bincount(stands_for[kept]), 1))[stands_for[kept]]
    return shared


def _add_up(depot: Depot, tally: Tally, with_known: bool, refs: Sequence[Ref]) -> _BlockSum:
    """Add one block's sums in the order of the shards, so that a rerun gives the same bits."""
    links, link_map, *shards = (ref.get() for ref in refs)
    zeros = np.broadcast_to(0.0, len(links["src"]))
    sums = {"totals": Totals.zeros().to_array(), "transit": np.zeros(0), "hops": np.zeros(0)}
    sums |= {name: np.zeros(len(part)) for name, part in (shards[0] if shards else {}).items()}
    for shard in shards:
        for name, part in shard.items():
            sums[name] += part
    forward, backward = (
        sums.get(way, zeros) + link_map.get(f"{way}_known", 0.0) * with_known for way in WAYS
    )
    stress = forward + backward
    arrays = {"src": links["src"], "dst": links["dst"], "stress": stress}
    arrays["forward"] = stress / 2 if tally.is_symmetric and not tally.squares else forward
    if tally.squares:
        for way in (way for way in WAYS if way in link_map):
            arrays[f"{way}_searched"] = sums.get(way, zeros)
            arrays[f"{way}_squares"] = sums.get(f"{way}_squares", zeros)
        if tally.is_symmetric and "forward_share" in link_map:
            arrays["is_exact"] = (link_map["forward_share"] == 0).astype(np.uint8)
    return _BlockSum(
        ref=depot.put(arrays),
        hops=float(stress.sum()),
        max_stress=float(stress.max(initial=0)),
        transit=sums["transit"],
        totals=sums["totals"],
        watched_hops=sums["hops"],
    )


def derive_symmetric_transit(graph: Graph, blocks: Sequence[Ref]) -> Floats:
    """What enters a node, less the one unit from each node of its component, passes through."""
    inflow = sum_inflow(graph, blocks)
    transit = inflow - (component_sizes(graph) - 1)
    return np.where(transit > 2e-12 * inflow, transit, 0.0)


def sum_inflow(graph: Graph, blocks: Sequence[Ref]) -> Floats:
    """Return the load that enters each node."""
    return sum_over_blocks(graph, partial(_sum_inflow, graph.node_count), blocks)


def _sum_inflow(node_count: int, blocks: Sequence[Ref]) -> Floats:
    sums = np.zeros(node_count)
    for block in blocks:
        links = block.get()
        grouping.add(links["dst"], links["forward"], sums)
        grouping.add(links["src"], links["stress"] - links["forward"], sums)
    return sums
