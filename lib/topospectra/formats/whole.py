"""The formats whose files one task reads whole. Each library loads only when it is needed."""

from collections.abc import Callable
from pkgutil import resolve_name

from topospectra.formats.document import Document, Reader

READERS = {
    "gml": "markup:read_gml",
    "graphml": "markup:read_graphml",
    "pajek": "pajek:read_pajek",
    "matrix-market": "matrices:read_matrix_market",
    "metis": "matrices:read_metis",
    "ark": "ark:read_ark",
    "bgp": "bgp:read_bgp",
    "mrt": "bgp:read_bgp",
}
# Several files of these are views of one graph. A file of any other is a graph of its own.
IN_PARTS = ("ark", "bgp", "mrt")


def read_whole(name: str, reader: Reader) -> Document:
    read: Callable[[Reader], Document] = resolve_name(f"{__package__}.{READERS[name]}")
    return read(reader)
