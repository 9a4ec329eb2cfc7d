"""Counting the pairs whose route a change removes, brings, lengthens or shortens."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topospectra.engine import Arrays
from topospectra.graph import sampling
from topospectra.graph.components import components
from topospectra.graph.rows import as_csr, reached_from
from topospectra.kernels.brandes import TIE
from topospectra.kernels.distances import ROOTS
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.policy import KIND_BITS
from topospectra.routing import router
from topospectra.routing.affected import Block
from topospectra.routing.changes import Changes
from topospectra.routing.demand import Demand
from topospectra.routing.policy_graph import build_policy_graph
from topospectra.routing.request import Request, SearchRules
from topospectra.routing.rulers import Ruler, costs_of, is_unreached, path_ruler, policy_keys

OUTCOMES = ("lost", "gained", "lengthened", "shortened")
# The rows of `Outcomes`: one for each outcome, then the traffic of the lost pairs.
LOST, GAINED, LENGTHENED, SHORTENED, TRAFFIC_LOST = range(5)
_ROW_COUNT = 5
_REACHABILITY_ROWS = [LOST, GAINED, TRAFFIC_LOST]
# With --samples, only counts that cost this share of the usual limit are exact.
SAMPLED_WORK_SHARE = 0.1


class Outcomes(NamedTuple):
    """Counts by row and source. A variance is 0 where the count is exact."""

    counts: Floats
    variances: Floats
    total_variances: Floats

    @classmethod
    def from_counts(cls, counts: Floats) -> Outcomes:
        return cls(counts, np.zeros(counts.shape), np.zeros(_ROW_COUNT))

    def replace_reachability(self, other: Outcomes) -> Outcomes:
        for array, other_array in zip(self, other, strict=True):
            array[_REACHABILITY_ROWS] = other_array[_REACHABILITY_ROWS]
        return self


def get_surviving_demand(request: Request, changes: Changes) -> Demand:
    """The pairs of a node that fails are not counted: they are lost by definition."""
    node_count = changes.graphs[0].node_count
    is_alive = ~np.isin(np.arange(node_count), changes.failed)
    return request.get_demand(node_count).among(is_alive, is_alive)


def count_outcomes(request: Request, changes: Changes, moved: Sequence[Block]) -> Outcomes:
    """`moved` holds every pair whose distance changes. Only pairs with a demand count."""
    demand = get_surviving_demand(request, changes)
    if request.routing != "policy" and not changes.graphs[0].directed:
        can_move = _find_movable_nodes(changes)
        outcomes = _compare_blocks(request, changes, demand.among(can_move, can_move), moved)
        return outcomes.replace_reachability(_compare_components(changes, demand))
    outcomes = _compare_blocks(request, changes, demand, moved)
    if request.routing != "policy" and outcomes.total_variances.any():
        return outcomes.replace_reachability(count_lost_pairs(request, changes))
    return outcomes


def count_lost_pairs(request: Request, changes: Changes) -> Outcomes:
    """Fill only the rows on reachability, which costs less. It does not apply to policy routing."""
    demand = get_surviving_demand(request, changes)
    if not changes.graphs[0].directed:
        return _compare_components(changes, demand)
    return _compare_blocks(request, changes, demand, _find_reachability_blocks(changes))


def _compare_components(changes: Changes, demand: Demand) -> Outcomes:
    before, after = map(components, changes.graphs)
    both = np.unique(before.astype(np.int64) << 32 | after, return_inverse=True)[1]
    pairs, counts = demand.as_pairs(), np.zeros((_ROW_COUNT, len(both)))
    counts[LOST] = pairs.volumes(before) - pairs.volumes(both)
    counts[GAINED] = pairs.volumes(after) - pairs.volumes(both)
    counts[TRAFFIC_LOST] = (demand.volumes(before) - demand.volumes(both)) * (counts[LOST] > 0)
    return Outcomes.from_counts(counts)


def _find_movable_nodes(changes: Changes) -> np.ndarray:
    """A detour or a shortcut joins two ends of changed links, within one component."""
    mask = np.zeros(changes.graphs[0].node_count, bool)
    for graph, ends in zip(changes.graphs, (changes.added, changes.removed), strict=True):
        labels = components(graph)
        mask |= np.bincount(labels[np.unique(ends)], minlength=len(labels))[labels] > 1
    return mask


def _find_reachability_blocks(changes: Changes) -> list[Block]:
    """Return blocks that hold every pair of a directed graph that loses or gains a route.

    Take a pivot in the largest strong component. A pair that uses a changed arc either also has a
    route through the pivot, which one of its ends must then lose, or the arc is off those routes.
    """
    node_count = changes.graphs[0].node_count
    matrices = [as_csr(node_count, links["src"], links["dst"]) for links in changes.links]
    _, labels = sparse.csgraph.connected_components(matrices[0] * matrices[1], connection="strong")
    pivot = labels == np.bincount(labels).argmax()
    masks = []
    for oriented, end in ([matrix.T.tocsr() for matrix in matrices], 0), (matrices, 1):
        reaches = [reached_from(matrix, pivot) for matrix in oriented]
        opposites = [reached_from(matrix.T.tocsr(), pivot) for matrix in oriented]
        mask = reaches[0] != reaches[1]
        for matrix, opposite, ends in zip(
            oriented, opposites, (changes.removed, changes.added), strict=True
        ):
            if len(starts := ends[~opposite[ends[:, end]], end]):
                mask |= reached_from(matrix, np.isin(np.arange(node_count), starts))
        masks.append(mask)
    senders, receivers = masks
    return [Block(senders, np.ones(node_count, bool)), Block(~senders, receivers)]


def _compare_blocks(
    request: Request, changes: Changes, demand: Demand, blocks: Sequence[Block]
) -> Outcomes:
    parts = [_compare_distances(request, changes, demand.among(*block)) for block in blocks]
    return Outcomes(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]


def _compare_distances(request: Request, changes: Changes, demand: Demand) -> Outcomes:
    """Search from the side with fewer nodes or, if that costs too much, from sampled receivers."""
    graph = changes.graphs[0]
    sender_count, receiver_count = (
        int(np.count_nonzero(volumes)) for volumes in (demand.sends, demand.receives)
    )
    if not (sender_count and receiver_count):
        return Outcomes.from_counts(np.zeros((_ROW_COUNT, graph.node_count)))
    is_reversed = request.routing == "policy" or bool(receiver_count < sender_count)
    population = receiver_count if is_reversed else sender_count
    work = float(population * router.get_search_work(graph, request.routing))
    if request.routing == "policy":
        work *= min(0.01 + 8 * sender_count / graph.node_count, 1)
    max_work = router.MAX_EXACT_WORK * (SAMPLED_WORK_SHARE if request.samples else 1)
    root_count = sampling.choose_sample_size(
        population, work, max_work, exact=request.exact, default_size=request.samples
    )
    is_sampled = root_count < population
    # Sampled senders would leave most rows of the table by source empty.
    is_reversed |= is_sampled
    demand = demand.transposed() if is_reversed else demand
    roots = np.flatnonzero(demand.sends)
    if is_sampled:
        strata, rng = np.zeros(graph.node_count, int), np.random.default_rng(request.seed)
        roots = sampling.draw_roots(np.sign(demand.sends), strata, root_count, rng).nodes
    shares = np.array_split(roots, min(graph.engine.slots, -(-len(roots) // ROOTS)))
    rules = request.rules._replace(is_reversed=is_reversed)
    task = partial(_count, rules, graph.directed, changes.links, demand)
    counts, squares = (
        np.sum(parts, axis=0) for parts in zip(*graph.engine.map(task, shares), strict=True)
    )
    if not is_sampled:
        return Outcomes.from_counts(counts)
    scale = receiver_count / root_count
    factor = scale * (scale - 1)
    # Adding one receiver's worth keeps the error above 0 where all sampled ones agree.
    variances = (counts * np.maximum(1 - counts / root_count, 0) + 1) * (demand.receives > 0)
    total_variances = np.maximum(squares - counts.sum(axis=1) ** 2 / root_count, 0)
    receiver_totals = [
        part.volumes().sum() / receiver_count for part in (demand.as_pairs(), demand)
    ]
    total_variances += np.repeat(receiver_totals, [TRAFFIC_LOST, 1]) ** 2
    return Outcomes(counts * scale, variances * factor, total_variances * factor)


def _count(
    rules: SearchRules,
    directed: bool,
    links: tuple[Arrays, Arrays],
    demand: Demand,
    roots: Integers,
) -> tuple[Floats, Floats]:
    # Only a policy's work grows with the nodes that are asked about.
    node_count = len(demand.sends)
    others = np.flatnonzero(demand.receives) if rules.routing == "policy" else np.arange(node_count)
    rulers = [_create_ruler(rules, directed, arrays, others, node_count) for arrays in links]
    counts, squares = np.zeros((_ROW_COUNT, node_count)), np.zeros(_ROW_COUNT)
    for start in range(0, len(roots), ROOTS):
        batch = roots[start : start + ROOTS]
        before, after = (ruler(batch) for ruler in rulers)
        by_root = add_outcomes(before, after, demand, batch, others, rules.is_reversed, counts)
        squares += (by_root**2).sum(axis=1)
    return counts, squares


def count_watched_outcomes(request: Request, changes: Changes, hops: Sequence[Floats]) -> Outcomes:
    """Compare the `watched_hops` of a policy routing before and after."""
    assert request.watched is not None
    demand = get_surviving_demand(request, changes)
    roots, mask = np.flatnonzero(demand.receives), demand.sends[request.watched] > 0
    before, after = (np.asarray(rows, np.int32)[roots][:, mask] for rows in hops)
    counts = np.zeros((_ROW_COUNT, len(demand.sends)))
    add_outcomes(before, after, demand.transposed(), roots, request.watched[mask], True, counts)
    return Outcomes.from_counts(counts)


def add_outcomes(
    before: np.ndarray,
    after: np.ndarray,
    demand: Demand,
    roots: Integers,
    others: Integers,
    is_reversed: bool,
    counts: Floats,
) -> Floats:
    """Compare distances from `roots` to `others`, between which `demand` runs.

    Add the outcomes to `counts`, which is by source, and return them by root.
    """
    differ = ~np.isclose(before, after, TIE, 0) if before.dtype == float else before != after
    differ &= demand.receives.take(others) > 0
    lanes, columns = np.divmod(np.flatnonzero(differ), len(others))
    volumes = demand.get_volumes(roots[lanes], others[columns])
    lanes, columns, volumes = (array[volumes > 0] for array in (lanes, columns, volumes))
    before, after = before[lanes, columns], after[lanes, columns]
    conditions = [is_unreached(after), is_unreached(before), after > before]
    outcomes = np.select(conditions, [LOST, GAINED, LENGTHENED], SHORTENED)
    lost_volumes = volumes * (outcomes == LOST)

    def count_by(keys: Integers, key_count: int) -> Floats:
        rows = np.bincount(outcomes * key_count + keys, minlength=_ROW_COUNT * key_count) * 1.0
        rows[-key_count:] = np.bincount(keys, lost_volumes, key_count)
        return rows.reshape(_ROW_COUNT, key_count)

    by_root = count_by(lanes, len(roots))
    if not is_reversed:
        counts[:, roots] += by_root
    elif len(columns):
        counts[:, others] += count_by(columns, len(others))
    return by_root


def _create_ruler(
    rules: SearchRules, directed: bool, links: Arrays, others: Integers, node_count: int
) -> Ruler:
    if rules.routing == "policy":
        graph = build_policy_graph(links, np.isin(np.arange(node_count), others), rules)
        keys = policy_keys(graph, rules, others)
        return lambda roots: keys(roots) >> KIND_BITS
    return path_ruler(costs_of(links, node_count, directed=directed, is_reversed=rules.is_reversed))
