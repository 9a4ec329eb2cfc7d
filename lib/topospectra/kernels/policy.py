"""Routes to a batch of destinations under Gao and Rexford's export rules.

A *state* is an AS together with the kind of its route: customer, peer or provider. An arc between
two states is an announcement that the export rules allow. So the routes to a destination are a
breadth-first search over states in which each AS takes only one of its states. The search records
visits and steps as `brandes` does, with each visit counting its next hops, and the kernels there
and in `trees` then carry the traffic.

Only the first `routed_count` nodes have peer and provider states. They include every sender, and
every provider and sibling of theirs.
"""

from typing import NamedTuple

import numpy as np

from topospectra.kernels import brandes
from topospectra.kernels.bits import find_lowest_bit, popcount
from topospectra.kernels.brandes import NO_ROOM, Network, Search
from topospectra.kernels.distances import UNREACHED
from topospectra.kernels.jit import ONE, ZERO, Floats, Integers, index, kernel

CUSTOMER_ROUTE, PEER_ROUTE, PROVIDER_ROUTE, NO_ROUTE = range(4)
MAX_EXTRA_HOPS = 31
# A route key holds the route's hops above its kind.
KIND_BITS = 2
KIND_MASK = 2**KIND_BITS - 1
UNROUTED = UNREACHED << KIND_BITS | NO_ROUTE


class States(NamedTuple):
    """Node i has the states i, node_count + i and node_count + routed_count + i, by kind."""

    nodes: Integers  # by state
    kinds: Integers  # by state
    node_count: int
    routed_count: int


class FloodWorkspace(NamedTuple):
    """By state. `offered` and `is_queued` are zero between searches."""

    offered: Integers  # the lanes in which some neighbour announces a route
    is_queued: Integers
    queue: Integers  # circular
    reached: Integers  # a list of the states whose `offered` is not zero


@kernel
def find_routes(
    network: Network,
    parallel: Floats,
    states: States,
    prefers_length: bool,
    destinations: Integers,
    workspace: FloodWorkspace,
    search: Search,
    previous_end: int,
) -> int:
    """Return the end of the visits, or NO_ROOM. `previous_end` is that of the last search, or 0."""
    _reset_states(states, search, previous_end)
    if not prefers_length:
        _exclude_worse_kinds(network, states, destinations, workspace, search.unseen)
    level_start, level_end, depth = ONE, brandes.open_root_visits(network, destinations, search), 0
    while level_start < level_end:
        if prefers_length:
            _settle_by_kind(states, search, level_start, level_end, depth)
        else:
            for visit in range(level_start, level_end):
                brandes.settle_visit(search, visit, depth)
        next_end, _ = brandes.expand_level(network, parallel, search, level_start, level_end)
        if not next_end:
            return NO_ROOM
        level_start, level_end, depth = level_end, next_end, depth + 1
    return np.int64(level_end)  # type: ignore[return-value]


@kernel
def _reset_states(states: States, search: Search, previous_end: int) -> None:
    """With few senders, a search visits few of the other nodes, so reset only those."""
    is_sparse = previous_end > 0 and states.routed_count < states.node_count
    _reset_range(search, 0, states.routed_count if is_sparse else states.node_count)
    _reset_range(search, states.node_count, len(states.nodes))
    if is_sparse:
        for visit in range(ONE, index(previous_end)):
            search.unseen[search.nodes[visit]] = ~ZERO
            search.latest[search.nodes[visit]] = 0


@kernel
def _reset_range(search: Search, start: int, end: int) -> None:
    for state in range(index(start), index(end)):
        search.unseen[state] = ~ZERO
    for state in range(index(start), index(end)):
        search.latest[state] = 0


@kernel
def _exclude_worse_kinds(
    network: Network,
    states: States,
    destinations: Integers,
    workspace: FloodWorkspace,
    unseen: Integers,
) -> None:
    """Close each state in the lanes where its node is offered a better kind, at any distance."""
    offered, reached = workspace.offered, workspace.reached
    first_peer = index(states.node_count)
    first_provider = first_peer + index(states.routed_count)
    for lane, destination in enumerate(destinations):
        offered[destination], reached[lane] = 1 << lane, destination
    customer_count = _flood(network, workspace, ZERO, index(len(destinations)), ZERO, first_peer)
    # Peer lists are long, so scan each only once, when its node's lanes are final.
    reached_count = customer_count
    for position in range(customer_count):
        state = reached[position]
        lanes = offered[state]
        for arc in range(network.starts[state], network.starts[state + ONE]):
            head = network.heads[arc]
            if head >= first_provider:
                break
            reached[reached_count] = head
            reached_count += index(offered[head] == 0)
            offered[head] |= lanes
    reached_count = _flood(
        network, workspace, customer_count, reached_count, first_peer, first_provider
    )
    for position in range(reached_count):
        state = index(reached[position])
        node, lanes = index(states.nodes[state]), offered[state]
        offered[state] = 0
        if node < index(states.routed_count):
            unseen[first_provider + node] &= ~lanes
            if state < first_peer:
                unseen[first_peer + node] &= ~lanes


