"""Hop distances between all pairs that have a path, along the arcs of a directed graph."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from topospectra import progress
from topospectra.engine import Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate
from topospectra.graph.graph import Graph
from topospectra.graph.matrix import Order
from topospectra.graph.sampling import choose_sample_size
from topospectra.kernels import hops
from topospectra.kernels.adjacency import Adjacency, from_arcs, from_links
from topospectra.kernels.bits import BITS, WORDS, bit_rows
from topospectra.kernels.jit import Integers, read_only
from topospectra.kernels.traversal import group_nearby
from topospectra.measures.cohesion import triangles
from topospectra.measures.measured import Measured, Request
from topospectra.structure.power_laws import log_slope

# Nodes times links: about a minute on one core.
MAX_EXACT_WORK = 10**12
EFFECTIVE_SHARE = 0.9


def distances(graph: Graph, request: Request) -> Measured:
    size = graph.node_count
    drawn = choose_sample_size(
        size, size * graph.link_count, MAX_EXACT_WORK, exact=request.exact, samples=request.samples
    )
    return graph.derived(
        ("distances", drawn, request.seed), lambda: _distances(graph, drawn, request.seed)
    )


def _distances(graph: Graph, drawn: int, seed: int) -> Measured:
    size = graph.node_count
    roots = np.random.default_rng(seed).choice(size, drawn, False) if drawn < size else None
    by_group, farthest = search_from(graph, roots)
    pairs = by_group[1:].sum(axis=1) * (size / drawn)
    steps, total = np.arange(1, len(pairs) + 1), pairs.sum()
    within = size + np.cumsum(pairs)
    effective = 1 + int(np.searchsorted(np.cumsum(pairs), EFFECTIVE_SHARE * total))
    # The hop plot bends as it nears all pairs, so the law is fitted to its start.
    start = slice(max(effective, 2))
    slope, correlation = log_slope(steps[start] * 1.0, within[start])
    values = {
        "reachable_pairs": total,
        "mean_distance": steps @ pairs / total if total else None,
        "effective_diameter": effective if total else None,
        "hop_exponent": slope,
        "hop_correlation": correlation,
    }
    table = pa.table(
        {"hops": steps, "pairs": pairs, "share": pairs / (total or 1), "within": within}
    )
    tables, known = {"distances": table}, farthest[farthest >= 0]
    columns = {"eccentricity": pa.array(farthest, mask=farthest < 0)}
    if roots is None:
        values |= {"diameter": known.max(), "radius": known[known > 0].min()}
        return Measured(values, columns, tables)
    values |= {"mean_distance_stderr": _stderr(by_group[1:], drawn / size)}
    values |= {"diameter_at_least": known.max()}
    return Measured(values, columns, tables, [f"Distances are estimates, from {drawn:,} sources."])


def _stderr(by_group: Integers, share: float) -> float | None:
    """That of a ratio of two sums, over independent groups of roots."""
    counts, sums = by_group.sum(axis=0), np.arange(1, len(by_group) + 1) @ by_group
    if len(counts) < 2 or not counts.any():
        return None
    errors = sums - counts * sums.sum() / counts.sum()
    return float(np.sqrt(errors.var(ddof=1) * len(counts) * (1 - share)) / counts.sum())


def search_from(graph: Graph, roots: Integers | None) -> tuple[Integers, Integers]:
    """Count the pairs by depth and group of roots, and find each root's eccentricity (else -1)."""
    engine, size = graph.engine, graph.node_count
    needed = (3 * 8 * WORDS + 100) * size + 60 * graph.link_count
    engine.require_memory("distances", needed, in_task=True)
    lay_out = partial(_lay_out, engine.depot, size, graph.directed, roots is None)
    [network] = engine.map(lay_out, [graph.blocks])
    arrays = network.get()
    order = arrays["nearby"] if roots is None else arrays["positions"][roots]
    batches = [order[start : start + BITS] for start in range(0, len(order), BITS)]
    share = math.ceil(len(batches) / (4 * engine.slots))
    shards = [batches[start : start + share] for start in range(0, len(batches), share)]
    found = list(engine.map(partial(_search, network, roots is None), shards, track=True))
    counts = [own for shard, _ in found for own in shard]
    deepest = max(map(len, counts))
    by_group = np.hstack([np.pad(own, ((0, deepest - len(own)), (0, 0))) for own in counts])
    farthest = np.full(size, -1)
    farthest[order] = np.concatenate([own for _, own in found])
    farthest = farthest[arrays["positions"]]
    engine.depot.drop([network])
    return by_group[:, by_group[0] > 0], farthest


