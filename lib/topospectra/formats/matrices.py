"""Matrix Market and METIS files, whose nodes are numbered from 1."""

import io
from typing import Any

import numpy as np
import pyarrow as pa
lazy from scipy.io import mminfo, mmread
lazy from scipy.sparse import coo_array

from topospectra.formats.document import Document, Reader


def read_matrix_market(reader: Reader) -> Document:
    data = reader.source.read_text().encode()
    try:
        rows, columns, entries, _, kind, symmetry = mminfo(io.BytesIO(data))
        if rows != columns or kind == "complex":
            raise ValueError(f"a {rows:,} x {columns:,} {kind} matrix is no adjacency matrix")
        if entries > len(data):
            raise ValueError(f"it announces {entries:,} entries, and is too short for them")
        reader.check_node_count(rows, entries)
        matrix = coo_array(mmread(io.BytesIO(data), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise reader.error(f"cannot read this as Matrix Market: {error}") from None
    directed = symmetry == "general"
    kept = slice(None) if directed else matrix.row >= matrix.col
    links = {"source": matrix.row[kept] + 1, "target": matrix.col[kept] + 1}
    if kind != "pattern":
        links["weight"] = matrix.data[kept]
    return _numbered(reader, "matrix-market", links, rows, directed)


def read_metis(reader: Reader) -> Document:
    """Line i lists node i's neighbours, so an empty line is an isolated node."""
    numbered = enumerate(reader.source.read_text().splitlines(), 1)
    lines = [(line, text) for line, text in numbered if not text.lstrip().startswith("%")]
    hint = "; if it is an edge list, use --input-format edges"
    header = lines[0][1].split() if lines else []
    if not 2 <= len(header) <= 4 or not all(word.isdecimal() for word in header):
        raise reader.error(f"a METIS file starts with its counts of nodes and links{hint}", 1)
    node_count, link_count = int(header[0]), int(header[1])
    has_sizes, has_node_weights, has_weights = (
        c == "1" for c in "".join(header[2:3])[-3:].zfill(3)
    )
    skipped = has_sizes + has_node_weights * int("".join(header[3:]) or 1)

    rows = []
    for node, (line, text) in enumerate(lines[1:]):
        try:
            row = np.array(text.split()[skipped:], np.int64).reshape(-1, 1 + has_weights)
            if len(row) and (
                node >= node_count or not 0 < row[:, 0].min() <= row[:, 0].max() <= node_count
            ):
                raise ValueError(f"the first line announces only {node_count:,} nodes")
        except (ValueError, OverflowError) as error:
            raise reader.error(f"this is not valid METIS: {error}{hint}", line) from None
        rows.append(row)
    degrees = [len(row) for row in rows]
    if sum(degrees) != 2 * link_count or not link_count:
        found = f"lists {sum(degrees):,} ends"
        raise reader.error(f"announces {link_count:,} links, and {found}{hint}", lines[0][0])
    reader.check_node_count(node_count, link_count)
    entries = np.concatenate(rows)
    links = {"source": np.repeat(np.arange(1, len(rows) + 1), degrees), "target": entries[:, 0]}
    if has_weights:
        links["weight"] = entries[:, 1]
    return _numbered(reader, "metis", links, node_count, directed=False)


def _numbered(
    reader: Reader, name: str, links: dict[str, Any], node_count: int, directed: bool
) -> Document:
    nodes = pa.table({"node": np.arange(1, node_count + 1)})
    return reader.document(name, pa.table(links), nodes, directed=directed)
