"""The circuits that a what-if cuts and adds, and the graph that is left."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.engine import Arrays
from topospectra.engine.exchange import concatenate, take_rows
from topospectra.errors import UsageError, require
from topospectra.formats.layout import (
    ENDS,
    LABEL_ROLES,
    RELATIONSHIP_NAMES,
    REVERSE_ROLES,
    reversed_relationships,
)
from topospectra.graph.circuits import parse_capacity
from topospectra.graph.graph import Graph
from topospectra.graph.merging import link_keys
from topospectra.kernels.jit import Integers
from topospectra.routing.circuits import (
    collect_bundles,
    create_link_ids,
    find_first_bundles,
    index_links,
    reduce_by_link,
    summarize_links,
)

LINK_BYTES = 250
_KINDS = {name: kind for kind, name in RELATIONSHIP_NAMES.items()}
VALUE_COLUMNS = (*REVERSE_ROLES, *REVERSE_ROLES.values())


class Changes(NamedTuple):
    """Each pair holds the state before and after."""

    graphs: tuple[Graph, Graph]
    bundles: tuple[Arrays, Arrays]  # `row` is a bundle's index before, and counts on for new ones
    links: tuple[Arrays, Arrays]  # see `summarize_links`
    failed: Integers  # nodes
    removed: Integers  # a row of src and dst for each link that is gone or has changed
    added: Integers  # likewise, for those that are new or have changed

    @property
    def touched(self) -> Integers:
        return np.union1d(self.removed, self.added)


def apply_changes(
    graph: Graph, cut: Sequence[str], fail: Sequence[str], add: Sequence[str]
) -> Changes:
    graph.engine.require_memory("a what-if", LINK_BYTES * graph.link_count)
    bundles = collect_bundles(graph)
    if graph.circuits:
        # Generated ids depend on a circuit's position, which a cut would change.
        bundles["link_id"] = create_link_ids(bundles, graph.ids).cast(pa.large_string())
    failed = np.unique(graph.require_nodes(fail, "--fail")) if fail else np.zeros(0, int)
    counts = bundles["count"].copy()
    for text in cut:
        _cut_circuits(graph, bundles, counts, text)
    counts[np.isin(bundles["src"], failed) | np.isin(bundles["dst"], failed)] = 0
    additions = [_create_bundle(graph, bundles, text, failed) for text in add]
    for index, (text, bundle) in enumerate(zip(add, additions, strict=True)):
        existing = concatenate([take_rows(bundles, counts > 0), *additions[:index]])
        rows = _find_rows(graph, existing, np.concatenate([bundle["src"], bundle["dst"]]))
        is_parallel = graph.has_parallel_links and (
            not graph.has_relationships
            or np.all(existing["relationship"][rows] == bundle["relationship"])
        )
        cause = "the two are linked already; to change how, --cut the link too"
        require(is_parallel or not len(rows), f"--add {text}: {cause}")
    return create_changes(graph, bundles, counts, additions, failed)


def create_changes(
    graph: Graph, bundles: Arrays, counts: Integers, additions: Sequence[Arrays], failed: Integers
) -> Changes:
    """Leave `counts` circuits of each of the graph's `bundles`, and add more."""
    edited = concatenate([bundles | {"count": counts}, *additions])
    edited["row"] = np.arange(len(edited["src"]))
    keys = link_keys(edited["src"], edited["dst"], directed=graph.directed)
    rows = np.flatnonzero(edited["count"])
    rows = rows[np.argsort(keys[rows], kind="stable")] if additions else rows
    after = index_links(take_rows(edited, rows))

    ends = np.column_stack([edited["src"], edited["dst"]])
    cut_rows = np.flatnonzero(counts < bundles["count"])
    changed_keys = np.concatenate([keys[cut_rows], keys[len(counts) :]])
    added_rows = rows[np.isin(keys[rows], changed_keys)]
    return Changes(
        graphs=(graph, build_graph(graph, after, has_circuits=bool(graph.circuits))),
        bundles=(bundles | {"row": np.arange(len(counts))}, after),
        links=(summarize_links(bundles), summarize_links(after)),
        failed=failed,
        removed=np.unique(ends[cut_rows], axis=0),
        added=np.unique(ends[added_rows], axis=0),
    )


