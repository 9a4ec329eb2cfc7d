"""Pajek networks.

NetworkX's reader would take the links under an empty *Arcs for arcs, read a list as one link, and
merge nodes that share a label.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from topospectra.formats.document import Document, Reader, ids_from_labels

_WORDS = re.compile(r'"([^"]*)"|(\S+)').findall
_ARCS = ("*arcs", "*arcslist", "*matrix")
_EDGES = ("*edges", "*edgeslist")

Link = tuple[int, int, float | None]


def read_pajek(reader: Reader) -> Document:
    section, node_count, row = "", 0, 0
    labels: dict[int, str] = {}
    arcs: list[Link] = []
    edges: list[Link] = []
    for line, text in enumerate(reader.source.read_text().splitlines(), 1):
        words = [quoted or plain for quoted, plain in _WORDS(text)]
        if not words or words[0].startswith(("%", "#")):
            continue
        try:
            if words[0].startswith("*"):
                section, row = words[0].lower(), 0
                if section not in ("*network", "*vertices", *_ARCS, *_EDGES):
                    raise reader.error(f"{words[0]} is no part of a network", line)
                if section == "*vertices":
                    if node_count:
                        raise reader.error("a second network starts here", line)
                    node_count = int(words[1])
            elif section == "*vertices":
                labels[_node(words[0], node_count)] = "".join(words[1:2])
            elif section in _ARCS + _EDGES:
                row += 1
                (arcs if section in _ARCS else edges).extend(
                    _links(section, row, words, node_count)
                )
        except (ValueError, IndexError) as error:
            if section not in _ARCS + _EDGES or words[0].startswith("*"):
                raise reader.error(f"this is not valid Pajek: {error}", line) from None
            reader.rejects.add(reader.source.label, line, f"this is not a link: {error}")

    links = arcs + edges + [(dst, src, weight) for src, dst, weight in edges if arcs]
    reader.check_node_count(node_count, len(links))
    names = [labels.get(node) for node in range(node_count)]
    ids, are_labels = ids_from_labels(names, range(1, node_count + 1))
    nodes = {"node": pa.array(ids, pa.string())}
    if any(names) and not are_labels:
        nodes["name"] = pa.array(names)
    src, dst = (np.array([link[end] for link in links], int) for end in (0, 1))
    table = {"source": nodes["node"].take(src), "target": nodes["node"].take(dst)}
    if any(weight is not None for *_, weight in links):
        table["weight"] = pa.array([weight for *_, weight in links])
    return reader.document("pajek", pa.table(table), pa.table(nodes), directed=bool(arcs))


def _links(section: str, row: int, words: list[str], node_count: int) -> list[Link]:
    def from_matrix() -> Iterator[Link]:
        for column, word in enumerate(words, 1):
            if float(word):
                yield _node(row, node_count), _node(column, node_count), float(word)

    if section == "*matrix":
        return list(from_matrix())
    src = _node(words[0], node_count)
    if section.endswith("list"):
        return [(src, _node(word, node_count), None) for word in words[1:]]
    # What starts with a letter says how to draw the link.
    has_weight = len(words) > 2 and not words[2][:1].isalpha()
    return [(src, _node(words[1], node_count), float(words[2]) if has_weight else None)]


def _node(number: str | int, node_count: int) -> int:
    if not 1 <= int(number) <= node_count:
        raise ValueError(f"{number} is not among the {node_count:,} vertices")
    return int(number) - 1
