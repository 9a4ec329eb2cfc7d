"""From files to a graph: parse them, number the nodes, merge the repeats."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from topospectra.engine import Engine, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate, take_rows
from topospectra.errors import DataError, require
from topospectra.files import Location
from topospectra.formats.contacts import lasting_contacts
from topospectra.formats.document import Document, Reader
from topospectra.formats.layout import ENDS, REVERSE_ROLES, ROLES
from topospectra.formats.listing import find_sources
from topospectra.formats.rejects import Rejects
from topospectra.formats.settings import Settings
from topospectra.formats.source import Source
from topospectra.graph import numbering
from topospectra.graph.attributes import with_attributes
from topospectra.graph.capacity_units import convert_capacities, describe_units
from topospectra.graph.graph import Graph, Origin
from topospectra.graph.link_ids import check_link_ids
from topospectra.graph.merging import Merged, merge_links
from topospectra.graph.parsing import Parsed, as_parsed, empty, name_of, parse
from topospectra.options import PathLike
lazy from topospectra.formats.bgp import why_no_links


def read_files(engine: Engine, patterns: Sequence[PathLike], settings: Settings) -> Graph:
    with engine.scratch() as scratch:
        sources = find_sources(patterns, scratch)
        parsed = parse(engine, sources, settings)
    return _checked(engine, sources, parsed, settings)


def read_object(
    engine: Engine, label: str, read: Callable[[Reader], Document], settings: Settings
) -> Graph:
    require(not settings.input_format, f"--input-format applies to files, not to {label}")
    source, rejects = Source(Location.of(os.devnull), 0, label), Rejects(settings.max_rejects)
    document = read(Reader(source, settings, rejects))
    layout = document.layout
    settings.for_format(layout.format)
    # Unlike a file's header, an object is believed even if each arc has its reverse.
    if layout.directed and not settings.undirected and "relationship" not in layout.columns:
        settings = replace(settings, directed=True)
    parsed = as_parsed(engine.depot, document, {"path": label}, rejects)
    return _checked(engine, [source], parsed, settings)


def _checked(
    engine: Engine, sources: Sequence[Source], parsed: Parsed, settings: Settings
) -> Graph:
    if not any(piece.links for piece in parsed.pieces):
        raise empty(sources, _why_empty(parsed, settings))
    try:
        return assemble(engine, parsed, settings)
    except DataError as error:
        raise DataError(f"{name_of(sources)}: {error}") from None


def assemble(engine: Engine, parsed: Parsed, settings: Settings) -> Graph:
    layout, rejects = parsed.layout, Rejects(settings.max_rejects)
    rejects.extend(parsed.rejects)
    attributes = tuple(role for role in ROLES[2:] if role in layout.columns)
    has_relationships = "relationship" in attributes
    require(
        not (settings.directed and has_relationships), "--directed does not fit AS relationships"
    )
    declares_arcs = layout.directed and not has_relationships
    may_be_directed = settings.directed or (declares_arcs and not settings.undirected)
    for role in REVERSE_ROLES.values():
        require(
            not (may_be_directed and role in layout.columns),
            f"an arc of a directed graph has no {role}; use --undirected, or skip that column "
            "with --columns",
        )
    rows = sum(piece.links for piece in parsed.pieces)
    self_loops = sum(piece.self_loops for piece in parsed.pieces)
    reading = layout.describe() | parsed.counts | {"rows": rows + self_loops}

    units = frozenset[int]().union(*(piece.capacity_units for piece in parsed.pieces))
    reading |= describe_units(units)

    refs = [piece.ref for piece in parsed.pieces]
    all_ids = numbering.unite(engine, refs)
    ids = numbering.as_arrow(all_ids.get()["ids"])
    linked = [piece.ref for piece in parsed.pieces if piece.links]
    parts = list(engine.map(partial(_renumber, engine.depot, all_ids, units), linked))
    engine.depot.drop([*refs, all_ids])
    if "time" in layout.columns:
        [(part, lasting)] = engine.map(partial(_keep_lasting, engine.depot, settings), [parts])
        engine.depot.drop(parts)
        reading["below_thresholds"], parts, rows = rows - lasting, [part], lasting

    merge = partial(merge_links, engine, parts, rows, ids)
    directed = settings.directed or (may_be_directed and layout.always_directed)
    merged: Merged = merge(directed=directed, are_arcs=declares_arcs)
    # SNAP calls files directed that only list each link both ways.
    if may_be_directed and not directed and not merged.is_symmetric:
        engine.depot.drop([*merged.blocks, *(merged.circuits or [])])
        directed, merged = True, merge(directed=True)
    engine.depot.drop(parts)

    reading |= {"self_loops": self_loops} | _describe_merge(merged, rows)
    optional = {"options": settings.for_format(layout.format), "rejected": len(rejects.rows)}
    reading |= {name: value for name, value in optional.items() if value}
    origin = Origin(parsed.inputs, reading, rejects=rejects.as_table())
    graph = Graph(engine, ids, merged.blocks, merged.link_count, directed, attributes, origin)
    graph = merged.apply_to(graph)
    if "link_id" in layout.columns:
        check_link_ids(graph)
    return with_attributes(graph, parsed.nodes) if parsed.nodes else graph


def _describe_merge(merged: Merged, row_count: int) -> dict[str, Any]:
    counts = merged.pair_counts
    description = {
        "both_ways": merged.both_ways,
        "repeats": row_count - counts.total - (counts.reciprocal if merged.both_ways else 0),
        "reciprocal_pairs": counts.reciprocal,
    }
    optional = {"circuits": merged.circuit_count, "dropped_link_ids": merged.dropped_id_count}
    if merged.both_ways:
        optional["one_way_pairs"] = counts.total - counts.reciprocal
        optional["unequal_weight_pairs"] = counts.reciprocal - counts.equal_weight
    return description | {name: count for name, count in optional.items() if count}


def _why_empty(parsed: Parsed, settings: Settings) -> str:
    if "routes" in parsed.counts:
        return why_no_links(parsed.counts, settings)
    if self_loops := sum(piece.self_loops for piece in parsed.pieces):
        return f"it has only self-loops ({self_loops:,})"
    return "every line is bad" if parsed.rejects else "no line holds a link"


def _renumber(depot: Depot, all_ids: Ref, units: frozenset[int], piece: Ref) -> Ref:
    links = convert_capacities(piece.get(), units)
    numbers = numbering.positions(links.pop("ids"), all_ids.get()["ids"])
    return depot.put(links | {end: numbers.take(links[end]) for end in ENDS})


def _keep_lasting(depot: Depot, settings: Settings, parts: Sequence[Ref]) -> tuple[Ref, int]:
    links = concatenate([part.get() for part in parts])
    kept = lasting_contacts(links["src"], links["dst"], links.pop("time"), settings)
    if not kept.any():
        raise DataError("the graph is empty: no pair meets --min-encounters and --min-duration")
    return depot.put(take_rows(links, kept)), int(np.sum(kept))
