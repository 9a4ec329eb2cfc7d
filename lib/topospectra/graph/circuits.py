"""Circuits: the individual links that merge into one link of the simple graph.

`Graph.circuits` is None if `multiplicity` describes them fully. Otherwise `circuits[i]` holds the
circuits of the links in `blocks[i]`, at least one for each link, sorted by (src, dst):

- `src`, `dst` (int32), oriented as the link.
- `length` and `capacity` (float64) from src to dst, if the graph has that attribute. An undirected
  graph then also has `reverse_length` and `reverse_capacity`. An unknown capacity is NaN.
- `weight` (float64), if the graph has that attribute.
- `link_id` and `srlg` (Arrow large_string, null if absent), if the input had them. `srlg` lists
  the shared-risk groups, separated by semicolons.

A link's `multiplicity` is the number of its circuits, its `length` is their least in either
direction, and its `capacity` is the sum of those from src to dst. Its circuits are sorted by
`link_id` and then by their values. A parallel circuit whose line gave no weight has NaN.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate, take_rows
from topospectra.errors import DataError, UsageError
from topospectra.formats import values
from topospectra.formats.layout import ENDS, LABEL_ROLES, REVERSE_ROLES
from topospectra.graph.capacity_units import convert_rates
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Floats, Integers

CIRCUIT_COLUMNS = (
    *ENDS, "weight", "length", "reverse_length", "capacity", "reverse_capacity", *LABEL_ROLES,
)  # fmt: skip

# A block of links, and the block of their circuits if the graph has any.
BlockPair = tuple[Ref, Ref | None]


def collect_circuits(graph: Graph) -> Arrays:
    """Copy all circuits to this process. `graph.circuits` must not be None."""
    assert graph.circuits
    return concatenate([block.get() for block in graph.circuits])


def parse_capacity(graph: Graph, text: str) -> float:
    """Convert `text`, such as `100` or `2.5 Gbps`, to the unit of the graph's capacities.

    Raises:
        UsageError: `text` is not a finite number of at least 0, or its unit is ambiguous.
    """
    try:
        rates = values.parse_rates(pa.array([text.strip()], pa.large_string()), "capacity")
        values.refuse(np.isnan(rates.values), "the capacity is missing")
        values.refuse(np.isinf(rates.values), "the capacity is infinite")
        values.refuse(rates.values < 0, "the capacity {} is negative", rates.values)
        return float(convert_rates(graph, rates, lambda _: f"the capacity {text!r}")[0])
    except values.BadRowError as error:
        raise UsageError(error.cause) from None
    except DataError as error:
        raise UsageError(str(error)) from None


def predates_circuits(reading: Mapping[str, Any]) -> bool:
    """Whether `Origin.reading` is that of a snapshot from a release that merged all circuits."""
    return "reciprocal_pairs" not in reading


def has_circuit_columns(names: Collection[str]) -> bool:
    """Whether parallel links with these columns can differ in a way that routing sees."""
    return any(name in names for name in (*REVERSE_ROLES, *LABEL_ROLES))


def needs_circuits(circuits: Arrays) -> bool:
    """Whether a block of circuits holds anything that the block of its links does not."""
    if not has_circuit_columns(circuits):
        return False
    src, dst = circuits["src"], circuits["dst"]
    return (
        any(name in circuits for name in LABEL_ROLES)
        or bool(np.any((src[1:] == src[:-1]) & (dst[1:] == dst[:-1])))
        or any(differs_by_direction(circuits, name) for name in REVERSE_ROLES)
    )


def differs_by_direction(circuits: Arrays, name: str) -> bool:
    """Whether the `length` or `capacity` of any circuit differs from its reverse."""
    reverse = circuits.get(REVERSE_ROLES[name])
    return reverse is not None and not np.array_equal(circuits[name], reverse, equal_nan=True)


def expand_links(links: Arrays, *, directed: bool) -> Arrays:
    """Split each link into `multiplicity` identical circuits. Other columns are repeated."""
    rows = dict(links)
    counts = rows.pop("multiplicity")
    if np.any(counts != 1):
        rows = take_rows(rows, np.repeat(np.arange(len(counts)), counts))
        if "weight" in rows:
            rows["weight"] = _split_weights(links["weight"], counts)
        if "capacity" in rows:
            rows["capacity"] = np.repeat(links["capacity"] / counts, counts)
    if not directed:
        rows = {REVERSE_ROLES[name]: rows[name] for name in REVERSE_ROLES if name in rows} | rows
    return rows


def _split_weights(weights: Floats, counts: Integers) -> Floats:
    """Round the shares to the weight's precision, so that they add up to it in any order."""
    steps = np.spacing(weights)
    shares = np.floor(weights / counts / steps) * steps
    split = np.repeat(shares, counts)
    split[np.cumsum(counts) - counts] = weights - shares * (counts - 1)
    return split


def get_block_pairs(graph: Graph) -> list[BlockPair]:
    circuits: Sequence[Ref | None] = graph.circuits or [None] * len(graph.blocks)
    return list(zip(graph.blocks, circuits, strict=True))


def load_circuit_rows(blocks: BlockPair, *, directed: bool) -> Arrays:
    """Return a row for each circuit, with its link's `relationship` if there is one."""
    links = blocks[0].get()
    if blocks[1] is None:
        return expand_links(links, directed=directed)
    rows = blocks[1].get()
    if "relationship" in links:
        rows["relationship"] = np.repeat(links["relationship"], links["multiplicity"])
    return rows


def transform_blocks(graph: Graph, transform: Callable[[Arrays], Arrays]) -> Graph:
    """Apply `transform`, which must keep the row order, to the blocks of links and of circuits.

    Blocks that become empty are dropped, and so are circuits that the links now describe.
    """
    task = partial(_transform_block_pair, graph.engine.depot, transform)
    results = [result for result in graph.engine.map(task, get_block_pairs(graph)) if result]
    circuits = [pair[1] for pair, _, _ in results if pair[1]]
    if circuits and not any(is_needed for _, _, is_needed in results):
        graph.engine.depot.drop(circuits)
        circuits = []
    return replace(
        graph,
        blocks=[pair[0] for pair, _, _ in results],
        circuits=circuits or None,
        link_count=sum(link_count for _, link_count, _ in results),
    )


def _transform_block_pair(
    depot: Depot, transform: Callable[[Arrays], Arrays], blocks: BlockPair
) -> tuple[BlockPair, int, bool] | None:
    links = transform(blocks[0].get())
    if not (link_count := len(links["src"])):
        return None
    if blocks[1] is None:
        return (depot.put(links), None), link_count, False
    circuits = transform(blocks[1].get())
    return (depot.put(links), depot.put(circuits)), link_count, needs_circuits(circuits)
