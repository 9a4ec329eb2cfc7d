"""One shortest path for each pair: a tree for each source, cut out of the steps of a search.

Of a node's neighbours that are nearer the source, the tree takes the one with the lowest id.
That is the path whose ids, read from the destination, come first in lexicographic order, so the
paths to one destination form a tree too.
`chosen` holds, for each step, the lanes whose tree has it.
"""

from topospectra.kernels.brandes import HOPS_ROW, SCALE_ROW, WEIGHT_ROW, Search
from topospectra.kernels.jit import ONE, ZERO, Floats, Integers, index, kernel
from topospectra.kernels.lanes import Rows, filled, load, only, store, total


@kernel
def choose_steps(search: Search, by_id: Integers, unclaimed: Integers, chosen: Integers) -> None:
    """`by_id` lists the visits by their nodes' ids, and `unclaimed` starts as their masks."""
    for position in range(len(by_id)):
        visit = index(by_id[position])
        mask = search.masks[visit]
        for step in range(search.first_steps[visit], search.first_steps[visit + ONE]):
            end = search.ends[step]
            chosen[step] = mask & unclaimed[end]
            unclaimed[end] &= ~mask


@kernel
def choose_steps_depth_first(
    search: Search, sources: int, stack: Integers, unclaimed: Integers, chosen: Integers
) -> None:
    """Choose the same paths in a search from destinations. Each row of arcs is sorted by id.

    A depth-first traversal reaches each node by its lexicographically first path. `chosen` starts
    as zeros, and each row of `stack` holds a visit's next step, its last step and its lanes.
    """
    for root in range(ONE, index(sources) + ONE):
        step, last = index(search.first_steps[root]), index(search.first_steps[root + ONE])
        mask, height = index(search.masks[root]), ZERO
        while step < last or height:
            if step == last:
                height -= ONE
                step, last, mask = stack[height, 0], stack[height, 1], stack[height, 2]
                continue
            end = search.ends[step]
            lanes = mask & index(unclaimed[end])
            step += ONE
            if not lanes:
                continue
            unclaimed[end] ^= lanes
            chosen[step - ONE] |= lanes
            first, following = search.first_steps[end], search.first_steps[end + ONE]
            if first < following:
                stack[height, 0], stack[height, 1], stack[height, 2] = step, last, mask
                height += ONE
                step, last, mask = index(first), index(following), lanes


@kernel
def drop_unchosen(search: Search, end: int, chosen: Integers) -> None:
    """Close up the steps that no tree has, which are most."""
    kept, first = index(0), search.first_steps[1]
    for visit in range(ONE, index(end)):
        last = search.first_steps[visit + ONE]
        search.first_steps[visit] = kept
        for step in range(first, last):
            search.arcs[kept], search.ends[kept] = search.arcs[step], search.ends[step]
            chosen[kept] = lanes = chosen[step]
            kept += index(lanes != 0)
        first = last
    search.first_steps[end] = kept


@kernel
def fill_demands(search: Search, end: int, target_weights: Floats) -> None:
    for visit in range(ONE, index(end)):
        store(search.rows, visit, filled(search.rows, target_weights[search.nodes[visit]]))


@kernel
def sum_down(
    search: Search, end: int, chosen: Integers, values: Floats, target_weights: Floats
) -> None:
    """Give each visit the sum of `values`, by arc, along the path to it, times its weight."""
    rows = search.rows
    for visit in range(ONE, index(end)):
        store(rows, visit, filled(rows, 0.0))
    for visit in range(ONE, index(end)):
        sums = load(rows, visit)
        store(rows, visit, sums * filled(rows, target_weights[search.nodes[visit]]))
        for step in range(search.first_steps[visit], search.first_steps[visit + ONE]):
            onward = only(chosen[step], sums + filled(rows, values[search.arcs[step]]))
            store(rows, search.ends[step], load(rows, search.ends[step]) + onward)


@kernel
def sum_up(
    search: Search,
    sources: int,
    end: int,
    chosen: Integers,
    root_rows: Rows,
    flows: Floats,
    squares: Floats | None,
    transit: Floats | None,
) -> None:
    """Carry what each visit's row holds back to its source, as `brandes.spread_flow` does."""
    rows, weights, scales = search.rows, load(root_rows, WEIGHT_ROW), load(root_rows, SCALE_ROW)
    hops = filled(rows, 0.0)
    visit = index(end)
    while visit > ONE:
        visit -= ONE
        if search.first_steps[visit] == search.first_steps[visit + ONE]:
            continue
        onward = filled(rows, 0.0)
        for step in range(search.first_steps[visit], search.first_steps[visit + ONE]):
            carried = only(chosen[step], load(rows, search.ends[step]))
            onward = onward + carried
            flows[search.arcs[step]] += total(weights * carried)
            if squares is not None:
                squares[search.arcs[step]] += total((weights * carried) * (scales * carried))
        store(rows, visit, load(rows, visit) + onward)
        if squares is not None:
            hops = hops + onward
        if transit is not None:
            transit[search.nodes[visit]] += total(weights * onward) if visit > sources else 0.0
    if squares is not None:
        store(root_rows, HOPS_ROW, hops)
