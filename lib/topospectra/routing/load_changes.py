"""The loads before and after a what-if's changes, routing again only what they can affect."""

from typing import NamedTuple

import numpy as np

from topospectra.graph.merging import link_keys
from topospectra.kernels.jit import Floats, Integers
from topospectra.routing.affected import Affected, Block, find_affected
from topospectra.routing.changes import Changes
from topospectra.routing.loads import Estimate, component_sizes, get_directed_loads
from topospectra.routing.network import WAYS
from topospectra.routing.request import Request, Shape
from topospectra.routing.router import choose_sample, route_sample
from topospectra.routing.samples import Sample

# With at most this many senders or receivers, routing twice is quicker than sorting them out.
MAX_FEW_ENDS = 16
# If an estimate's affected blocks hold more of all pairs, their own samples gain too little.
MAX_BLOCK_SHARE = 0.25


class LinkIndex(NamedTuple):
    """The links of both graphs, so that the loads of one can be subtracted from the other's."""

    keys: Integers
    positions: list[Integers]  # by graph, then link: its index in `keys`

    @classmethod
    def from_changes(cls, changes: Changes) -> LinkIndex:
        directed = changes.graphs[0].directed
        graph_keys = [
            link_keys(links["src"], links["dst"], directed=directed) for links in changes.links
        ]
        keys = np.sort(np.concatenate(graph_keys))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return cls(keys, [np.searchsorted(keys, part) for part in graph_keys])


class LoadSums(NamedTuple):
    """Arrays by link are over a `LinkIndex`. The last three are scalar zeros if it is exact."""

    ways: Floats  # forward and backward, by link
    totals: Floats  # pairs, traffic and hops
    bias: Floats  # stress less unbiased stress, by link
    variances: Floats  # of forward, backward and stress, by link
    total_variances: Floats

    def add(self, other: LoadSums, sign: int = 1) -> LoadSums:
        """Variances add as if independent, which overstates those of a paired difference."""
        return LoadSums(
            ways=self.ways + sign * other.ways,
            totals=self.totals + sign * other.totals,
            bias=self.bias + sign * other.bias,
            variances=self.variances + other.variances,
            total_variances=self.total_variances + other.total_variances,
        )


class LoadChange(NamedTuple):
    before: LoadSums
    after: LoadSums
    affected: Affected
    watched_hops: list[Floats]  # before and after, if the request watches any senders
    change_variances: Floats | None = None  # by link
    estimate: Estimate | None = None


class _Router:
    def __init__(self, changes: Changes, index: LinkIndex) -> None:
        self._graphs, self._index = changes.graphs, index
        self.watched_hops: list[Floats] = []
        self.estimates: list[Estimate] = []

    def route(
        self, side: int, request: Request, sample: Sample | None = None, *, with_known: bool = True
    ) -> LoadSums:
        graph, positions = self._graphs[side], self._index.positions[side]
        loads = route_sample(graph, request, sample, with_known=with_known)
        arrays, link_count = loads.gather(graph), len(self._index.keys)
        ways, totals = np.zeros((2, link_count)), loads.totals.by_kind.sum(axis=0)
        ways[:, positions] = get_directed_loads(arrays)
        if loads.watched_hops is not None:
            self.watched_hops.append(loads.watched_hops)
        if not loads.estimate:
            return LoadSums(ways, totals, *np.zeros(3))
        self.estimates.append(loads.estimate)
        bias, variances = np.zeros(link_count), np.zeros((3, link_count))
        bias[positions] = arrays["stress"] - arrays["unbiased_stress"]
        errors = [*(arrays[f"{way}_stderr"] for way in WAYS), arrays["stderr"]]
        variances[:, positions] = np.square(errors)
        return LoadSums(ways, totals, bias, variances, loads.estimate.total_errors**2)