@kernel
def _flood(
    network: Network, workspace: FloodWorkspace, start: int, end: int, low: int, high: int
) -> int:
    """Spread the lanes of `reached[start:end]` among the states from `low` up to `high`.

    Return the new end of `reached`. Each row of arcs is sorted, and has no head below `low`.
    """
    offered, is_queued, queue = workspace.offered, workspace.is_queued, workspace.queue
    front = back = ZERO
    for position in range(start, end):
        state = workspace.reached[position]
        first_arc = network.starts[state]
        if first_arc < network.starts[state + ONE] and network.heads[first_arc] < high:
            queue[back], is_queued[state] = state, 1
            back += ONE
    while front != back:
        state = queue[front]
        front = ZERO if front == high - low else front + ONE
        is_queued[state] = 0
        for arc in range(network.starts[state], network.starts[state + ONE]):
            head = network.heads[arc]
            if head >= high:
                break
            if not offered[state] & ~offered[head]:
                continue
            workspace.reached[end] = head
            end += index(offered[head] == 0)
            offered[head] |= offered[state]
            if not is_queued[head]:
                queue[back], is_queued[head] = head, 1
                back = ZERO if back == high - low else back + ONE
    return end


@kernel
def _settle_by_kind(states: States, search: Search, start: int, end: int, depth: int) -> None:
    """Give each node the best kind that reaches it at this depth, and close its other states."""
    node_count, routed_count = index(states.node_count), index(states.routed_count)
    for kind in range(NO_ROUTE):
        for visit in range(start, end):
            state = search.nodes[visit]
            if states.kinds[state] != kind:
                continue
            brandes.settle_visit(search, visit, depth)
            node, open_lanes = index(states.nodes[state]), ~search.masks[visit]
            if node < routed_count:
                search.unseen[node] &= open_lanes
                search.unseen[node_count + node] &= open_lanes
                search.unseen[node_count + routed_count + node] &= open_lanes


@kernel
def fill_lane_sums(values: Floats, table: Floats) -> None:
    """Tabulate the sum of `values` for each low byte of a mask, then for each high byte."""
    for byte in range(2):
        table[256 * byte] = 0.0
        for bit in range(8):
            value = values[8 * byte + bit] if 8 * byte + bit < len(values) else 0.0
            for lower in range(256 * byte, 256 * byte + (1 << bit)):
                table[lower + (1 << bit)] = table[lower] + value


@kernel
def _sum_lanes(table: Floats, mask: int) -> float:
    return table[index(mask) & index(255)] + table[index(256) + (index(mask) >> index(8))]


@kernel
def count_routes(
    states: States,
    search: Search,
    root_count: int,
    end: int,
    lane_sums: Floats,
    sent: Floats,
    sender_counts: Floats,
    totals: Floats,
) -> None:
    """Add the pairs, traffic and hops of each kind of route to the rows of `totals`.

    `lane_sums` tabulates the roots' counts, then their weights. `sent` and `sender_counts` are by
    state.
    """
    for visit in range(index(root_count) + ONE, index(end)):
        state, mask = search.nodes[visit], search.masks[visit]
        kind = states.kinds[state]
        traffic = sent[state] * _sum_lanes(lane_sums[1], mask)
        totals[kind, 0] += sender_counts[state] * _sum_lanes(lane_sums[0], mask)
        totals[kind, 1] += traffic
        totals[kind, 2] += traffic * search.depths[visit]


