"""Running the policy kernels over batches of destinations."""

import numpy as np

from topospectra.engine import Arrays
from topospectra.kernels import distances, policy
from topospectra.kernels.jit import Floats, Integers, read_only
from topospectra.routing.request import SearchRules
from topospectra.routing.searcher import Found, Searcher
from topospectra.routing.tally import Ends, Roots, Sums, Tally

# The limit for a search that is not part of a shard. Pages that it never touches cost nothing.
DRIVER_SEARCH_BYTES = 2**30
MIN_DIGIT_COUNT = 4


class PolicySearcher(Searcher):
    """Its nodes are the states of a `PolicyGraph`."""

    def __init__(self, arrays: Arrays, memory: int, roots: Roots, rules: SearchRules) -> None:
        node_count, state_count = len(arrays["root_order"]), len(arrays["copies"])
        routed_count = (state_count - node_count) // 2
        self.states = policy.States(
            arrays["state_nodes"], arrays["state_kinds"], node_count, routed_count
        )
        self._prefers_length = rules.preference == "length"
        self._workspace = policy.FloodWorkspace(
            offered=np.zeros(state_count, np.uint16),
            is_queued=np.zeros(state_count, np.uint8),
            queue=np.empty(node_count + 1, np.uint32),
            reached=np.empty(state_count + 1, np.uint32),
        )
        self._previous_end = 0
        super().__init__(arrays, memory, roots, rules)

    def _count_paths(self, sources: Integers) -> tuple[int, float]:
        assert self.parallel is not None
        end = policy.find_routes(
            self.network,
            self.parallel,
            self.states,
            self._prefers_length,
            sources,
            self._workspace,
            self._search,
            self._previous_end,
        )
        self._previous_end = max(end, 0)
        return end, 0.0

    def get_route_keys(self, found: Found, columns: Integers, column_count: int) -> Integers:
        """Return a row of route keys for each root. `columns` is by node, and -1 leaves one out."""
        keys = np.full((len(found.roots.nodes), column_count), policy.UNROUTED, np.int32)
        policy.write_route_keys(self.states, found.search, found.end, columns, keys)
        return keys


def index_columns(nodes: Integers, node_count: int) -> Integers:
    """Return each node's index in `nodes`, or -1."""
    columns = np.full(node_count, -1, np.int32)
    columns[nodes] = np.arange(len(nodes))
    return read_only(columns)


def search_policies(
    arrays: Arrays, rules: SearchRules, roots: Roots, ends: Ends | None, memory: int, tally: Tally
) -> Sums:
    """Return the flows by slot and the transit by node."""
    assert ends
    watched, node_count = arrays["watched"], len(arrays["root_order"])
    sums = Sums(len(arrays["copies"]), len(arrays["heads"]), memory, tally)
    sums.hops = np.zeros((node_count, len(watched)))
    searcher = PolicySearcher(arrays, sums.spare_memory, roots, rules)
    states, columns = searcher.states, index_columns(watched, node_count)
    wave = distances.Wave.of(node_count) if "plain_heads" in arrays else None
    lane_sums, group = np.empty((2, 512)), None
    for batch in roots.in_batches():
        if group != (group := ends.traffic.groups[batch.nodes[0]]):
            sent, sender_counts = (
                read_only(side.take(states.nodes)) for side in ends.toward(batch.nodes[0])
            )
        if wave:
            plain = arrays["plain_starts"], arrays["plain_heads"], read_only(batch.nodes)
            digit_count = distances.search_levels(*plain, wave, True, None)
            # Each length compiles a kernel, so round it up.
            padded_count = MIN_DIGIT_COUNT if digit_count <= MIN_DIGIT_COUNT else distances.DIGITS
            wave.digits[digit_count:padded_count] = 0
            digits = tuple(wave.digits[:padded_count])
        first_lane = 0
        for found in searcher.search(batch):
            if not tally.squares_by_volume:
                visits = states, found.search, len(found.roots.nodes), found.end
                policy.fill_lane_sums(found.roots.counts, lane_sums[0])
                policy.fill_lane_sums(found.roots.weights, lane_sums[1])
                policy.count_routes(*visits, lane_sums, sent, sender_counts, sums.totals.by_kind)
            if wave:
                policy.count_detours(
                    *visits, lane_sums[0], sender_counts, digits, first_lane, sums.totals.extra_hops
                )
            if len(watched):
                keys = searcher.get_route_keys(found, columns, len(watched))
                sums.hops[found.roots.nodes] = keys >> policy.KIND_BITS
            searcher.add_flows(found, sent, sums)
            if tally.squares and not tally.squares_by_volume:
                sums.add_moments(found.roots, searcher.sum_by_root(found, sent, sender_counts))
            first_lane += len(found.roots.nodes)
    fold_states(arrays, sums)
    return sums


def fold_states(arrays: Arrays, sums: Sums) -> None:
    """Turn the sums by arc and state into sums by slot and node."""

    def sum_by_slot(values: Floats) -> Floats:
        return np.bincount(arrays["slots"], values, int(arrays["slot_count"][0]))

    assert sums.transit is not None
    sums.flows = sum_by_slot(sums.flows)
    sums.squares = None if sums.squares is None else sum_by_slot(sums.squares)
    sums.transit = np.bincount(arrays["state_nodes"], sums.transit)
