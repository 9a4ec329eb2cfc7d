"""Running the shortest-path kernels over batches of roots, in the memory that a task has."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays
from topospectra.errors import DataError
from topospectra.kernels import brandes, dijkstra, trees
from topospectra.kernels.brandes import Network, Search
from topospectra.kernels.jit import Floats, Integers, read_only
from topospectra.kernels.lanes import Rows, aligned, as_rows
from topospectra.routing.request import SearchRules
from topospectra.routing.tally import Ends, Roots, Sums, Tally

# 16 lanes are as fast as 32 or 64 on AS graphs, faster on deep ones, and need the least memory.
WIDTH = 16
# Above this, a sum of path counts could overflow, or a flow per path lose its precision.
LARGEST_COUNT = 1e270


class Mode(NamedTuple):
    width: int
    logarithmic: bool = False


# A batch that does not fit, or whose counts overflow, is searched again further down this list.
MODES = (Mode(WIDTH), Mode(4), Mode(1), Mode(1, logarithmic=True))


class Found(NamedTuple):
    """One search. It lasts until the next."""

    roots: Roots
    search: Search
    end: int  # of the visits
    root_rows: Rows  # see `brandes.WEIGHT_ROW`
    chosen: Integers | None  # see `trees`


def least_memory(nodes: int, links: int, arcs: int, columns: int) -> int:
    """Return the bytes that a task needs, to build the network or to search it in one lane.

    `columns` counts the numbers that each arc has, such as a length.
    """
    building = 80 * nodes + (4 + 8 * columns) * arcs
    searching = 40 * nodes + 8 * links + 12 * arcs * columns
    return max(building, searching)


def search_paths(
    arrays: Arrays, rules: SearchRules, roots: Roots, ends: Ends | None, memory: int, tally: Tally
) -> Sums:
    sums = Sums(len(arrays["copies"]), len(arrays["heads"]), memory, tally)
    searcher = Searcher(arrays, sums.spare_memory, roots, rules)
    traffic = pair_counts = searcher.network.target_weights
    group = None
    for found in searcher.search(roots):
        batch = found.roots
        if ends and group != (group := ends.traffic.groups[batch.nodes[0]]):
            traffic, pair_counts = map(read_only, ends.toward(batch.nodes[0]))
        searcher.add_flows(found, traffic, sums)
        if tally.squares or not tally.is_symmetric:
            by_root = searcher.sum_by_root(found, traffic, pair_counts, not tally.is_symmetric)
            sums.totals.by_kind[0, :2] += by_root[:2].sum(axis=1)
            if tally.squares:
                sums.add_moments(batch, by_root)
    return sums


class Searcher:
    def __init__(self, arrays: Arrays, memory: int, roots: Roots, rules: SearchRules) -> None:
        self.network = Network(*(arrays[name] for name in Network._fields))
        self.parallel, self._lengths = arrays.get("parallel"), arrays.get("lengths")
        is_tree = rules.routing == "single" or (rules.routing, rules.ties) == ("policy", "lowest")
        self._ranks = arrays["ranks"] if is_tree else None
        self._is_depth_first = rules.routing == "single" and rules.is_reversed
        self._memory = memory
        nodes, arcs = len(self.network.copies), len(self.network.heads)
        if self._lengths is not None:
            self._heap = dijkstra.Heap(np.empty(arcs + 2), np.empty(arcs + 2, np.uint32))
            self._distances = np.empty(nodes)
            self._min_length = _check_lengths(self._lengths, nodes)
        # A demand matrix gives each root a batch of its own.
        are_alone = len(np.unique(roots.batches)) == len(roots.batches) > WIDTH
        self._use(Mode(1 if are_alone or self._lengths is not None else WIDTH))

    def search(self, roots: Roots) -> Iterator[Found]:
        for batch in roots.in_batches():
            done = 0
            while done < len(batch.nodes):
                lanes = batch.take(slice(done, done + self._mode.width))
                end, counts = self._count_paths(read_only(lanes.nodes))
                if end == brandes.NO_ROOM:
                    self._use(MODES[MODES.index(self._mode) + 1])
                elif not (counts < LARGEST_COUNT or self._mode.logarithmic):
                    self._use(MODES[-1])
                else:
                    chosen = self._choose(len(lanes.nodes), end)
                    yield Found(lanes, self._search, end, self._in_lanes(lanes), chosen)
                    done += len(lanes.nodes)

    def add_flows(self, found: Found, target_weights: Floats, sums: Sums) -> None:
        """Route `target_weights` from each root. This overwrites the search's path counts."""
        roots, search, end, root_rows, chosen = found
        outputs = (root_rows, sums.flows, sums.squares, sums.transit)
        if chosen is not None:
            trees.fill_demands(search, end, target_weights)
            trees.sum_up(search, len(roots.nodes), end, chosen, *outputs)
        else:
            network = self.network._replace(target_weights=target_weights)
            brandes.spread_flow(network, self.parallel, search, len(roots.nodes), end, *outputs)

    def sum_by_root(
        self, found: Found, target_weights: Floats, pair_counts: Floats, counts_pairs: bool = True
    ) -> Floats:
        """Return rows of each root's pairs, traffic and, after `add_flows` with squares, hops."""
        roots, search, end, root_rows, _ = found
        if counts_pairs:
            network = self.network._replace(target_weights=target_weights)
            brandes.count_reached(network, pair_counts, search, len(roots.nodes), end, root_rows)
        rows = self._root_rows[brandes.PAIRS_ROW :, : len(roots.nodes)]
        rows = np.exp(rows) if self._mode.logarithmic else rows
        return np.asarray(rows * [roots.counts, roots.weights, roots.weights])

    def _count_paths(self, sources: Integers) -> tuple[int, float]:
        network, search = self.network, self._search
        if self._lengths is None:
            return brandes.count_paths_by_hops(network, self.parallel, sources, search)
        reached = dijkstra.settle(
            network.starts,
            network.heads,
            self._lengths,
            sources[0],
            self._heap,
            self._distances,
            search.nodes[1:],
        )
        distance = self._distances[search.nodes[reached]]
        if self._min_length <= 2 * brandes.TIE * distance:
            raise DataError(
                f"the length {self._min_length:g} is too small beside a path of length "
                f"{distance:g}: lengths that differ by a relative {brandes.TIE:g} count as equal. "
                f"Raise the smallest lengths above {2 * brandes.TIE * distance:.3g}"
            )
        return brandes.count_paths_by_length(
            network, self.parallel, self._lengths, self._distances, reached + 1, search
        )

    def _in_lanes(self, roots: Roots) -> Rows:
        inputs = self._root_rows[: brandes.PAIRS_ROW]
        inputs[:, : len(roots.nodes)] = roots.weights, roots.scales, roots.counts
        if self._mode.logarithmic:
            with np.errstate(divide="ignore"):
                np.log(inputs, out=inputs)
        return as_rows(self._root_rows, logarithmic=self._mode.logarithmic)

    def _choose(self, root_count: int, end: int) -> Integers | None:
        if self._ranks is None:
            return None
        search = self._search
        chosen, unclaimed = (
            np.zeros(search.first_steps[end] + 1, np.uint16),
            search.masks[:end].copy(),
        )
        if self._is_depth_first:
            stack = np.empty((end, 3), np.uint64)
            trees.choose_steps_depth_first(search, root_count, stack, unclaimed, chosen)
        else:
            by_id = self._ranks.take(search.nodes[1:end]).astype(np.uint64) << 32
            by_id |= np.arange(1, end, dtype=np.uint64)
            by_id.sort()
            trees.choose_steps(search, by_id.astype(np.uint32), unclaimed, chosen)
        trees.drop_unchosen(search, end, chosen)
        return chosen

    def _use(self, mode: Mode) -> None:
        """Set aside working memory. Pages that a search never touches cost nothing."""
        nodes, arcs = len(self.network.copies), len(self.network.heads)
        visits, steps = (mode.width + 1) * nodes + 2, (mode.width + 1) * arcs + 16
        if mode.width > 1:
            # On a large graph, lanes that share this little are slower than narrower ones.
            visits = min(visits, max(8 * nodes, 2**21), self._memory // 2 // (8 * mode.width + 14))
            steps = min(steps, max(4 * arcs, 2**23), self._memory // 2 // 8)
        visits, steps = (int(np.clip(size, 2 * WIDTH, 2**32 - 1)) for size in (visits, steps))
        self._mode, self._root_rows = mode, aligned(brandes.ROOT_ROW_COUNT, mode.width)
        self._search = new_search(mode, nodes, visits, steps)


def _check_lengths(lengths: Floats, node_count: int) -> float:
    """Refuse lengths whose sum along a path could overflow, and return the smallest."""
    if (max_length := lengths.max(initial=0)) > np.finfo(float).max / (2 * node_count + 1):
        raise DataError(f"the length {max_length:g} is too large to add up: scale the lengths down")
    return float(lengths.min(initial=np.inf))


def new_search(mode: Mode, nodes: int, visits: int, steps: int) -> Search:
    return Search(
        rows=as_rows(aligned(visits, mode.width), logarithmic=mode.logarithmic),
        nodes=np.zeros(visits, np.uint32),
        masks=np.zeros(visits, np.uint16),
        depths=np.zeros(visits, np.uint32),
        first_steps=np.zeros(visits, np.uint32),
        arcs=np.zeros(steps, np.uint32),
        ends=np.zeros(steps, np.uint32),
        unseen=np.zeros(nodes, np.uint16),
        latest=np.zeros(nodes, np.uint32),
    )
