"""Small tables that people type or save from a spreadsheet: node data, overrides, lists."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from topospectra.errors import DataError
from topospectra.formats.head import MOST_TITLE_LINES, SAMPLE_RECORDS
from topospectra.formats.source import Source
from topospectra.formats.values import ERROR_CELL


class Row(NamedTuple):
    line: int
    fields: list[str]  # up to the last that is not empty


class Table(NamedTuple):
    label: str
    delimiter: str
    header: list[str]  # empty if there is none
    rows: list[Row]

    def error(self, row: Row, cause: str) -> DataError:
        return DataError(f"{self.label}, line {row.line}: {cause}")

    def column(self, position: int) -> list[str]:
        return ["".join(row.fields[position : position + 1]) for row in self.rows]


def read_table(source: Source, is_header: Callable[[list[str]], bool]) -> Table:
    """Lines above the header are titles. A copy of it further down comes from joining files."""
    text = source.read_text().replace("\ufeff", "")
    if "\0" in text:
        raise DataError(f"{source.label}, line 1: this is not UTF-8 text; save it as UTF-8 CSV")
    lines = list(io.StringIO(text, newline=None))
    delimiter = _choose_delimiter([line for line in lines if not _is_comment(line)])
    rows = _split(source.label, lines, delimiter)
    for position, row in enumerate(rows[: MOST_TITLE_LINES + 1]):
        if sum(len(above.fields) >= len(row.fields) > 1 for above in rows[:position]) > 1:
            break  # those are rows, not titles
        if is_header(row.fields):
            below = [other for other in rows[position:] if other.fields != row.fields]
            return Table(source.label, delimiter, row.fields, below)
    # NumPy writes the header as a comment.
    above = lines[rows[0].line - 2] if rows and rows[0].line > 1 else ""
    names = [row.fields for row in _split(source.label, [above.lstrip("#% ")], delimiter, False)]
    is_named = names and is_header(names[0]) and len(names[0]) == len(rows[0].fields)
    return Table(source.label, delimiter, names[0] if is_named else [], rows)


def _is_comment(line: str) -> bool:
    """A spreadsheet's error, such as #N/A, is no comment."""
    start = line.lstrip()
    return start.startswith(("#", "%")) and not re.match(ERROR_CELL, start)


def _split(label: str, lines: list[str], delimiter: str, strict: bool = True) -> list[Row]:
    kept = ("\n" if _is_comment(line) else line for line in lines)
    if delimiter == " ":
        kept = (line.replace("\t", " ").strip(" ") for line in kept)
    records = csv.reader(kept, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for record in records:
            fields = [field.strip() for field in record]
            while fields and not fields[-1]:
                fields.pop()
            if strict and records.line_num > line and records.line_num == len(lines) > line + 1:
                raise csv.Error("a quote is never closed")
            rows += [Row(line, fields)] * bool(fields)
            line = records.line_num + 1
    except csv.Error as error:
        raise DataError(f"{label}, line {line}: {error}") from None
    return rows


def _choose_delimiter(lines: list[str]) -> str:
    """Take the mark that cuts the most lines into one number of fields, or else blanks."""
    sample = [line for line in lines if line.strip()][:SAMPLE_RECORDS]
    best, best_count = " ", 0
    for delimiter in "\t|;,":
        widths = [len(next(csv.reader([line[:4096]], delimiter=delimiter))) for line in sample]
        [(_, count)] = Counter(width for width in widths if width > 1).most_common(1) or [(0, 0)]
        # A title with a comma must not outvote the rows below it.
        if count > best_count and 2 * sum(width > 1 for width in widths[-4:]) >= len(widths[-4:]):
            best, best_count = delimiter, count
    return best
