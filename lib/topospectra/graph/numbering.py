"""From the user's ids to node numbers. Numbers follow the sorted ids, whatever the partitioning.

Ids are int64 NumPy arrays or Arrow text. One text id anywhere makes them all text, which loses
nothing: only integers written in their one plain form were read as integers.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.engine import Engine, Ref
from topospectra.engine.depot import Depot
from topospectra.errors import LimitError
from topospectra.kernels.jit import Integers

Ids = Any

MOST_NODES = 2**31 - 1
FAN_IN = 8


def encode(runs: Sequence[Ids]) -> tuple[Ids, Integers]:
    """Return the distinct ids in these runs, sorted, and each one's position among them."""
    if all(isinstance(run, np.ndarray) for run in runs):
        ids = np.concatenate(runs)
        lowest, highest = int(ids.min()), int(ids.max())
        # A table over the range is several times faster than hashing, if the range is narrow.
        if highest - lowest < 8 * len(ids):
            ids -= lowest
            present = np.zeros(highest - lowest + 1, bool)
            present[ids] = True
            positions = np.cumsum(present, dtype=np.int32) - 1
            return np.flatnonzero(present) + lowest, positions.take(ids)
        encoded = pa.array(ids).dictionary_encode()
    else:
        encoded = pa.concat_arrays([_as_text(run) for run in runs]).dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    distinct = encoded.dictionary.take(order)
    is_text = pa.types.is_large_string(distinct.type)
    return distinct if is_text else distinct.to_numpy(), ranks.take(encoded.indices.to_numpy())


def unite(engine: Engine, parts: Sequence[Ref]) -> Ref:
    """Merge the `ids` of these parts into one sorted array, a few parts to a task."""
    level, is_first = list(parts), True
    while is_first or len(level) > 1:
        groups = [level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN)]
        merged = list(engine.map(partial(_unite, engine.depot), groups))
        if not is_first:
            engine.depot.drop(level)
        level, is_first = merged, False
    return level[0]


def _unite(depot: Depot, parts: Sequence[Ref]) -> Ref:
    distinct, _ = encode([part.get()["ids"] for part in parts])
    if len(distinct) > MOST_NODES:
        raise LimitError(f"the graph has more than {MOST_NODES:,} nodes")
    return depot.put({"ids": distinct})


def positions(ids: Ids, among: Ids) -> Integers:
    if isinstance(among, np.ndarray):
        return np.asarray(np.searchsorted(among, ids), np.int32)
    found: Integers = pc.index_in(_as_text(ids), among).to_numpy()
    return found


def as_arrow(ids: Ids) -> pa.Array:
    return pa.array(ids) if isinstance(ids, np.ndarray) else ids.cast(pa.string())


def from_arrow(ids: pa.Array) -> Ids:
    return ids.to_numpy() if pa.types.is_integer(ids.type) else _as_text(ids)


def _as_text(ids: Ids) -> pa.Array:
    return pa.array(ids).cast(pa.large_string())