def build_graph(template: Graph, bundles: Arrays, *, has_circuits: bool) -> Graph:
    """Return a graph with the template's nodes, and only the columns that a search reads."""
    first_rows, depot = find_first_bundles(bundles), template.engine.depot
    links = {name: bundles[name][first_rows] for name in (*ENDS, "relationship") if name in bundles}
    links["multiplicity"] = reduce_by_link(np.add, bundles, bundles["count"]).astype(np.int32)
    if "length" in bundles:
        links["length"] = reduce_by_link(np.minimum, bundles, bundles["length"])
    block_count = max(min(len(template.blocks), len(first_rows)), 1)
    bounds = np.linspace(0, len(first_rows), block_count + 1).astype(int)

    def split_rows(arrays: Arrays, bounds: Integers) -> list[Arrays]:
        slices = (slice(*pair) for pair in pairwise(bounds))
        return [{name: column[rows] for name, column in arrays.items()} for rows in slices]

    circuits = None
    if len(first_rows) and (has_circuits or _needs_circuits(bundles, len(first_rows))):
        names = [name for name in (*ENDS, "count", "length", "reverse_length") if name in bundles]
        row_bounds = np.append(first_rows, len(bundles["src"]))[bounds]
        circuits = depot.put_all(split_rows({name: bundles[name] for name in names}, row_bounds))
    return replace(
        template,
        blocks=depot.put_all(split_rows(links, bounds)),
        circuits=circuits,
        link_count=len(first_rows),
        attributes=tuple(name for name in ("length", "relationship") if name in bundles),
    )


def _needs_circuits(bundles: Arrays, link_count: int) -> bool:
    return "length" in bundles and (
        len(bundles["src"]) > link_count
        or not np.array_equal(bundles["length"], bundles["reverse_length"])
    )


def _cut_circuits(graph: Graph, bundles: Arrays, counts: Integers, text: str) -> None:
    """Lower `counts` for link ids, or for `A,B` followed by nothing, a count or a link id."""
    fields, link_ids = _split_fields(text), bundles.get("link_id")
    names_nodes = len(fields) >= 2 and all(map(graph.has_node, fields[:2]))
    if link_ids is not None and fields and not names_nodes:
        is_known = pc.is_in(pa.array(fields, link_ids.type), link_ids).to_numpy(False)
        require(is_known.all() or len(fields) > 1, f"--cut {text}: no link has this link_id")
        if is_known.all():
            counts[_match_link_ids(bundles, pa.array(fields, link_ids.type))] = 0
            return
    ends, extras = _parse_ends(graph, text, "--cut")
    rows = _find_rows(graph, bundles, ends)
    require(len(rows), f"--cut {text}: the graph has no such link")
    row_ids = [] if link_ids is None else link_ids.take(rows).to_pylist()
    if len(extras) == 1 and extras[0] in row_ids and not extras[0].isdecimal():
        rows = rows[[row_ids.index(extras[0])]]
    elif extras:
        cut_count = int(extras[0]) if len(extras) == 1 and extras[0].isdecimal() else np.inf
        is_possible = graph.has_parallel_links and cut_count <= counts[rows].sum()
        cause = "a third field says how many of its parallel links to cut, or is the link_id of one"
        require(is_possible, f"--cut {text}: {cause}")
        rows = rows[counts[rows] > 0]
        is_unambiguous = cut_count in (0, counts[rows].sum()) or _are_identical(bundles, rows)
        cause = f"its parallel links differ, so name one by its link_id: {', '.join(row_ids)}"
        require(is_unambiguous, f"--cut {text}: {cause}")
        if link_ids is None:
            counts[rows] -= cut_count
            return
        rows = rows[: int(cut_count)]
    # On a directed graph, the opposite arc of the same circuit fails too.
    counts[rows if link_ids is None else _match_link_ids(bundles, link_ids.take(rows))] = 0


