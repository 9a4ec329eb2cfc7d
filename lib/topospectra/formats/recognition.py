"""Telling a file's format by its first bytes and, where they cannot say, by its name."""

import codecs
import re

from topospectra.errors import DataError
from topospectra.formats.source import Source

HEAD_BYTES = 2**15

_SIGNATURES = {
    # The byte after the magic tells Parquet from a first node called PAR1.
    "parquet": rb"\APAR1\x15",
    # A time, then the type of a table dump or of an update.
    "mrt": rb"(?s)\A....\x00[\x0c\x0d\x10\x11]\x00[\x00-\x0c]",
    "matrix-market": rb"(?i)\A%%?MatrixMarket",
    "pajek": rb"(?im)^[ \t]*\*vertices\s+\d",
    "graphml": rb"(?s)\A\s*(?=<).*<graphml[\s>]",
    "gml": rb"(?m)^([ \t]*|Creator.*)graph\s*\[",
    "bgp": rb"(?m)^(TABLE_DUMP|BGP4MP)\w*\|",
    "ark": rb"(?m)^#INFO: generation_tool|^T\t\d{9,}\t\d{9,}\s+^[MDI]\t",
    "as-org2info": rb"(?m)^# ?format: ?(aut|org_id)\|",
    "rir": rb"(?m)^\w+\|\*\|asn\|\*\|\d+\|summary|^\w+\|[A-Z]{2}\|asn\|\d+\|\d+\|",
}
_SUFFIXES = {
    ".parquet": "parquet",
    ".graph": "metis",
    ".metis": "metis",
    ".e": "graphalytics",
    ".v": "graphalytics",
    ".properties": "graphalytics",
}
NODE_FORMATS = ("as-org2info", "rir", "nodes")


def recognise(source: Source) -> str | None:
    """Return None for delimited text, which `sniff` looks into."""
    head = next(source.blocks(HEAD_BYTES), b"").removeprefix(codecs.BOM_UTF8)
    for name, signature in _SIGNATURES.items():
        if re.search(signature, head):
            return name
    if re.match(rb"(?i)\s*<(\?xml|!doctype|html)", head):
        raise DataError(f"{source.label}, line 1: this is XML or a web page, and not GraphML")
    return _SUFFIXES.get(source.suffix)
