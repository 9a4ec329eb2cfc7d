"""A graph as the search kernels take it, and the way back from its arcs to the graph's links."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.graph.circuits import BlockPair
from topospectra.graph.matrix import Order
from topospectra.kernels import grouping
from topospectra.kernels.brandes import Network
from topospectra.kernels.jit import Floats, Integers
from topospectra.routing.circuits import PREFIXES, load_routed_links
from topospectra.routing.request import SearchRules, Shape
from topospectra.routing.tally import Totals

WAYS = tuple(PREFIXES)


class Routable(NamedTuple):
    # A `Network`, perhaps with `lengths` and `parallel` by arc and `ranks` by node.
    arrays: Arrays
    size: int  # its nodes
    stands_for: Integers  # by node of the graph: its node in the network, or -1
    # By block, arrays by link and for each way: its arc and, if the graph was reduced, its
    # `_share` of that arc's flow and the load that is `_known` without a search.
    link_maps: list[Ref]
    work: int  # for one root, in the time of an arc in one lane
    # Among twins, which no search finds: the totals, and the transit by node of the graph.
    known: tuple[Totals, Floats] | None = None


def on_links(link_map: Arrays, by_arc: Floats, way: str, power: int = 1) -> Floats:
    """Turn sums of flows, or of a power of them, on the network's arcs into those on links."""
    by_link = np.asarray(by_arc.take(link_map[way]))
    if f"{way}_share" in link_map:
        by_link *= link_map[f"{way}_share"] ** power
    return by_link


def search_work(arrays: Arrays) -> int:
    return len(arrays["heads"]) + 4 * len(arrays["copies"])


def split_by_block(depot: Depot, by_link: Arrays, bundles: Sequence[Arrays]) -> list[Ref]:
    ends = np.cumsum([len(bundle["src"]) for bundle in bundles])
    return [
        depot.put({name: array[end - len(bundle["src"]) : end] for name, array in by_link.items()})
        for end, bundle in zip(ends, bundles, strict=True)
    ]


def whole_network(
    depot: Depot, blocks: Sequence[BlockPair], shape: Shape, rules: SearchRules
) -> Routable:
    """Only renumber the nodes. Going a block at a time needs no memory beyond the result's."""
    ends = [("src", "dst"), ("dst", "src")][:: -1 if rules.is_reversed else 1]
    ways = dict(zip(WAYS[: 2 - shape.directed], ends, strict=False))
    # Links are sorted, so taking the arcs that leave dst first sorts each row by id.
    ways = dict(sorted(ways.items(), key=lambda item: item[1][0] == "src"))
    leaving, entering = np.zeros((2, shape.node_count), np.int64)
    for block, _ in blocks:
        links = block.get()
        for tail, head in ways.values():
            grouping.count(links[tail], leaving)
            grouping.count(links[head], entering)
    order = Order.by_falling(leaving + entering)
    starts = np.concatenate([[0], np.cumsum(leaving[order.nodes])])
    cursors, heads = starts.copy(), np.empty(starts[-1], np.uint32)
    copied = {"lengths": "length"} if "length" in links else {}
    if rules.routing == "ecmp":
        copied["parallel"] = "parallel"
    by_arc = {name: np.empty(len(heads)) for name in copied}
    link_maps = []
    for pair in blocks:
        links, link_map = load_routed_links(pair, has_parallel_links=shape.has_parallel_links), {}
        for way, (tail, head) in ways.items():
            link_map[way] = arcs = grouping.claim(order.positions[links[tail]], cursors)
            heads[arcs] = order.positions.take(links[head])
            for name, column in copied.items():
                by_arc[name][arcs] = links[PREFIXES[way] + column]
        link_maps.append(depot.put(link_map))
    if "parallel" in by_arc and by_arc["parallel"].max() == 1:
        by_arc["parallel"] = np.zeros(0)
    ones = np.ones(shape.node_count)
    network = Network(starts.astype(np.uint32), heads, ones, ones)
    arrays = network._asdict() | by_arc
    if rules.routing == "single":
        # Counting next hops, as ECMP does, cannot overflow.
        arrays |= {"ranks": order.nodes, "parallel": np.zeros(0)}
    return Routable(arrays, shape.node_count, order.positions, link_maps, search_work(arrays))