def _lay_out(depot: Depot, size: int, directed: bool, is_exact: bool, blocks: Sequence[Ref]) -> Ref:
    links = concatenate([{end: block.get()[end] for end in ("src", "dst")} for block in blocks])
    order = Order.by_falling(np.bincount(np.concatenate([*links.values()]), minlength=size))
    src, dst = (order.positions.take(links[end]) for end in ("src", "dst"))
    both = from_links(size, src, dst)
    arrays = {"positions": order.positions} | ({"nearby": _nearby(both)} if is_exact else {})
    if not directed:
        return depot.put(arrays | both._asdict())
    entering = {f"in_{name}": own for name, own in from_arcs(size, dst, src)._asdict().items()}
    return depot.put(arrays | from_arcs(size, src, dst)._asdict() | entering)


def _nearby(rows: Adjacency) -> Integers:
    """Roots that lie close together reach a node at nearly the same depth, and share the visit."""
    nodes, ordered = np.arange(rows.size), np.empty(rows.size, np.int64)
    waiting, queue = np.ones(rows.size, np.uint8), np.empty(8 * BITS, np.int64)
    seen_by = np.full(rows.size, -1)
    group_nearby(*rows, nodes, nodes, BITS, waiting, seen_by, queue, ordered)
    return ordered


def _search(
    network: Ref, adds_up: bool, batches: Sequence[Integers]
) -> tuple[list[Integers], Integers]:
    arrays = {name: read_only(array) for name, array in network.get().items()}
    leaving = Adjacency(arrays["starts"], arrays["heads"])
    entering = Adjacency(*(arrays.get(f"in_{name}", arrays[name]) for name in Adjacency._fields))
    size = leaving.size
    seen, arrived, arriving = (bit_rows(size) for _ in range(3))
    frontier, following = np.zeros((2, size + 1), np.uint32)
    flags, pairs = np.zeros(size, np.uint8), np.zeros((size + 1, WORDS), np.int64)
    sweep = hops.Sweep(seen, arrived, arriving, frontier, following, flags, bit_rows(2))
    counts, farthest = [], []
    deepest = 0
    for roots in batches:
        progress.stop_if_asked()
        farthest.append(np.zeros(len(roots), np.int64))
        roots = read_only(roots.astype(np.int64))
        depth = hops.count_hops(leaving, entering, roots, sweep, pairs, farthest[-1])
        deepest = max(deepest, depth)
        if not adds_up:
            counts.append(pairs[: depth + 1].copy())
            pairs[: depth + 1] = 0
    return counts or [pairs[: deepest + 1].sum(axis=1, keepdims=True)], np.concatenate(farthest)


def small_world(graph: Graph, request: Request) -> Measured:
    """Set the graph against G(n, p) of its density, as Watts and Strogatz do."""
    size, degree = graph.node_count, graph.link_count * (2 - graph.directed) / graph.node_count
    clustering, found = triangles(graph, request).values, distances(graph, request)
    density, distance = degree / (size - 1), found.values["mean_distance"]
    # Fronczak, Fronczak and Holyst (2004). Below degree 1, a random graph falls apart.
    usual = (math.log(size) - np.euler_gamma) / math.log(degree) + 0.5 if degree > 1 else None
    values = {"random_clustering": density, "random_mean_distance": usual, "small_worldness": None}
    if usual and distance:
        values["small_worldness"] = (clustering["mean_clustering"] / density) / (distance / usual)
    return Measured(values, notes=found.notes)
