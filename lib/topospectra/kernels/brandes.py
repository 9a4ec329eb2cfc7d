"""Flow on each arc when sources split their traffic evenly over all shortest paths.

This is Brandes' algorithm ("A faster algorithm for betweenness centrality", 2001) for a batch of
sources at once, one in each lane. A *visit* is a node at one depth, with a mask of the lanes that
reach it at that depth and a row of their path counts. A *step* is an arc that leads from a visit
to a deeper one in at least one lane. Sources that lie close together share most visits and steps,
so a batch costs little more than one search.

A `count_paths` kernel records visits and steps; `spread_flow` replays them backwards.

Given how many `parallel` links each arc stands for, the kernels do ECMP toward the roots instead.
A visit then counts its next hops, not its paths, and so splits its traffic evenly among them.
An empty `parallel` stands for all ones.
"""

from typing import NamedTuple

import numpy as np

from topospectra.kernels.jit import ONE, ZERO, Floats, Integers, index, kernel
from topospectra.kernels.lanes import Rows, Vector, filled, load, only, prefetch, store, total

NO_ROOM = -1
LOOKAHEAD, FAR_AHEAD = index(8), index(16)
# The rows of a level this small stay in the cache, if fetched in order a level early.
CACHED_VISITS = index(2048)
# Path lengths this close, relative to their size, are a tie: 0.1 + 0.2 must equal 0.3.
TIE = 1e-12
# The rows of `root_rows`, which has a lane for each root. The first three are inputs: the root's
# weight, the sum of its members' squared weights over that weight, and its member count. The last
# three are outputs for one unit of weight: its routed pairs, traffic, and traffic times hops.
WEIGHT_ROW, SCALE_ROW, COUNT_ROW, PAIRS_ROW, TRAFFIC_ROW, HOPS_ROW = range(6)
ROOT_ROW_COUNT = 6


class Network(NamedTuple):
    """A graph in CSR form. A node may stand for several that have the same neighbours."""

    starts: Integers
    heads: Integers
    copies: Floats
    target_weights: Floats  # of all copies together


class Search(NamedTuple):
    """Working memory for one batch. Visit 0 is never used, so 0 can mean "none"."""

    rows: Rows  # by visit: path counts, later the flow that each path carries
    nodes: Integers  # by visit
    masks: Integers  # by visit
    depths: Integers  # by visit
    first_steps: Integers  # by visit
    arcs: Integers  # by step
    ends: Integers  # by step: the visit that it leads to
    unseen: Integers  # by node: the lanes that have not reached it
    latest: Integers  # by node: its deepest visit so far


@kernel
def count_paths_by_hops(
    network: Network, parallel: Floats | None, sources: Integers, search: Search
) -> tuple[int, float]:
    """Search breadth first. Return the end of the visits (or NO_ROOM) and a bound on the counts."""
    for node in range(len(search.unseen)):
        search.unseen[node] = ~ZERO
        search.latest[node] = 0
    level_start, level_end, depth = ONE, open_root_visits(network, sources, search), 0
    count_sum = 0.0
    while level_start < level_end:
        for visit in range(level_start, level_end):
            settle_visit(search, visit, depth)
        next_end, level_sum = expand_level(network, parallel, search, level_start, level_end)
        if not next_end:
            return NO_ROOM, 0.0
        level_start, level_end, depth = level_end, next_end, depth + 1
        count_sum += level_sum
    return np.int64(level_end), count_sum  # type: ignore[return-value]


@kernel
def open_root_visits(network: Network, sources: Integers, search: Search) -> int:
    """Create the first level, and return its end."""
    for lane, source in enumerate(sources):
        search.nodes[lane + 1] = source
        search.masks[lane + 1] = 1 << lane
        store(search.rows, lane + 1, filled(search.rows, 1 / network.copies[source]))
    search.first_steps[1] = 0
    return ONE + index(len(sources))


@kernel
def settle_visit(search: Search, visit: int, depth: int) -> None:
    """Keep the lanes that reach the visit's node for the first time."""
    node = search.nodes[visit]
    mask = search.masks[visit] = search.masks[visit] & search.unseen[node]
    search.unseen[node] ^= mask
    search.depths[visit] = depth


