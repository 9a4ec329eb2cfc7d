"""Products with TTᵀ, where T has a one if a pair's path takes a link. T is never built.

On one source's tree, Tᵀx is a sum down the tree and Ty a sum back up. Trees are kept as far as
there is room, and the others are searched for again at each product.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from topospectra import progress
from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate
from topospectra.graph.graph import Graph
from topospectra.kernels import trees
from topospectra.kernels.brandes import ROOT_ROW_COUNT
from topospectra.kernels.jit import Floats, Integers, read_only
from topospectra.kernels.lanes import aligned, as_rows
from topospectra.routing.network import WAYS
from topospectra.routing.plan import Plan
from topospectra.routing.request import SearchRules
from topospectra.routing.searcher import Mode, Searcher, new_search
from topospectra.routing.tally import Roots

MOST_KEPT_BYTES = 2**27  # by each task
TREE_BYTES = 12  # for each root and node


class _Ground(NamedTuple):
    network: Ref
    rules: SearchRules
    arc_links: Ref
    targets: Floats
    link_count: int
    memory: int


class _Share(NamedTuple):
    kept: list[Ref]
    others: Roots


class Forest:
    """The trees of a plan's roots. Close it to free them and the plan.

    In an estimate, `factors` has a row for each way, and scales these trees' share of each arc.
    """

    def __init__(self, graph: Graph, plan: Plan, factors: Floats | None = None) -> None:
        link_count, self._factors = graph.link_count, factors
        count = link_count if factors is None else factors.size
        # There are many products, and a small one is done before a cluster could start its job.
        size = TREE_BYTES * len(plan.roots.nodes) * graph.node_count + 16 * count
        self._engine = engine = graph.engine.site(size).engine
        self._plan, self._plans_depot = plan, graph.engine.depot
        link_map = concatenate([ref.get() for ref in plan.link_maps])
        arc_links = np.empty(link_count * (2 - graph.directed), np.uint32)
        for index, way in enumerate(WAYS[: 2 - graph.directed]):
            arc_links[link_map[way]] = np.arange(link_count) + index * (count - link_count)
        targets = plan.ends.traffic.receives if plan.ends else np.ones(graph.node_count)
        shared = engine.depot.put({"links": arc_links})
        memory = engine.task_memory
        if engine is not graph.engine:
            memory = graph.engine.memory // engine.slots
        self._ground = _Ground(plan.network, plan.rules, shared, targets, count, memory)
        slots = plan.roots.batches % engine.slots
        shares = [plan.roots.take(slots == at) for at in np.unique(slots)] or [plan.roots]
        self._shares = list(engine.map(partial(_plant, engine.depot, self._ground), shares))

    def times(self, vectors: Floats) -> Floats:
        """Multiply each row."""
        if self._factors is None:
            return self._summed(vectors)
        # Scaling both sides by the square root keeps the operator symmetric.
        scales = np.sqrt(self._factors)
        return self._multiply_by_way(vectors, scales, scales)

    def estimate_rows(self, vectors: Floats) -> Floats:
        """Multiply with the whole factor on the result, which keeps every pair of a link's arcs."""
        assert self._factors is not None
        return self._multiply_by_way(vectors, np.ones(self._factors.shape), self._factors)

    def _multiply_by_way(self, vectors: Floats, before: Floats, after: Floats) -> Floats:
        products = self._summed((vectors[:, np.newaxis] * before).reshape(len(vectors), -1))
        return np.asarray((products.reshape(-1, *after.shape) * after).sum(axis=1))

    def random_loads(self, seed: int) -> Floats:
        """Route demands that are uniform on [0, 2]."""
        loads = self._summed(seed)[0]
        if self._factors is None:
            return loads
        return np.asarray((loads.reshape(self._factors.shape) * self._factors).sum(axis=0))

    def _summed(self, vectors: Floats | int) -> Floats:
        first, *others = self._engine.map(partial(_sum, self._ground, vectors), self._shares)
        return sum(others, first)

    def close(self) -> None:
        kept = [ref for share in self._shares for ref in share.kept]
        self._engine.depot.drop([*kept, self._ground.arc_links])
        self._plans_depot.drop([self._plan.network, *self._plan.link_maps])


def _grown(ground: _Ground, roots: Roots) -> Iterator[Arrays]:
    """Yield a few roots' trees at a time. Their steps name links, not arcs."""
    if not len(roots.nodes):
        return
    arc_links, searcher = (
        ground.arc_links.get()["links"],
        Searcher(ground.network.get(), ground.memory, roots, ground.rules),
    )
    for batch, search, end, weights, chosen in searcher.search(roots):
        assert chosen is not None
        steps = slice(search.first_steps[end])
        yield {
            "roots": batch.nodes,
            "weights": weights.view(float),
            "nodes": search.nodes[:end],
            "first_steps": search.first_steps[: end + 1],
            "arcs": arc_links.take(search.arcs[steps]),
            "ends": search.ends[steps],
            "chosen": chosen[steps],
        }


def _plant(depot: Depot, ground: _Ground, roots: Roots) -> _Share:
    kept, room, done = [], min(MOST_KEPT_BYTES, ground.memory // 4), 0
    for tree in _grown(ground, roots):
        if (room := room - sum(array.nbytes for array in tree.values())) < 0:
            break
        kept.append({name: array.copy() for name, array in tree.items()})
        done += len(tree["roots"])
    return _Share(depot.put_all(kept) if kept else [], roots.take(slice(done, None)))


def _sum(ground: _Ground, vectors: Floats | int, share: _Share) -> Floats:
    targets, ranks = read_only(ground.targets), ground.network.get()["ranks"]
    flows = np.zeros((1 if isinstance(vectors, int) else len(vectors), ground.link_count))
    memory, blank = np.zeros(0), new_search(Mode(1), 0, 0, 0)
    for found in chain((ref.get() for ref in share.kept), _grown(ground, share.others)):
        progress.stop_if_asked()
        tree = {name: read_only(array) for name, array in found.items()}
        roots, weights, chosen = tree.pop("roots"), tree.pop("weights"), tree.pop("chosen")
        end, width = len(tree["nodes"]), len(weights) // ROOT_ROW_COUNT
        if len(memory) < end * width:
            memory = aligned(2 * end, width).reshape(-1)
        rows = memory[: end * width].reshape(end, width)
        search, lanes = (
            blank._replace(rows=as_rows(rows), **tree),
            as_rows(weights.reshape(-1, width)),
        )
        for row, sums in enumerate(flows):
            if isinstance(vectors, int):
                _fill_at_random(rows, vectors, ranks[roots], ranks, tree["nodes"], targets)
            else:
                trees.sum_down(search, end, chosen, read_only(vectors[row]), targets)
            trees.sum_up(search, len(roots), end, chosen, lanes, sums, None, None)
    return flows


def _fill_at_random(
    rows: Floats, seed: int, sources: Integers, ranks: Integers, nodes: Integers, targets: Floats
) -> None:
    """Each source has a stream of its own, by node of the graph, so batches play no part."""
    for lane, source in enumerate(sources):
        demands = np.random.default_rng([seed, source]).uniform(0, 2, len(ranks))
        rows[:, lane] = (demands[ranks] * targets).take(nodes)
