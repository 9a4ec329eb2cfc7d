"""GML and GraphML, through NetworkX."""

import io
import re
import warnings
from collections.abc import Set
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx
import pyarrow as pa

from topospectra.formats.document import Document, Reader, columns_of, ids_from_labels
from topospectra.formats.layout import ARCS_ATTRIBUTE, REVERSE_ROLES, role_of

# NetworkX meets an odd structure with whatever error Python raises there.
_FAULTS = (
    *(networkx.NetworkXError, ParseError, RecursionError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


class _GraphMLReader(networkx.readwrite.graphml.GraphMLReader):  # type: ignore[misc]
    """Records each edge's source, which an undirected NetworkX graph would lose."""

    def decode_data_elements(self, keys: Any, element: Any) -> Any:
        data = super().decode_data_elements(keys, element)
        source = element.get("source")
        if source is not None and str(data.get("source")) != element.get("target"):
            data["source"] = source
        return data


def read_gml(reader: Reader) -> Document:
    text = reader.source.read_text()
    directed = bool(re.search(r"\bdirected\s+1\b", re.sub(r'"[^"]*"|#.*', "", text)))
    # So NetworkX keeps parallel links, and which end of each is its source.
    opening = r"(?m)^([ \t]*|Creator.*)graph\s*\["
    text = re.sub(opening, r"\g<0> directed 1 multigraph 1 ", text, count=1)
    try:
        graph = networkx.parse_gml(text, label=None)
    except _FAULTS as error:
        raise reader.error(f"this is not valid GML: {error}") from None
    records = list(graph.nodes.values())
    ids, are_labels = ids_from_labels([record.get("label") for record in records], graph)
    for record in records if are_labels else ():
        del record["label"]
    return document_of(reader, "gml", graph, ids, directed)


def read_graphml(reader: Reader) -> Document:
    data = reader.source.read_bytes()
    if b"<!ENTITY" in data:
        raise reader.error("XML entities are not read; write the text out in full")
    data = re.sub(
        rb"<graphml\s*>", b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">', data
    )
    parser = _GraphMLReader(force_multigraph=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            graphs = list(parser(path=io.BytesIO(data)))
    except _FAULTS as error:
        raise reader.error(f"this is not valid GraphML: {error}") from None
    if len(graphs) != 1:
        raise reader.error(f"holds {len(graphs)} graphs, and one is needed")
    if sum(1 for _ in parser.xml.iterfind(".//{*}edge")) != graphs[0].number_of_edges():
        raise reader.error("some edges lie in nested graphs or share an id, and would be lost")
    document = document_of(reader, "graphml", graphs[0], list(graphs[0]), graphs[0].is_directed())
    always_directed = graphs[0].graph.get(ARCS_ATTRIBUTE) is True
    return replace(document, layout=replace(document.layout, always_directed=always_directed))


def _join_risk_groups(attributes: dict[Any, Any]) -> dict[Any, Any]:
    return attributes | {
        name: ";".join(map(str, value))
        for name, value in attributes.items()
        if isinstance(value, list | tuple | Set) and role_of(str(name)) == "srlg"
    }


def document_of(reader: Reader, name: str, graph: Any, ids: list[str], directed: bool) -> Document:
    id_of, edges = dict(zip(graph, ids, strict=True)), list(graph.edges(data=True))
    defaults = graph.graph.get("edge_default", {})
    by_link = columns_of([_join_risk_groups(defaults | edge[2]) for edge in edges])
    if not graph.is_directed() and any(role_of(key) in REVERSE_ROLES.values() for key in by_link):
        edges = [
            (second, first) if str(data.get("source")) == str(second) else (first, second)
            for first, second, data in edges
        ]
    ends = {
        end: pa.array([id_of[edge[at]] for edge in edges], pa.string())
        for at, end in enumerate(("source", "target"))
    }
    by_node = columns_of([graph.graph.get("node_default", {}) | n for n in graph.nodes.values()])
    by_node = {key: column for key, column in by_node.items() if key not in ("id", "node")}
    if "label" in by_node and "name" not in by_node:
        by_node = {"name": by_node.pop("label")} | by_node
    links = pa.table(ends | {key: by_link[key] for key in by_link if key not in ends})
    nodes = pa.table({"node": pa.array(ids, pa.string())} | by_node)
    return reader.document(name, links, nodes, directed=directed)