@kernel
def expand_level(
    network: Network, parallel: Floats | None, search: Search, start: int, end: int
) -> tuple[int, float]:
    """Create the level after the settled visits `start` to `end`.

    Return its end, or 0 if `search` is full, and the sum of the path counts passed to it.
    """
    first_step = index(search.first_steps[start])
    last_step = _find_steps(network, search, start, end, first_step)
    if last_step + LOOKAHEAD >= index(len(search.arcs)):
        return ZERO, 0.0
    if end + min(last_step - first_step, index(len(search.unseen))) >= index(len(search.nodes)):
        return ZERO, 0.0
    next_end = _open_visits(search, end, first_step, last_step)
    is_wide = next_end - end > CACHED_VISITS
    count_sums = filled(search.rows, 0.0)
    for visit in range(start, end):
        if not is_wide:
            prefetch(search.rows, next_end + visit - start)
        if search.first_steps[visit] < search.first_steps[visit + ONE]:
            counts = _ways_on(network, parallel, search, visit)
            count_sums = count_sums + counts
            _pass_on(parallel, search, visit, counts, is_wide)
    return next_end, total(count_sums)


@kernel
def _find_steps(network: Network, search: Search, start: int, end: int, steps: int) -> int:
    """List the arcs that take some lane of this level to a node that it has not seen."""
    starts, heads, arcs, unseen = network.starts, network.heads, search.arcs, search.unseen
    room = index(len(arcs))
    for visit in range(start, end):
        node, mask = search.nodes[visit], search.masks[visit]
        search.first_steps[visit] = steps
        if visit + FAR_AHEAD < end:
            prefetch(starts, search.nodes[visit + FAR_AHEAD])
            prefetch(heads, starts[search.nodes[visit + LOOKAHEAD]])
        if steps + index(starts[node + ONE] - starts[node]) >= room:
            return room
        # Write every arc and keep only some: a branch here would be a coin toss.
        for arc in range(starts[node], starts[node + ONE]):
            head = heads[arc]
            arcs[steps] = arc
            search.ends[steps] = head
            steps += index(mask & unseen[head] != 0)
    search.first_steps[end] = steps
    return steps


@kernel
def _open_visits(search: Search, level_end: int, first_step: int, last_step: int) -> int:
    """Give each node that these steps reach a visit in the next level, with no lanes yet."""
    end = level_end
    for step in range(first_step, last_step):
        head = search.ends[step]
        known = index(search.latest[head])
        is_new = index(known < level_end)
        visit = known + is_new * (end - known)
        search.nodes[end] = head
        search.latest[head] = search.ends[step] = visit
        end += is_new
    for visit in range(level_end, end):
        search.masks[visit] = 0
    return end


@kernel
def _ways_on(network: Network, parallel: Floats | None, search: Search, visit: int) -> Vector:
    ways = filled(search.rows, network.copies[search.nodes[visit]])
    if parallel is None:
        ways = ways * load(search.rows, visit)
    return only(search.masks[visit], ways)


@kernel
def _over(parallel: Floats | None, search: Search, step: int, amounts: Vector) -> Vector:
    if parallel is not None:  # noqa: SIM102 (Numba prunes only a plain test for None)
        if len(parallel):
            amounts = amounts * filled(search.rows, parallel[search.arcs[step]])
    return amounts


@kernel
def _pass_on(
    parallel: Floats | None, search: Search, visit: int, counts: Vector, is_wide: bool
) -> None:
    """Add a visit's counts to its successors. Lanes that were there before fill with rubbish."""
    rows, mask = search.rows, search.masks[visit]
    for step in range(search.first_steps[visit], search.first_steps[visit + ONE]):
        if is_wide:
            prefetch(rows, search.ends[step + LOOKAHEAD])
        end = search.ends[step]
        # Masking what an earlier batch left saves a pass to clear the rows.
        so_far = only(search.masks[end], load(rows, end))
        search.masks[end] |= mask
        store(rows, end, so_far + _over(parallel, search, step, counts))


