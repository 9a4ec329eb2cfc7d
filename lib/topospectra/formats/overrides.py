"""An operator's corrections: lines of two ASes and what the first is to the second."""

from typing import NamedTuple

from topospectra.formats.layout import (
    CAIDA_CODES,
    ENDS,
    RELATIONSHIP_NAMES,
    columns_by_name,
    names_both_ends,
)
from topospectra.formats.source import Source
from topospectra.formats.table import read_table

KINDS: dict[str, int | None] = {
    **{name: kind for kind, name in RELATIONSHIP_NAMES.items()},
    **{str(code): kind for code, kind in CAIDA_CODES.items()},
    "none": None,
}


class Override(NamedTuple):
    place: str  # for messages
    src: str
    dst: str
    kind: int | None  # None removes the link


def read_overrides(source: Source) -> list[Override]:
    table = read_table(source, names_both_ends)
    columns = columns_by_name(table.header, [True] * len(table.header)) or {"src": 0, "dst": 1}
    kind_at = columns.get("relationship", min({0, 1, 2} - {columns[end] for end in ENDS}))
    fields = [table.column(at) for at in (columns["src"], columns["dst"], kind_at)]
    overrides = []
    for row, src, dst, word in zip(table.rows, *fields, strict=True):
        kind = word.lower().replace("\u2212", "-")
        if kind not in KINDS or not (src and dst):
            cause = (
                f"expected two ASes and one of {', '.join(KINDS)}, found {' '.join(row.fields)!r}"
            )
            raise table.error(row, cause)
        overrides.append(Override(f"{table.label}, line {row.line}", src, dst, KINDS[kind]))
    return overrides
