"""What is left of a graph as nodes or links go: error and attack tolerance, and percolation.

One pass that puts them back in reverse order gives a whole curve (Newman and Ziff, 2000).
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.graph.graph import Graph
from topospectra.kernels.adjacency import Adjacency, from_arcs, from_links
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.percolation import Bins, add_links, remove_largest
from topospectra.results.findings import Findings, named_values, with_nulls
from topospectra.routing.rulers import pairs_by_hops
from topospectra.simulation.runs import Plan, critical_share, repeated, stderr

STRATEGIES = ("random", "degree", "recomputed_degree")
# Each run measures distances from this many nodes at each point.
DISTANCE_ROOTS = 64
FINE_POINTS = 2000


class _Curves(NamedTuple):
    """By how many nodes or links are present, from none to all."""

    largest: Floats
    mean_other: Floats  # over the other components
    susceptibility: Floats  # the same, over their nodes


def _curves(size: int, src: Integers, dst: Integers, nodes: Floats, links: Integers) -> _Curves:
    """At each point there are so many `nodes`, and the first so many `links`."""
    log = np.empty((len(src) + 1, 3))
    add_links(src, dst, np.arange(size), np.ones(size, np.int64), log)
    largest, merges, pairs = log[links].T
    largest = np.minimum(largest, nodes)
    others = nodes - largest
    return _Curves(
        largest,
        others / np.maximum(nodes - merges - 1, 1),
        (pairs + nodes - largest**2) / np.maximum(others, 1),
    )


def _by_nodes(rows: Adjacency, ranks: Integers) -> tuple[_Curves, Adjacency]:
    """Nodes come in by their `ranks`. Also return each rank's earlier neighbours."""
    tails, heads = ranks.take(rows.tails), ranks.take(rows.heads)
    earlier = from_arcs(rows.size, tails[heads < tails], heads[heads < tails])
    counts = np.arange(rows.size + 1.0)
    return _curves(rows.size, earlier.tails, earlier.heads.copy(), counts, earlier.starts), earlier


def _at(shares: Floats, total: int) -> Integers:
    return np.rint(shares * total).astype(np.int64)


def _attack(
    strategy: str, removed: Floats, rows: Adjacency, rng: np.random.Generator
) -> tuple[Floats, float]:
    ranks = rng.permutation(rows.size)
    if strategy != "random":
        bins = Bins.of(rows.degrees, ranks)
        if strategy == "recomputed_degree":
            remove_largest(rows, bins)
        ranks = bins.places
    (largest, mean_other, _), earlier = _by_nodes(rows, ranks)
    left, tails, sums = rows.size - _at(removed, rows.size), earlier.tails, []
    for size in left:
        links = tails[: earlier.starts[size]], earlier.heads[: earlier.starts[size]]
        roots = rng.choice(size, min(size, DISTANCE_ROOTS), False)
        pairs = pairs_by_hops(*from_links(size, *links), roots) if len(links[0]) else np.zeros(1)
        sums.append((pairs[1:].sum(), np.arange(len(pairs)) @ pairs))
    points = np.column_stack([largest[left] / rows.size, mean_other[left], sums])
    return points, largest[:-1].mean() / rows.size


def attack(graph: Graph, plan: Plan) -> Findings:
    # Attacks do their harm early, so the points are closer there.
    removed, tables, values = np.linspace(0, 1, plan.points) ** 2, [], dict[str, Any]()
    for strategy in STRATEGIES:
        found = repeated(graph, partial(_attack, strategy, removed), plan)
        runs = np.array([points for points, _ in found])
        largest, mean_other, pairs, hops = runs.mean(axis=0).T
        columns = {"strategy": [strategy] * len(removed), "removed": removed, "largest": largest}
        columns |= {"stderr": stderr(runs[:, :, 0]), "mean_other": mean_other}
        tables.append(
            with_nulls(columns | {"mean_distance": hops / np.where(pairs, pairs, np.nan)})
        )
        values[f"robustness_{strategy}"] = np.mean([robustness for _, robustness in found])
    critical = critical_share(graph)
    values["critical_removed_in_theory"] = 1 - (critical or 1)
    summary = (
        "Over all removals, the largest component keeps on average "
        f"{values['robustness_random']:.1%} of the nodes under random failure, and "
        f"{values['robustness_recomputed_degree']:.1%} under attack on the largest degrees."
    )
    tables_by_name = {"curve": pa.concat_tables(tables), "thresholds": named_values(values)}
    return Findings(tables_by_name, {}, [summary])


def _percolate(kind: str, shares: Floats, rows: Adjacency, rng: np.random.Generator) -> Floats:
    if kind == "site":
        curves = _by_nodes(rows, rng.permutation(rows.size))[0]
        return np.array(curves)[:, _at(shares, rows.size)]
    arcs = rng.permutation(np.flatnonzero(rows.tails < rows.heads))
    nodes = np.full(len(shares), float(rows.size))
    src, dst = rows.tails[arcs], rows.heads[arcs]
    return np.array(_curves(rows.size, src, dst, nodes, _at(shares, len(arcs))))


def percolation(graph: Graph, plan: Plan) -> Findings:
    shown, tables, values = np.linspace(0, 1, plan.points), [], {}
    shares = np.append(shown, np.linspace(0, 1, FINE_POINTS) ** 2)
    for kind in ("site", "bond"):
        runs = np.array(repeated(graph, partial(_percolate, kind, shares), plan))
        # At its threshold, a random graph's largest component has about n^(2/3) nodes.
        is_giant = runs[:, 0].mean(axis=0) >= graph.node_count ** (2 / 3)
        values[f"{kind}_onset"] = min(shares[is_giant], default=None)
        values[f"{kind}_peak"] = shares[runs[:, 2].mean(axis=0).argmax()]
        largest, _, susceptibility = runs[:, :, : len(shown)].swapaxes(0, 1)
        largest = largest / graph.node_count
        columns = {"kind": [kind] * len(shown), "kept": shown, "largest": largest.mean(axis=0)}
        columns |= {"stderr": stderr(largest), "susceptibility": susceptibility.mean(axis=0)}
        tables.append(with_nulls(columns))
    summary = "No giant component forms, even with every link."
    if values["site_onset"] is not None:
        summary = (
            f"A giant component forms with {values['site_onset']:.1%} of the nodes, or "
            f"{values['bond_onset']:.1%} of the links."
        )
    thresholds = named_values(values | {"threshold_in_theory": critical_share(graph)})
    return Findings({"curve": pa.concat_tables(tables), "thresholds": thresholds}, {}, [summary])