@kernel
def count_detours(
    states: States,
    search: Search,
    root_count: int,
    end: int,
    count_sums: Floats,
    sender_counts: Floats,
    digits: tuple[Integers, ...],
    first_lane: int,
    extra_hops: Floats,
) -> None:
    """Count the pairs by how many hops longer than a shortest path their route is.

    `digits` holds the shortest distances as in `distances.Wave`, from bit `first_lane` on. Its
    length is part of its type, so that the loops over it unroll.
    """
    shift = index(first_lane)
    exact = one_longer = two_longer = 0.0
    for visit in range(index(root_count) + ONE, index(end)):
        state, depth = search.nodes[visit], index(search.depths[visit])
        node, sender_count = states.nodes[state], sender_counts[state]
        remaining = index(search.masks[visit])
        # Nearly all detours are at most two hops, so count those without a branch.
        first = remaining & (_match_distance(digits, node, depth) >> shift)
        second = remaining & (_match_distance(digits, node, depth - ONE) >> shift)
        third = remaining & (_match_distance(digits, node, depth - ONE - ONE) >> shift)
        exact += sender_count * _sum_lanes(count_sums, first)
        one_longer += sender_count * _sum_lanes(count_sums, second)
        two_longer += sender_count * _sum_lanes(count_sums, third)
        remaining &= ~(first | second | third)
        extra = index(3)
        while remaining:
            lanes = remaining & (_match_distance(digits, node, depth - extra) >> shift)
            pair_count = sender_count * _sum_lanes(count_sums, lanes)
            extra_hops[min(extra, index(MAX_EXTRA_HOPS))] += pair_count
            remaining ^= lanes
            extra += ONE
    extra_hops[0] += exact
    extra_hops[1] += one_longer
    extra_hops[2] += two_longer


@kernel
def _match_distance(digits: tuple[Integers, ...], node: int, distance: int) -> int:
    """Return the lanes in which `node` is at `distance`, which may have wrapped below 0."""
    lanes = ZERO - index(distance >> index(len(digits)) == ZERO)
    for digit in range(len(digits)):
        lanes &= digits[digit][node] ^ ((distance >> index(digit) & ONE) - ONE)
    return lanes


@kernel
def write_route_keys(
    states: States, search: Search, end: int, columns: Integers, keys: Integers
) -> None:
    """Write the key of node i's route to `keys[lane, columns[i]]`. A column of -1 skips it."""
    for visit in range(ONE, index(end)):
        state = search.nodes[visit]
        column, lanes = columns[states.nodes[state]], index(search.masks[visit])
        while column >= 0 and lanes:
            key = search.depths[visit] << KIND_BITS | states.kinds[state]
            keys[find_lowest_bit(lanes), index(column)] = key
            lanes &= lanes - ONE


@kernel
def trace_source(
    states: States,
    search: Search,
    end: int,
    chosen: Integers | None,
    source: int,
    ranks: Integers,
    on_route: Integers,
    next_hops: Integers,
    counts: Integers,
) -> None:
    """Follow the routes of node `source`.

    `next_hops` gets each lane's lowest next hop, by `ranks`. Row 0 of `counts` gains the lanes in
    which a node is a next hop, and row 1 those in which it is passed. `on_route` is by visit.
    """
    visit = index(end)
    while visit > ONE:
        visit -= ONE
        state, mask = search.nodes[visit], search.masks[visit]
        node = states.nodes[state]
        passing = adjacent = ZERO
        for step in range(search.first_steps[visit], search.first_steps[visit + ONE]):
            follower = search.ends[step]
            lanes = index(on_route[follower] & (mask if chosen is None else chosen[step]))
            passing |= lanes
            adjacent |= lanes * index(states.nodes[search.nodes[follower]] == source)
        on_route[visit] = index(mask) if node == source else passing
        counts[0, node] += popcount(adjacent)
        counts[1, node] += popcount(passing) if search.depths[visit] else 0
        while adjacent:
            lane = find_lowest_bit(adjacent)
            next_hops[lane] = min(next_hops[lane], ranks[state])
            adjacent &= adjacent - ONE


@kernel
def count_customer_routes(
    states: States, search: Search, end: int, max_hops: Integers, traffic: Floats, sums: Floats
) -> None:
    """Add up the lanes and `traffic` for which a node has a customer route within `max_hops`."""
    for visit in range(ONE, index(end)):
        state, lanes = search.nodes[visit], index(search.masks[visit])
        while states.kinds[state] == CUSTOMER_ROUTE and lanes:
            lane = find_lowest_bit(lanes)
            if search.depths[visit] <= max_hops[lane]:
                sums[0, state] += 1
                sums[1, state] += traffic[lane]
            lanes &= lanes - ONE