def _match_link_ids(bundles: Arrays, link_ids: pa.Array) -> np.ndarray:
    return np.asarray(pc.is_in(bundles["link_id"], link_ids))


def _are_identical(bundles: Arrays, rows: Integers) -> bool:
    return all(
        len(np.unique(bundles[name][rows])) == 1 for name in VALUE_COLUMNS if name in bundles
    )


def _split_fields(text: str) -> list[str]:
    return [field.strip() for field in next(csv.reader([text], skipinitialspace=True), [])]


def _parse_ends(graph: Graph, text: str, option: str) -> tuple[Integers, list[str]]:
    """Return the two nodes, and the fields after them."""
    fields = _split_fields(text)
    require(len(fields) >= 2, f"{option} {text}: name the two ends, such as 174,3356")
    ends = graph.require_nodes(fields[:2], option)
    require(ends[0] != ends[1], f"{option} {text}: a link needs two nodes")
    return ends, fields[2:]


def _find_rows(graph: Graph, bundles: Arrays, ends: Integers) -> Integers:
    src, dst = ends if graph.directed else sorted(ends)
    return np.flatnonzero((bundles["src"] == src) & (bundles["dst"] == dst))


def _create_bundle(graph: Graph, bundles: Arrays, text: str, failed: Integers) -> Arrays:
    """Return one row with the columns of `bundles`."""
    ends, extras = _parse_ends(graph, text, "--add")
    require(not np.isin(ends, failed).any(), f"--add {text}: one of its ends fails")
    kind, values = _KINDS["peer"], {"capacity": np.nan}
    names = [name for name in graph.attributes if name != "relationship"]
    names += [REVERSE_ROLES[name] for name in names if name in REVERSE_ROLES and not graph.directed]
    for extra in extras:
        name, _, value = extra.partition("=")
        name = name.strip().lower()
        if name in _KINDS and graph.has_relationships:
            kind = _KINDS[name]
        elif name in names and (number := _parse_value(graph, name, value)) is not None:
            values[name] = number
        else:
            words = [*_KINDS] * graph.has_relationships + [f"{name}=NUMBER" for name in names]
            cause = f"after the ends, this graph takes {', '.join(words) or 'nothing'}"
            raise UsageError(f"--add {text}: {cause}")
    has_length = "length" in values or "length" not in graph.attributes
    require(has_length, f"--add {text}: routes go by length, so add ,length=NUMBER")

    is_swapped = not graph.directed and ends[0] > ends[1]
    row = dict(zip(ENDS, ends[:: -1 if is_swapped else 1], strict=True)) | {"count": 1, "link": 0}
    row["relationship"] = reversed_relationships(np.array(kind)) if is_swapped else kind
    for name, reverse_name in REVERSE_ROLES.items():
        both = values.get(name), values.get(reverse_name, values.get(name))
        row[name], row[reverse_name] = both[::-1] if is_swapped else both
    labels = {"link_id": f"added {text}", "srlg": None}
    return {
        name: pa.array([labels[name]], column.type)
        if name in LABEL_ROLES
        else np.array([row[name]], column.dtype)
        for name, column in bundles.items()
    }


def _parse_value(graph: Graph, name: str, text: str) -> float | None:
    """Return None unless `text` is a positive, finite number."""
    try:
        number = parse_capacity(graph, text) if name.endswith("capacity") else float(text)
    except UsageError as error:
        raise UsageError(f"--add: {error}") from None
    except ValueError:
        return None
    return number if 0 < number < np.inf else None
