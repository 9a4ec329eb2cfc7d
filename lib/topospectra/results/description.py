"""Sentences on how an input was read, so that a wrong guess is plain to see.

Each function takes run.json's keys for the input (see `create_input_metadata`), so it also serves
a stored run. Details that cannot change a result, such as skipped title lines, get no sentence.
"""

import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from topospectra.graph.graph import Graph
from topospectra.results.findings import counted

type Metadata = Mapping[str, Any]

_FORMATS = {
    "ark": "Ark's AS links",
    "bgp": "BGP routes",
    "caida": "CAIDA AS relationships",
    "contacts": "a contact trace",
    "edges": "an edge list",
    "gml": "GML",
    "graphalytics": "LDBC Graphalytics",
    "graphml": "GraphML",
    "konect": "KONECT",
    "matrix-market": "Matrix Market",
    "metis": "METIS",
    "networkx": "a NetworkX graph",
    "scipy": "an adjacency matrix",
    "table": "a table",
    "pajek": "Pajek",
    "parquet": "Parquet",
}
# For each counter of dropped records in `reading`: its noun and its sentence.
_DISCARD_COUNTERS = {
    "rejected": ("malformed line", "Left out {} (--max-rejects)."),
    "self_loops": ("self-loop", "Dropped {}."),
    "other_ip_routes": ("route", "Left out {} of the other IP version (--ip-version)."),
    "looping_routes": ("route", "Left out {} with a loop."),
    "ambiguous_lines": ("line", "Left out {} with several ASes at one end."),
    "below_thresholds": ("contact", "Left out {} of pairs that met too little."),
}


def create_input_metadata(graph: Graph) -> dict[str, Any]:
    """Return the keys of run.json that describe `graph` and its source."""
    origin = graph.origin
    return {
        "inputs": origin.inputs,
        "reading": origin.reading,
        "node_data": origin.node_data,
        "node_columns": graph.nodes.column_names if graph.nodes else [],
        "views": origin.views,
        "graph": graph.describe(),
    }


def describe_input(metadata: Metadata) -> list[str]:
    """Return a paragraph on the graph's size and format, then one for each table of node data."""
    graph, reading = metadata["graph"], metadata["reading"]
    nodes = counted(graph["nodes"], "node")
    links = counted(graph["links"], "arc" if graph["directed"] else "link")
    roles = ", ".join(sorted(reading["columns"], key=reading["columns"].get))
    paragraph = f"{nodes} and {links}, read as {_FORMATS[reading['format']]} ({roles})"
    if file_count := sum("bytes" in source for source in metadata["inputs"]):
        paragraph += f" from {counted(file_count, 'file')}"
    return [
        " ".join([f"{paragraph}.", *describe_routes(reading), *_describe_link_values(reading)]),
        *map(_describe_node_data, metadata["node_data"]),
    ]


def list_input_assumptions(metadata: Metadata, options: Mapping[str, Any]) -> list[str]:
    """Return a sentence for each way in which the graph differs from its source."""
    reading = metadata["reading"]
    return [
        *_describe_merged_snapshot(reading),
        *_describe_views(metadata["views"]),
        *_describe_overrides(reading),
        *_describe_ignored_columns(metadata, options),
        *_describe_directions(metadata),
        *_describe_repeats(reading),
        *_describe_unit_conversion(reading),
        *describe_discarded(reading),
    ]


def describe_routes(reading: Metadata) -> list[str]:
    if not reading.get("routes"):
        return []
    return [f"The links come from {counted(reading['routes'], 'route')}."]


def describe_discarded(reading: Metadata) -> list[str]:
    """Return a sentence for each kind of record that was dropped."""
    sentences = [
        sentence.format(counted(reading[name], noun))
        for name, (noun, sentence) in _DISCARD_COUNTERS.items()
        if reading.get(name)
    ]
    if reading.get("indirect_lines") and "indirect_links" not in reading.get("options", {}):
        indirect_links = counted(reading["indirect_lines"], "indirect link")
        sentences.append(f"Left out {indirect_links} (--indirect-links).")
    return sentences


def _describe_views(views: Metadata) -> Iterator[str]:
    if views:
        options = " ".join(_format_view(name, value) for name, value in views.items())
        yield f"All results are for the subgraph selected by {options}."
    if missing_count := views.get("keep", {}).get("ids_not_found"):
        yield f"The graph lacks {counted(missing_count, 'id')} that --keep lists."


