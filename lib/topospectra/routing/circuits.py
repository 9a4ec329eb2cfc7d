"""How the circuits of a link share its load.

In each direction, the circuits of least length are *active*, and each takes an equal share. A
*bundle* is a row that stands for `count` identical circuits of the link with index `link`. It has
the columns of `graph.circuits`, whose capacities are those of one circuit.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.engine import Arrays
from topospectra.engine.exchange import concatenate
from topospectra.formats.layout import ENDS, REVERSE_ROLES
from topospectra.graph.circuits import BlockPair, get_block_pairs
from topospectra.graph.graph import Graph
from topospectra.kernels.brandes import TIE
from topospectra.kernels.jit import Floats, Integers

# Each direction of a link, and the prefix of its columns.
PREFIXES = {"forward": "", "backward": "reverse_"}


def load_bundles(blocks: BlockPair, *, has_parallel_links: bool) -> Arrays:
    """Return the bundles of one block. Each direction has its columns, even on a directed graph."""
    links = blocks[0].get()
    if blocks[1] is None:
        bundles = {name: links[name] for name in (*ENDS, *REVERSE_ROLES) if name in links}
        counts = links["multiplicity"]
        bundles["count"] = counts if has_parallel_links else np.ones_like(counts)
        if "capacity" in bundles:
            bundles["capacity"] = links["capacity"] / bundles["count"]
    else:
        bundles = blocks[1].get()
        bundles.pop("weight", None)
        bundles.setdefault("count", np.ones(len(bundles["src"]), np.int32))
    for name in REVERSE_ROLES.keys() & bundles.keys():
        bundles.setdefault(REVERSE_ROLES[name], bundles[name])
    bundles = index_links(bundles)
    if "relationship" in links:
        bundles["relationship"] = links["relationship"][bundles["link"]]
    return bundles


def collect_bundles(graph: Graph) -> Arrays:
    """Copy all bundles to this process."""
    load = partial(load_bundles, has_parallel_links=graph.has_parallel_links)
    return index_links(concatenate([*map(load, get_block_pairs(graph))]))


def index_links(bundles: Arrays) -> Arrays:
    """Set `link` in bundles that are sorted by their ends."""
    src, dst = bundles["src"], bundles["dst"]
    indices = np.zeros(len(src), np.int32)
    np.cumsum((src[1:] != src[:-1]) | (dst[1:] != dst[:-1]), out=indices[1:])
    return bundles | {"link": indices}


def find_first_bundles(bundles: Arrays) -> Integers:
    """Return the row of each link's first bundle."""
    links = bundles["link"]
    if _has_one_bundle_each(links):
        return np.arange(len(links))
    return np.flatnonzero(np.diff(links, prepend=-1))


def _has_one_bundle_each(links: Integers) -> bool:
    return not len(links) or links[-1] == len(links) - 1


def reduce_by_link(operation: np.ufunc, bundles: Arrays, values: np.ndarray) -> np.ndarray:
    """Reduce the last axis of `values`, which is by bundle, to one value for each link."""
    if _has_one_bundle_each(bundles["link"]):
        return values
    return np.asarray(operation.reduceat(values, find_first_bundles(bundles), axis=-1))


def summarize_links(bundles: Arrays) -> Arrays:
    """Return what a search needs of each link.

    That is its ends and relationship and, for each direction, its least `length` and the number
    of its active circuits, `parallel`.
    """
    first_rows = find_first_bundles(bundles)
    links = {name: bundles[name][first_rows] for name in (*ENDS, "relationship") if name in bundles}
    for prefix in PREFIXES.values():
        if "length" in bundles:
            lengths = bundles[f"{prefix}length"]
            links[f"{prefix}length"] = reduce_by_link(np.minimum, bundles, lengths)
        active_counts = bundles["count"] * _is_active(bundles, prefix)
        links[f"{prefix}parallel"] = reduce_by_link(np.add, bundles, active_counts)
    return links


def load_routed_links(blocks: BlockPair, *, has_parallel_links: bool) -> Arrays:
    """Return `summarize_links` of one block, without a copy if it has no circuits."""
    if blocks[1] is not None:
        return summarize_links(load_bundles(blocks, has_parallel_links=has_parallel_links))
    links = blocks[0].get()
    counts = links["multiplicity"]
    links["parallel"] = counts if has_parallel_links else np.broadcast_to(1, len(counts))
    return links | {f"reverse_{name}": links[name] for name in {"length", "parallel"} & {*links}}


def _is_active(bundles: Arrays, prefix: str) -> np.ndarray:
    if "length" not in bundles:
        return np.ones(len(bundles["src"]), bool)
    lengths = bundles[f"{prefix}length"]
    least = reduce_by_link(np.minimum, bundles, lengths)[bundles["link"]]
    return np.asarray(lengths - least <= TIE * least)


def has_asymmetric_lengths(graph: Graph) -> bool:
    if not graph.circuits or "length" not in graph.attributes:
        return False
    return graph.derived(
        "asymmetric lengths",
        lambda: any([*graph.engine.map(_is_asymmetric, get_block_pairs(graph))]),
    )


def _is_asymmetric(blocks: BlockPair) -> bool:
    links = load_routed_links(blocks, has_parallel_links=True)
    return not np.array_equal(links["length"], links["reverse_length"])


def share_loads(bundles: Arrays, link_loads: Floats) -> Floats:
    """Return the load on one circuit of each bundle. Both arrays have a row for each direction."""
    rows = []
    for prefix, loads in zip(PREFIXES.values(), link_loads, strict=True):
        is_active = _is_active(bundles, prefix)
        active_counts = reduce_by_link(np.add, bundles, bundles["count"] * is_active)
        rows.append((loads / active_counts)[bundles["link"]] * is_active)
    return np.array(rows)


def compute_utilisation(bundles: Arrays, circuit_loads: Floats) -> Floats:
    """Return `circuit_loads / capacity` by direction, with NaN where `capacity` is NaN or 0."""
    utilisation = np.full(circuit_loads.shape, np.nan)
    if "capacity" in bundles:
        capacities = np.array([bundles[f"{prefix}capacity"] for prefix in PREFIXES.values()])
        np.divide(circuit_loads, capacities, out=utilisation, where=capacities > 0)
    return utilisation


def create_link_ids(bundles: Arrays, node_ids: pa.Array) -> pa.Array:
    """Return each bundle's `link_id`. One that has none is called `SRC-DST#N`, by its position."""
    numbers = np.arange(len(bundles["link"])) - find_first_bundles(bundles)[bundles["link"]] + 1
    src, dst = (node_ids.take(bundles[end]).cast(pa.string()) for end in ENDS)
    generated = pc.binary_join_element_wise(src, "-", dst, "#", pa.array(numbers).cast("str"), "")
    if "link_id" not in bundles:
        return generated
    return pc.coalesce(bundles["link_id"].cast(pa.string()), generated)