@kernel
def spread_flow(
    network: Network,
    parallel: Floats | None,
    search: Search,
    sources: int,
    end: int,
    root_rows: Rows,
    flows: Floats,
    squares: Floats | None,
    transit: Floats | None,
) -> None:
    """Add up the flow on each arc and through each node, weighted by `root_rows`.

    With `squares`, also add up each source's squared flow on each arc, and fill `HOPS_ROW`.
    """
    rows, weights, scales = search.rows, load(root_rows, WEIGHT_ROW), load(root_rows, SCALE_ROW)
    hops = filled(rows, 0.0)
    visit = index(end)
    while visit > ONE:
        visit -= ONE
        prefetch(rows, visit - FAR_AHEAD)
        prefetch(flows, search.arcs[search.first_steps[visit - min(visit, LOOKAHEAD)]])
        node, mask = search.nodes[visit], search.masks[visit]
        counts = load(rows, visit)
        per_path = filled(rows, network.target_weights[node]) / counts
        if search.first_steps[visit] < search.first_steps[visit + ONE]:
            ways = _ways_on(network, parallel, search, visit)
            weighted, onward = ways * weights, filled(rows, 0.0)
            for step in range(search.first_steps[visit], search.first_steps[visit + ONE]):
                # Visits run backward, and each one's steps forward.
                prefetch(rows, search.ends[step + LOOKAHEAD])
                prefetch(rows, search.ends[step - min(step, FAR_AHEAD)])
                carried = _over(parallel, search, step, load(rows, search.ends[step]))
                onward = onward + carried
                flows[search.arcs[step]] += total(weighted * carried)
                if squares is not None:
                    scaled = ways * scales * carried
                    squares[search.arcs[step]] += total((weighted * carried) * scaled)
            if squares is not None:
                hops = hops + ways * onward
            if transit is not None:
                transit[node] += total(weighted * onward) if visit > sources else 0.0
            if parallel is None:
                per_path = per_path + onward * filled(rows, network.copies[node])
            else:
                per_path = per_path + onward / counts
        store(rows, visit, only(mask, per_path))
    if squares is not None:
        store(root_rows, HOPS_ROW, hops)


@kernel
def count_reached(
    network: Network, pair_counts: Floats, search: Search, sources: int, end: int, root_rows: Rows
) -> None:
    """Fill `PAIRS_ROW` and `TRAFFIC_ROW`. `pair_counts` has each node's number of receivers."""
    rows = search.rows
    pairs = traffic = filled(rows, 0.0)
    for visit in range(index(sources) + ONE, index(end)):
        node, mask = search.nodes[visit], search.masks[visit]
        pairs = pairs + only(mask, filled(rows, pair_counts[node]))
        traffic = traffic + only(mask, filled(rows, network.target_weights[node]))
    store(root_rows, PAIRS_ROW, pairs)
    store(root_rows, TRAFFIC_ROW, traffic)


@kernel
def count_paths_by_length(
    network: Network,
    parallel: Floats | None,
    lengths: Floats,
    distances: Floats,
    end: int,
    search: Search,
) -> tuple[int, float]:
    """Count one source's paths. `search.nodes[1:end]` holds what it reaches, nearest first."""
    rows, nodes, latest = search.rows, search.nodes, search.latest
    for visit in range(1, end):
        latest[nodes[visit]] = visit
        search.masks[visit] = 1
        store(rows, visit, filled(rows, 1.0 if visit == 1 else 0.0))
    all_counts, steps = filled(rows, 0.0), 0
    for visit in range(1, end):
        node, counts = nodes[visit], _ways_on(network, parallel, search, visit)
        all_counts = all_counts + counts
        search.first_steps[visit] = steps
        for arc in range(network.starts[node], network.starts[node + ONE]):
            head = network.heads[arc]
            ahead = latest[head]
            if ahead > visit and distances[node] + lengths[arc] <= distances[head] * (1 + TIE):
                search.arcs[steps], search.ends[steps] = arc, ahead
                store(rows, ahead, load(rows, ahead) + _over(parallel, search, steps, counts))
                steps += 1
    search.first_steps[end] = steps
    return end, total(all_counts)