def _format_view(name: str, value: Any) -> str:
    option = f"--{name.replace('_', '-')}"
    if name == "keep":
        # Pages show this sentence, and must not reveal directory names.
        return f"{option} {posixpath.basename(value['file'])}"
    if name == "where":
        return " ".join(f"{option} {condition}" for condition in value)
    return option if name == "largest_component" else f"{option} {value}"


def _describe_overrides(reading: Metadata) -> Iterator[str]:
    if overrides := reading.get("overrides"):
        yield (
            f"Overrides changed {counted(overrides['changed'], 'link')}, added "
            f"{overrides['added']:,} and removed {overrides['removed']:,}."
        )


def _describe_ignored_columns(metadata: Metadata, options: Mapping[str, Any]) -> Iterator[str]:
    reading = metadata["reading"]
    if reading["format"] == "caida" and "relationship" not in reading["columns"]:
        yield "AS relationships are ignored."
    elif options.get("undirected"):
        yield "Any directions and AS relationships in the input are ignored (--undirected)."
    if options.get("unweighted"):
        yield "Any weights in the input are ignored (--unweighted)."
    used_positions = reading["columns"].values()
    unused_names = [
        name
        for position, name in enumerate(reading["header"], 1)
        if name and position not in used_positions
    ]
    if unused_names:
        yield f"Columns not used: {', '.join(unused_names)}."


def _describe_merged_snapshot(reading: Metadata) -> Iterator[str]:
    if reading.get("merged_circuits"):
        yield (
            "This snapshot was stored with its circuits merged: parallel links and directions "
            "share one length and capacity. Ingest its source again to keep them apart."
        )


def _describe_directions(metadata: Metadata) -> Iterator[str]:
    reading, columns = metadata["reading"], metadata["reading"]["columns"]
    if reading["both_ways"] and (one_way_count := reading.get("one_way_pairs")):
        yield (
            "A link that is listed both ways counts once. The reverse direction is assumed for "
            f"{counted(one_way_count, 'link')} listed one way only."
        )
    elif reading["both_ways"]:
        yield "Every link is listed both ways, and counts once."
    elif reading.get("reciprocal_pairs") and not columns.keys() & {"link_id", "relationship"}:
        pairs = counted(reading["reciprocal_pairs"], "pair")
        remedy = "--directed"
        if columns.keys() & {"length", "capacity"}:
            remedy += ", or a link_id column"
        yield f"For {pairs} listed both ways, the lines count as parallel links ({remedy})."
    if unequal_count := reading.get("unequal_weight_pairs"):
        yield f"Merged the two directions' unequal weights of {counted(unequal_count, 'link')}."
    if dropped_id_count := reading.get("dropped_link_ids"):
        yield (
            f"Kept only the link_id from src to dst of {counted(dropped_id_count, 'circuit')} "
            "with a different one in each direction."
        )


def _describe_repeats(reading: Metadata) -> Iterator[str]:
    if not reading["repeats"]:
        return
    if circuit_count := reading.get("circuits"):
        yield (
            f"Routing keeps the input's {counted(circuit_count, 'circuit')} apart; other analyses "
            "merge those that are parallel."
        )
    else:
        yield f"Merged {counted(reading['repeats'], 'repeated link')}."


def _describe_unit_conversion(reading: Metadata) -> Iterator[str]:
    if units := reading.get("mixed_capacity_units"):
        yield (
            f"Capacities in {' and '.join(units)} are converted to {reading['capacity_unit']}, as "
            "are demands."
        )


def _describe_link_values(reading: Metadata) -> Iterator[str]:
    header = dict(enumerate(reading["header"], 1))
    length_name = header.get(reading["columns"].get("length", 0))
    if length_name and length_name.lower() != "length":
        yield f"Lengths are the column {length_name}."
    if "capacity_unit" in reading and "mixed_capacity_units" not in reading:
        yield f"Capacities and demands are in {reading['capacity_unit']}."


def _describe_node_data(source: Metadata) -> str:
    date = f", of {source['date']}," if source.get("date") else ""
    sentence = (
        f"{posixpath.basename(source['path'])}{date} describes {counted(source['nodes'], 'node')}."
    )
    if source["format"] == "nodes":
        return sentence
    return f"{sentence} Its countries are those of registration, not of operation."