def compute_load_change(
    request: Request, changes: Changes, index: LinkIndex
) -> tuple[Request, LoadChange]:
    """Also return `request` with the senders whose hops were watched."""
    request = request._replace(from_destinations=request.is_reversed)
    router = _Router(changes, index)
    if sample := choose_sample(request, *changes.graphs):
        return request, _estimate_change(router, request, changes, index, sample)
    demand = request.get_demand(changes.graphs[0].node_count)
    senders = np.flatnonzero(demand.sends)
    if (
        request.routing == "policy"
        and len(senders) <= MAX_FEW_ENDS
        and all(graph.link_count for graph in changes.graphs)
    ):
        request = request._replace(watched=senders)
    sides = [demand.receives] if request.routing == "ecmp" else [demand.sends, demand.receives]
    if min(map(np.count_nonzero, sides)) <= MAX_FEW_ENDS:
        affected = Affected.everything(len(demand.sends))
    else:
        affected = find_affected(request, changes)
    before, after = _route_exactly(router, request, changes, affected)
    return request, LoadChange(before, after, affected, router.watched_hops)


def _route_exactly(
    router: _Router, request: Request, changes: Changes, affected: Affected
) -> tuple[LoadSums, LoadSums]:
    shapes = [*map(Shape.of, changes.graphs)]
    is_symmetric = [request.is_symmetric(shape) for shape in shapes]
    if affected.roots.all() or is_symmetric[0] != is_symmetric[1]:
        return router.route(0, request), router.route(1, request)
    if affected.roots.any():
        again = request._replace(roots=affected.roots, pinned=changes.touched)
        rest = router.route(0, again._replace(roots=~affected.roots), with_known=False)
        before, after = (router.route(side, again).add(rest) for side in (0, 1))
        if affected.is_mirrored:
            after = after.add(after).add(before, -1)
    else:
        before = after = router.route(0, request)
    for block in affected.blocks:
        part = _restrict_request(request, block)
        after = after.add(router.route(1, part)).add(router.route(0, part), -1)
    if all(is_symmetric):
        # Its totals come from the components, whatever the roots.
        for sums, graph in zip((before, after), changes.graphs, strict=True):
            sums.totals[:2] = component_sizes(graph).sum() - graph.node_count
    return before, after


def _estimate_change(
    router: _Router, request: Request, changes: Changes, index: LinkIndex, sample: Sample
) -> LoadChange:
    """The affected pairs get samples of their own, and are exact if they have few roots."""
    affected = find_affected(request, changes)
    if len({request.is_symmetric(Shape.of(graph)) for graph in changes.graphs}) > 1:
        request = request._replace(allows_reduction=False)
        sample = choose_sample(request, *changes.graphs) or sample
    pair_share = sum(block.senders.mean() * block.receivers.mean() for block in affected.rerouted)
    if pair_share > MAX_BLOCK_SHARE:
        pinned = request._replace(pinned=changes.touched)
        before, after = (router.route(side, pinned, sample) for side in (0, 1))
        variances = (before.variances + after.variances)[-1]
        return LoadChange(before, after, affected, [], variances, router.estimates[0])

    whole = router.route(0, request, sample)
    old = new = LoadSums(np.zeros(whole.ways.shape), np.zeros(3), *np.zeros(3))
    for block in affected.rerouted:
        part = _restrict_request(request, block)
        if part.get_demand(0).volumes().any():
            part_sample = choose_sample(part, *changes.graphs)
            old = old.add(router.route(0, part, part_sample))
            new = new.add(router.route(1, part, part_sample))
    # The other pairs put nothing on a link that only one of the graphs has.
    is_kept = np.bincount(np.concatenate(index.positions), minlength=len(index.keys)) == 2
    other_ways = np.maximum(whole.ways - old.ways, 0) * is_kept
    change = new.add(old, -1)
    change_variances = np.broadcast_to(change.variances, whole.variances.shape)
    before = whole._replace(
        ways=other_ways + old.ways,
        bias=np.zeros(()),
        variances=np.where(is_kept, whole.variances, old.variances),
    )
    after = before.add(change)._replace(ways=other_ways + new.ways)
    after = after._replace(variances=np.where(is_kept, after.variances, new.variances))
    return LoadChange(before, after, affected, [], change_variances[-1], router.estimates[0])


def _restrict_request(request: Request, block: Block) -> Request:
    demand = request.get_demand(len(block.senders)).among(*block)
    return request._replace(demand=demand, from_destinations=None)
