"""Sharing the roots out among tasks. Each leaves its sums by block of links, never the driver."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.graph.graph import Graph
from topospectra.routing.network import WAYS, on_links
from topospectra.routing.plan import Plan
from topospectra.routing.policy_search import search_policies
from topospectra.routing.request import SearchRules
from topospectra.routing.searcher import search_paths
from topospectra.routing.tally import Ends, Roots, Sums, Tally

# Roots times arcs that one core gets through in a second or two.
SHARD_WORK = 4e9
# Each shard leaves sums for every link, and a rerun after a kill repeats the unfinished ones.
MOST_SUM_BYTES = 2**31
MOST_SHARDS = 4096


class Shard(NamedTuple):
    name: str
    roots: Roots


def deal(graph: Graph, plan: Plan, prefix: str) -> list[Shard]:
    """Deal the batches out in turn, so that each shard has some cheap and some dear ones."""
    engine = graph.engine
    wanted = len(plan.roots.nodes) * plan.work_per_root / SHARD_WORK
    affordable = MOST_SUM_BYTES / (16 * graph.link_count)
    count = max(1, int(min(wanted, affordable, MOST_SHARDS) / engine.slots)) * engine.slots
    shard_of = plan.roots.batches % count
    dealt = np.split(np.argsort(shard_of, kind="stable"), np.bincount(shard_of).cumsum())[:-1]
    return [
        Shard(f"{prefix}-shard-{at}-of-{count}", plan.roots.take(chosen))
        for at, chosen in enumerate(dealt)
    ]


def search_shards(
    graph: Graph, plan: Plan, shards: Sequence[Shard], tally: Tally, kept: Depot
) -> tuple[list[list[Ref]], int]:
    """Return each shard's sums by block, and how many shards an earlier run had finished."""
    finished = kept.find(len(graph.blocks))
    pending = [shard for shard in shards if shard.name not in finished]
    memory = graph.engine.task_memory
    task = partial(
        _search, kept, plan.network, plan.rules, plan.link_maps, plan.ends, memory, tally
    )
    for shard, refs in zip(pending, graph.engine.map(task, pending, track=True), strict=True):
        finished[shard.name] = refs
    return [finished[shard.name] for shard in shards], len(shards) - len(pending)


def _search(
    kept: Depot,
    network: Ref,
    rules: SearchRules,
    link_maps: Sequence[Ref],
    ends: Ends | None,
    memory: int,
    tally: Tally,
    shard: Shard,
) -> list[Ref]:
    search = search_policies if rules.routing == "policy" else search_paths
    roots = shard.roots
    if tally.squares_by_volume:
        roots = roots._replace(scales=np.ones(len(roots.nodes)))
    sums = search(network.get(), rules, roots, ends, memory, tally)
    return kept.put_all(_by_block(sums, link_maps, tally), shard.name)


def _by_block(sums: Sums, link_maps: Sequence[Ref], tally: Tally) -> Iterator[Arrays]:
    """Each block also takes a stretch of the nodes, and a copy of the totals."""
    transit = np.array_split(np.zeros(0) if sums.transit is None else sums.transit, len(link_maps))
    hops = np.array_split(sums.hops.ravel(), len(link_maps))
    for at, ref in enumerate(link_maps):
        link_map = ref.get()
        ways = [way for way in WAYS if way in link_map]
        arrays = {way: on_links(link_map, sums.flows, way) for way in ways}
        if sums.squares is not None:
            power = 1 if tally.squares_by_volume else 2
            for way in ways:
                arrays[f"{way}_squares"] = on_links(link_map, sums.squares, way, power)
        elif tally.is_symmetric:
            arrays["forward"] += arrays.pop("backward")
        yield arrays | {"transit": transit[at], "hops": hops[at], "totals": sums.totals.to_array()}
