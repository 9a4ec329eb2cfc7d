"""Checking that each link_id belongs to one node pair, with no task holding all ids."""

import zlib

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays, Ref
from topospectra.engine.exchange import exchange, take_rows
from topospectra.errors import DataError
from topospectra.graph.graph import Graph
from topospectra.graph.merging import key_ends, link_keys


def check_link_ids(graph: Graph) -> None:
    """Raise DataError if a link_id joins two node pairs. Opposite arcs may share one."""
    assert graph.circuits
    block_count = len(graph.circuits)
    boundaries = np.arange(1, block_count) * 2**32 // block_count
    results = exchange(graph.engine, graph.circuits, _key_by_link_id, boundaries, _find_conflict)
    if conflicts := [conflict for conflict in results if conflict]:
        link_id, *pairs = min(conflicts)
        first, second = (
            f"{graph.ids[src]} - {graph.ids[dst]}"
            for src, dst in zip(*key_ends(np.array(pairs)), strict=True)
        )
        raise DataError(
            f"link_id {link_id!r} is used for both {first} and {second}; give each link its own "
            "id, or skip that column with --columns"
        )


def _key_by_link_id(block: Ref) -> Arrays:
    circuits = block.get()
    pairs = link_keys(circuits["src"], circuits["dst"], directed=False)
    has_id = np.asarray(circuits["link_id"].is_valid())
    rows = take_rows({"link_id": circuits["link_id"], "pair": pairs}, has_id)
    checksums = map(zlib.crc32, rows["link_id"].cast(pa.large_binary()).to_pylist())
    return rows | {"key": np.fromiter(checksums, np.int64)}


def _find_conflict(_: int, rows: Arrays) -> tuple[str, int, int] | None:
    groups = pa.table(rows).group_by("link_id", use_threads=False)
    ranges = groups.aggregate([("pair", "min"), ("pair", "max")])
    is_conflict = ranges["pair_min"].to_numpy() != ranges["pair_max"].to_numpy()
    conflicts = ranges.filter(is_conflict).sort_by("link_id").slice(0, 1).to_pylist()
    return next(((row["link_id"], row["pair_min"], row["pair_max"]) for row in conflicts), None)
