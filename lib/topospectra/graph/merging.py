"""From rows of numbered links to the sorted blocks of a simple graph.

Repeats merge into one link: weights and capacities add up and the shortest length wins. Rows with
a length, a capacity, an id or risk groups also become circuits. In an input that lists directions,
`a b` and `b a` are one circuit; see `graph.directions`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, Engine, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import exchange, take_rows
from topospectra.errors import DataError
from topospectra.formats.layout import RELATIONSHIP_NAMES, reversed_relationships
from topospectra.graph.circuit_building import (
    average_known_values,
    build_circuits,
    count_shared_ids,
    sum_known_values,
)
from topospectra.graph.circuits import (
    CIRCUIT_COLUMNS,
    expand_links,
    has_circuit_columns,
    needs_circuits,
)
from topospectra.graph.directions import DirectionRules, PairCounts, choose_rules, find_run_starts
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Floats, Integers

SAMPLES_PER_BLOCK = 256
ADDITIVE = ("weight", "capacity")


class Merged(NamedTuple):
    blocks: list[Ref]
    circuits: list[Ref] | None
    pair_counts: PairCounts
    circuit_count: int  # 0 unless there are `circuits`
    both_ways: bool  # `a b` and `b a` became one circuit
    is_symmetric: bool  # every link was listed both ways with equal values
    dropped_id_count: int = 0

    @property
    def link_count(self) -> int:
        return self.pair_counts.total

    def apply_to(self, graph: Graph) -> Graph:
        return replace(
            graph, blocks=self.blocks, circuits=self.circuits, link_count=self.link_count
        )


class _SortedBlock(NamedTuple):
    ref: Ref  # merged links; with circuit columns, the sorted rows
    columns: tuple[str, ...]
    pair_counts: PairCounts
    reciprocal: Ref | None  # the values of the links listed both ways, if each counts once
    conflict: tuple[int, ...]  # src, dst and two relationships, if some link has two


class _CircuitBlock(NamedTuple):
    links: Ref
    circuits: Ref | None
    circuit_count: int
    paired_count: int
    dropped_id_count: int
    is_symmetric: bool


def merge_links(
    engine: Engine,
    parts: Sequence[Ref],
    rows: int,
    ids: pa.Array,
    *,
    directed: bool,
    mirrors: bool = True,
    are_arcs: bool = False,
) -> Merged:
    """Merge parts that hold `rows` links in all, with no self-loops.

    Without `mirrors`, a link listed both ways is always two links. With `are_arcs`, two opposite
    rows with circuit columns are always one circuit.
    """
    boundaries = key_boundaries(engine, parts, rows, directed)
    emit, collect = partial(keyed_rows, directed), partial(_sort_block, engine.depot)
    blocks = [block for block in exchange(engine, parts, emit, boundaries, collect) if block]
    for block in blocks:
        if block.conflict:
            raise _conflict(ids, *block.conflict)
    counts = PairCounts.from_blocks(block.pair_counts for block in blocks)
    refs = [block.ref for block in blocks]
    if has_circuit_columns(blocks[0].columns):
        rules = choose_rules(counts, are_arcs=are_arcs) if mirrors else None
        return _merge_circuits(engine, refs, counts, rules, directed)

    rules = choose_rules(counts, are_arcs=False) if mirrors else DirectionRules()
    unused = [block.reciprocal for block in blocks if block.reciprocal]
    if rules.pair_lines or "weight" in blocks[0].columns:
        unused += refs
        refs = list(engine.map(partial(_finish_links, engine.depot, rules), blocks))
    engine.depot.drop(unused)
    return Merged(refs, None, counts, 0, rules.pair_lines, counts.equal_weight == counts.total)


def _merge_circuits(
    engine: Engine,
    sorted_rows: list[Ref],
    counts: PairCounts,
    rules: DirectionRules | None,
    directed: bool,
) -> Merged:
    blocks = list(engine.map(partial(_build_block, engine.depot, rules, directed), sorted_rows))
    engine.depot.drop(sorted_rows)
    circuits = None
    if any(block.circuits for block in blocks):
        circuits = list(engine.map(partial(_complete_circuits, engine.depot, directed), blocks))
    return Merged(
        blocks=[block.links for block in blocks],
        circuits=circuits,
        pair_counts=counts,
        circuit_count=sum(block.circuit_count for block in blocks) if circuits else 0,
        both_ways=any(block.paired_count for block in blocks),
        is_symmetric=all(block.is_symmetric for block in blocks),
        dropped_id_count=sum(block.dropped_id_count for block in blocks),
    )


def undirected(graph: Graph) -> Graph:
    """Return the graph as `--undirected` would have read it."""

    def merge() -> Graph:
        parts = graph.circuits or graph.blocks
        merged = merge_links(
            graph.engine, parts, graph.link_count, graph.ids, directed=False, are_arcs=True
        )
        return replace(merged.apply_to(graph), directed=False)

    return graph.derived("undirected", merge) if graph.directed else graph


def key_boundaries(engine: Engine, parts: Sequence[Ref], rows: int, directed: bool) -> Integers:
    """Cut a sample of the keys evenly. A cut may fall among a hub's links, so hubs spread out."""
    count = engine.block_count(rows)
    if count == 1:
        return np.zeros(0, np.int64)
    stride = max(1, rows // (count * SAMPLES_PER_BLOCK))
    sample = np.sort(np.concatenate(list(engine.map(partial(_sample, directed, stride), parts))))
    # Clearing the last bit keeps the two directions of a link together.
    return np.unique(sample[np.arange(1, count) * len(sample) // count] & ~1)


def _sample(directed: bool, stride: int, part: Ref) -> Integers:
    links = part.get()
    return _keys(links["src"][::stride], links["dst"][::stride], directed)


def link_keys(src: Integers, dst: Integers, *, directed: bool) -> Integers:
    """Give each link one number, whichever way round an undirected one is written."""
    return _keys(src, dst, directed) >> 1


def key_ends(keys: Integers) -> tuple[Integers, Integers]:
    """Undo `link_keys`."""
    return keys >> 31, keys & (2**31 - 1)


def _keys(src: Integers, dst: Integers, directed: bool) -> Integers:
    """Pack the two ends into 31 bits each, then a bit that says whether they were swapped."""
    keys = (src if directed else np.minimum(src, dst)).astype(np.int64)
    keys <<= 31
    keys |= dst if directed else np.maximum(src, dst)
    keys <<= 1
    if not directed:
        keys |= src > dst
    return keys


def keyed_rows(directed: bool, part: Ref) -> Arrays:
    """Replace the ends by a `key`, and turn relationships the way that it has them."""
    rows = part.get()
    rows["key"] = _keys(rows.pop("src"), rows.pop("dst"), directed)
    if "relationship" in rows:
        kinds = rows["relationship"]
        rows["relationship"] = np.where(rows["key"] & 1, reversed_relationships(kinds), kinds)
    return rows


def _sort_block(depot: Depot, _: int, rows: Arrays) -> _SortedBlock | None:
    if "multiplicity" in rows and has_circuit_columns(rows):
        rows = expand_links(rows, directed=True)
    keys = rows.pop("key")
    if not len(keys):
        return None
    if rows:
        order = np.argsort(keys)
        keys, rows = keys.take(order), take_rows(rows, order)
    else:
        keys.sort()
    is_backward = (keys & 1).astype(bool)
    keys >>= 1
    starts = find_run_starts(keys)
    counts, reciprocal = _compare_directions(rows, keys, is_backward, starts)
    conflict = _find_relationship_conflict(rows, keys, starts)
    if has_circuit_columns(rows):
        rows["key"] = keys << 1 | is_backward
        if "link_id" in rows and counts.reciprocal:
            counts = counts._replace(shared_id=count_shared_ids(rows))
        return _SortedBlock(depot.put(rows), tuple(rows), counts, None, conflict)
    links = _aggregate_rows(rows, keys, starts)
    reciprocal_ref = depot.put(reciprocal) if reciprocal else None
    return _SortedBlock(depot.put(links), tuple(links), counts, reciprocal_ref, conflict)


def _compare_directions(
    rows: Arrays, keys: Integers, is_backward: np.ndarray, starts: Integers
) -> tuple[PairCounts, Arrays]:
    """Count the pairs. For those listed both ways, return the values that count them once."""
    # Within a pair, forward rows precede backward rows: `turns` are the first of the latter.
    turns = np.flatnonzero((is_backward[1:] > is_backward[:-1]) & (keys[1:] == keys[:-1])) + 1
    if not len(turns):
        return PairCounts(len(starts)), {}
    is_every_pair = len(turns) == len(starts)
    indices = np.arange(len(turns)) if is_every_pair else starts.searchsorted(turns) - 1
    ends = starts.take(indices + 1, mode="clip")
    if indices[-1] == len(starts) - 1:
        ends[-1] = len(keys)
    bounds = (starts.take(indices), turns, ends)
    if "multiplicity" in rows:
        forward_counts, backward_counts = _sum_directions(rows["multiplicity"], *bounds)
    else:
        forward_counts, backward_counts = turns - bounds[0], ends - turns
    is_balanced = forward_counts == backward_counts
    multiplicity = np.maximum(forward_counts, backward_counts).astype(np.int32)
    reciprocal = {"index": indices, "multiplicity": multiplicity}
    equal_count = len(turns)
    if "weight" in rows:
        forward, backward = _sum_directions(rows["weight"], *bounds)
        equal_count = int(np.isclose(forward, backward, 2e-12, 0, equal_nan=True).sum())
        # The direction with fewer lines lacks one of the parallel links.
        complete = np.where(forward_counts > backward_counts, forward, backward)
        is_average = is_balanced | np.isnan(complete)
        reciprocal["weight"] = np.where(
            is_average, average_known_values(forward, backward), complete
        )
    balanced_count = int(np.count_nonzero(is_balanced))
    return PairCounts(len(starts), len(turns), balanced_count, equal_count), reciprocal


def _sum_directions(
    values: np.ndarray, starts: Integers, turns: Integers, ends: Integers
) -> tuple[Floats, Floats]:
    """Sum `values[start:turn]` and `values[turn:end]` for each pair."""
    if np.all(ends - starts == 2):
        return values.take(starts), values.take(turns)
    bounds = np.column_stack([starts, turns, ends]).ravel()
    sums = sum_known_values(np.append(values, 0), bounds)
    return sums[0::3], sums[1::3]


def _find_relationship_conflict(rows: Arrays, keys: Integers, starts: Integers) -> tuple[int, ...]:
    if "relationship" not in rows:
        return ()
    least = np.minimum.reduceat(rows["relationship"], starts)
    most = np.maximum.reduceat(rows["relationship"], starts)
    if not np.any(least != most):
        return ()
    index = np.argmax(least != most)
    return tuple(map(int, (*key_ends(keys[starts[index]]), least[index], most[index])))


def _aggregate_rows(rows: Arrays, keys: Integers, starts: Integers) -> Arrays:
    """Merge the run of rows at each of `starts` into one link."""
    src, dst = key_ends(keys.take(starts))
    if "multiplicity" in rows:
        counts = np.add.reduceat(rows["multiplicity"], starts)
    else:
        counts = np.empty(len(starts), np.int32)
        np.subtract(starts[1:], starts[:-1], out=counts[:-1])
        counts[-1] = len(keys) - starts[-1]
    links = {"src": src, "dst": dst, "multiplicity": counts}
    links = {name: column.astype(np.int32, copy=False) for name, column in links.items()}
    links |= {name: sum_known_values(rows[name], starts) for name in ADDITIVE if name in rows}
    if "length" in rows:
        lengths = rows["length"]
        if "reverse_length" in rows:
            lengths = np.minimum(lengths, rows["reverse_length"])
        links["length"] = np.minimum.reduceat(lengths, starts)
    if "relationship" in rows:
        links["relationship"] = rows["relationship"].take(starts)
    return links


def _fill_weights(links: Arrays) -> Arrays:
    if "weight" not in links:
        return links
    return links | {"weight": np.where(np.isnan(links["weight"]), 1.0, links["weight"])}


def _finish_links(depot: Depot, rules: DirectionRules, block: _SortedBlock) -> Ref:
    """Apply the rules that depend on every block."""
    links = block.ref.get()
    if rules.pair_lines and block.reciprocal:
        reciprocal = block.reciprocal.get()
        indices = reciprocal.pop("index")
        if not rules.mirrored_weights:
            reciprocal.pop("weight", None)
        for name, column in reciprocal.items():
            links[name] = links[name].copy()
            links[name][indices] = column
    return depot.put(_fill_weights(links))


def _build_block(
    depot: Depot, rules: DirectionRules | None, directed: bool, block: Ref
) -> _CircuitBlock:
    built = build_circuits(block.get(), rules, directed=directed)
    rows, keys = built.rows, built.rows["key"]
    links = _fill_weights(_aggregate_rows(rows, keys, find_run_starts(keys)))
    rows = rows | {end: np.repeat(links[end], links["multiplicity"]) for end in ("src", "dst")}
    circuits = {name: rows[name] for name in CIRCUIT_COLUMNS if name in rows}
    if "weight" in circuits:
        # The default weight of a link's only circuit must not depend on the other links' blocks.
        is_single = np.repeat(links["multiplicity"] == 1, links["multiplicity"])
        circuits["weight"] = np.where(is_single & np.isnan(rows["weight"]), 1.0, rows["weight"])
    return _CircuitBlock(
        links=depot.put(links),
        circuits=depot.put(circuits) if needs_circuits(circuits) else None,
        circuit_count=len(keys),
        paired_count=built.paired_count,
        dropped_id_count=built.dropped_id_count,
        is_symmetric=built.is_symmetric,
    )


def _complete_circuits(depot: Depot, directed: bool, block: _CircuitBlock) -> Ref:
    if block.circuits:
        return block.circuits
    rows = expand_links(block.links.get(), directed=directed)
    return depot.put({name: rows[name] for name in CIRCUIT_COLUMNS if name in rows})


def _conflict(ids: pa.Array, src: int, dst: int, first: int, second: int) -> DataError:
    return DataError(
        f"conflicting relationships: {ids[src]} is listed as both a {RELATIONSHIP_NAMES[first]} "
        f"and a {RELATIONSHIP_NAMES[second]} of {ids[dst]}; remove one of the two lines"
    )
