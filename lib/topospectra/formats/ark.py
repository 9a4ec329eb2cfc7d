"""CAIDA Ark's AS links, which traceroutes found."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from topospectra.formats import values
from topospectra.formats.document import Document, Reader
from topospectra.formats.layout import Layout
from topospectra.formats.text import read_lines

_KINDS = {"D": "direct_lines", "I": "indirect_lines"}


def read_ark(reader: Reader) -> Document:
    """An indirect link has unknown hops within it, so its ends need not be neighbours."""
    counts, rows = Counter[str](), []
    for line, text in read_lines(reader.source):
        kind, *ends = text.split(None, 3)[:3]
        if kind in ("T", "M"):
            continue
        if kind not in _KINDS or len(ends) < 2:
            reader.rejects.add(reader.source.label, line, "this is no T, M, D or I line of Ark's")
            continue
        counts[_KINDS[kind]] += 1
        if kind == "I" and not reader.settings.indirect_links:
            continue
        if re.search("[_,]", "".join(ends)):
            counts["ambiguous_lines"] += 1
        else:
            rows.append((line, *ends))
    if not rows:
        raise reader.error("the graph is empty: no line links two single ASes")
    lines, *columns = map(pa.array, zip(*rows, strict=True))

    def convert(kept: object) -> list[np.ndarray]:
        return [values.as_numbers(end if kept is None else end.take(kept)) for end in columns]

    pairs = reader.rejects.sift(
        reader.source.label, len(rows), convert, lambda at: lines[at].as_py()
    )
    return as_links("ark", np.column_stack(pairs or [np.zeros(0)] * 2), dict(counts))


def as_links(name: str, pairs: np.ndarray, counts: dict[str, int]) -> Document:
    """Seeing a pair of ASes twice does not make two links of it."""
    src, dst = np.unique(np.sort(pairs.astype(np.int64)), axis=0).T
    return Document(Layout(name, {"src": 0, "dst": 1}), {"src": src, "dst": dst}, counts=counts)
