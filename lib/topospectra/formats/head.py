"""The first lines of a text file: their delimiter, and which are titles, a header or links."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from topospectra.errors import DataError
from topospectra.formats.fields import Fields
from topospectra.formats.layout import ENDS, Layout, names_both_ends, role_of

MOST_COLUMNS = 256
MOST_TITLE_LINES = 10
SAMPLE_RECORDS = 500

is_integer = re.compile(r"[-+]?\d+").fullmatch
is_number = re.compile(r"[-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?").fullmatch

Record = list[str]


@dataclass(frozen=True)
class Head:
    label: str
    delimiter: str
    comments: str
    header: Record
    header_line: bytes  # empty if there is no header, or it stands in a comment
    skipped_lines: int
    rows: list[Record]
    first_line: int

    @property
    def width(self) -> int:
        return len(self.header) or Counter(map(len, self.rows)).most_common(1)[0][0]

    def column(self, position: int) -> list[str]:
        return [row[position] for row in self.rows if position < len(row) and row[position]]

    def is_numeric(self, position: int) -> bool:
        return _mostly([bool(is_number(value)) for value in self.column(position)])

    def unclear(self, cause: str) -> DataError:
        return DataError(f"{self.label}, line {self.first_line}: {cause}")


def parse_head(label: str, data: bytes, first: Layout | None) -> Head | None:
    """Return None if there are no links. `first` is the layout of an earlier part file."""
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    numbers = Fields.split(data, " ", 1).spans.lines
    if len(numbers) > SAMPLE_RECORDS:
        data = b"\n".join(lines[: numbers[SAMPLE_RECORDS] - 1])
    delimiter = first.delimiter if first else _choose_delimiter(data)
    fields = _split(data, delimiter)
    records, numbers = fields.records(), fields.spans.lines
    start = _count_records_above_links(records, first)
    if not (rows := records[start:]):
        return None

    header, header_line = [], b""
    above = records[start - 1]
    if start and (_is_header(above, rows, first) or sum(map(bool, above)) == len(rows[0])):
        header, header_line = above, lines[numbers[start - 1] - 1]
    elif numbers[0] > 1:
        # NumPy and SNAP write the header as a comment.
        names = _split(lines[numbers[0] - 2].lstrip(b"#% "), delimiter).records()
        if names and names_both_ends(names[0]) and len(names[0]) == max(map(len, rows)):
            header = names[0]
    comments = b"\n".join(line for line in lines if line.lstrip().startswith((b"#", b"%")))
    return Head(
        label,
        delimiter,
        comments.decode(errors="replace"),
        header,
        header_line,
        skipped_lines=int(numbers[start - 1]) if start else 0,
        rows=rows,
        first_line=int(numbers[start]),
    )


def _split(data: bytes, delimiter: str) -> Fields:
    widest = Fields.split(data, delimiter, 1).spans.counts.max(initial=1)
    return Fields.split(data, delimiter, min(int(widest), MOST_COLUMNS))


def _choose_delimiter(data: bytes) -> str:
    """Take the mark that separates the fields of most lines, or else blanks."""
    by_blanks = int((Fields.split(data, " ", 1).spans.counts > 1).sum())
    best, best_count = " ", 0
    for delimiter in "\t|;,":
        records = _split(data, delimiter).records() if delimiter.encode() in data else []
        divided = [record for record in records if len(record) > 1]
        if len(divided) <= best_count or _is_really_blanks(delimiter, divided):
            continue
        # In a short file, a title with a comma must not outvote the links below it.
        only_in_titles = len(records[-1]) < 2 and by_blanks > 2 * len(divided)
        if not only_in_titles and 2 * len(divided) >= len(records) - MOST_TITLE_LINES:
            best, best_count = delimiter, len(divided)
    return best


def _is_really_blanks(delimiter: str, records: Sequence[Record]) -> bool:
    """Spot "1 2 0,5", whose comma is decimal, and tabs that are doubled or mixed with spaces."""

    def holds_several_numbers(field: str) -> bool:
        return len(words := field.split()) > 1 and all(map(is_number, words))

    if delimiter != "\t":
        return _mostly([holds_several_numbers(record[0]) for record in records])
    is_doubled = any(record[0] and not record[1] for record in records[-2:])
    return is_doubled or any(holds_several_numbers(f) for record in records for f in record[:2])


def _count_records_above_links(records: list[Record], first: Layout | None) -> int:
    for position, record in enumerate(records[: MOST_TITLE_LINES + 1]):
        if _is_header(record, records[position + 1 :], first):
            return position + 1
        if len(record) > 1 and all(map(is_number, record[:2])):
            are_titles = not first and _are_titles(records[:position], records[position:])
            return position if are_titles else 0
    return 0


def _are_titles(above: list[Record], below: list[Record]) -> bool:
    """Above nothing but integer ids, words are a title or a header, unless they look like links."""
    if not all(is_integer(field) for record in below for field in record[:2]):
        return False
    as_wide = [record for record in above if len(record) == len(below[0])]
    could_be_ids = [record[0] for record in above if record] + [record[1] for record in as_wide]
    return len(as_wide) <= 1 and not any(map(is_number, could_be_ids))


def _is_header(record: Record, below: list[Record], first: Layout | None) -> bool:
    """Know a header by its names, or by words that stand over a column of numbers."""
    if len(record) < 2 or any(map(is_number, record)):
        return False
    if first and tuple(record) == first.names:
        return True
    # Nodes may well be called u and v, but then they appear again.
    ids = {field for row in below if row != record for field in row[:2] if field}
    if ids.intersection(record[:2]):
        return False
    if names_both_ends(record):
        # A sentence such as "Links from A to B" names both ends too.
        is_sentence = len(record) > max(map(len, below), default=len(record))
        return not is_sentence or all(map(role_of, record[:2]))
    # Circuit lists often end in a text column, such as a capacity with a unit or the risk groups.
    has_roles = any(role_of(name) not in (None, *ENDS) for name in record[2:])
    if has_roles and not first and len(record) in map(len, below):
        return True
    over_numbers = [2 < len(row) <= len(record) and bool(is_number(row[-1])) for row in below]
    return not first and len(record) > 2 and len(record) in map(len, below) and all(over_numbers)


def _mostly(findings: Sequence[bool]) -> bool:
    return 2 * sum(findings) >= len(findings) > 0
