"""Reading links from delimited text, a chunk at a time."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.errors import DataError, LimitError
from topospectra.formats import values
from topospectra.formats.fields import Fields
from topospectra.formats.layout import ENDS, LABEL_ROLES, Layout
from topospectra.formats.rejects import Rejects
from topospectra.formats.source import Source
from topospectra.formats.values import BadRowError, refuse
from topospectra.kernels.jit import Integers
from topospectra.kernels.text import BAD_QUOTES

CHUNK_BYTES = 4 * 2**20
HEAD_BYTES = 2**16
LONGEST_LINE = 2**20
LONGEST_HEAD = 2**23

_ERROR_CELL = re.compile(values.ERROR_CELL.encode())


def read_head(source: Source) -> bytes:
    """Return whole lines from the start of the file, on past any comments."""
    head = b""
    for chunk in read_chunks(source, size=HEAD_BYTES):
        head += chunk
        # A short file's last line is a chunk of its own if no line break follows it.
        is_long = len(head) > HEAD_BYTES // 2
        if (is_long and len(Fields.split(chunk, " ", 1)) > 1) or b"\0" in chunk:
            break
        if len(head) > LONGEST_HEAD:
            raise LimitError(f"{source.label}: no link in its first {LONGEST_HEAD:,} bytes")
    return head


def cut_points(source: Source, size: int) -> list[int]:
    """Return the starts of lines about `size` bytes apart. A compressed file cannot be cut."""
    points = [0]
    for offset in () if source.codec else range(size, source.size, size):
        after = source.file.system.cat_file(source.file.path, offset, offset + HEAD_BYTES)
        if b"\n" in after and points[-1] < (start := offset + after.index(b"\n") + 1) < source.size:
            points.append(start)
    return points


def read_links(
    source: Source, layout: Layout, start: int, end: int | None, rejects: Rejects
) -> Iterator[dict[str, Any]]:
    """Yield the links between two byte offsets, as columns by role."""
    width = max(layout.columns.values()) + 1
    lines, unread_titles = 0, 0 if start else layout.skipped_lines
    lines_before = cache(lambda: start and _line_at(source, start) - 1)

    def line_of(record: int) -> int:
        return lines_before() + lines + int(fields.spans.lines[record])

    for chunk in read_chunks(source, start, end):
        if unread_titles:
            split = chunk.splitlines(keepends=True)
            chunk = b"".join([b"\n"] * unread_titles + split[unread_titles:])
            unread_titles = 0
        fields = Fields.split(chunk, layout.delimiter, width, layout.header_line)
        if b"#" in chunk and (cells := _find_error_cells(chunk)):
            for line, cell in cells.items():
                cause = f"{cell} is a spreadsheet's error"
                rejects.add(source.label, lines_before() + lines + line, cause)
            fields = fields.take(np.flatnonzero(~np.isin(fields.spans.lines, list(cells))))
        if run := rejects.sift(source.label, len(fields), partial(_links, fields, layout), line_of):
            yield run
        lines += fields.line_count


def read_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line that is neither empty nor a comment."""
    lines = (line for chunk in read_chunks(source) for line in chunk.splitlines())
    for number, line in enumerate(lines, 1):
        if (text := line.decode("utf-8-sig", errors="replace").strip()) and text[0] != "#":
            yield number, text


def _links(fields: Fields, layout: Layout, kept: Integers | None) -> dict[str, Any]:
    fields = fields.take(kept)
    _check_counts(fields, layout)
    columns = {role: _column(fields, layout, role) for role in layout.columns}
    return values.split_rates(columns, layout)


def _find_error_cells(chunk: bytes) -> dict[int, str]:
    """Such a cell would pass for a comment in the first column, and for a node in the second."""
    cells, line, counted = {}, 1, 0
    for cell in _ERROR_CELL.finditer(chunk):
        if re.fullmatch(rb"([^#%,;|\t]*[,;|\t])?", _line_before(chunk, cell.start())):
            line, counted = line + _count_lines(chunk[counted : cell.start()]), cell.start()
            cells[line] = cell[0].decode()
    return cells


def _line_before(chunk: bytes, end: int) -> bytes:
    return chunk[max(chunk.rfind(b"\n", 0, end), chunk.rfind(b"\r", 0, end)) + 1 : end]


def _check_counts(fields: Fields, layout: Layout) -> None:
    counts, least, most = fields.spans.counts, layout.least_fields, layout.most_fields
    faulty = (counts < least) | (counts > most)
    if not faulty.any():
        return
    found = counts[faulty.argmax()]
    faulty = counts == found
    refuse(faulty & (found == BAD_QUOTES), "a quoted field does not end with its quote")
    expected = least if found < least else most
    cause = f"expected {expected} fields ({', '.join(layout.columns)}), found {found}"
    if {int(found), expected} == {2, 3} and "relationship" not in layout.columns:
        cause += "; if only some links have a weight, use --columns src,dst,weight"
    refuse(faulty, cause)


def _column(fields: Fields, layout: Layout, role: str) -> Any:
    position = layout.columns[role]
    integers = fields.integers(position)
    if role in (*ENDS, "node"):
        if layout.two_sided:
            sides = pa.array(["left:" if role == "src" else "right:", ""], pa.large_string())
            return pc.binary_join_element_wise(sides[0], _strings(fields, position), sides[1])
        ids = values.node_ids(_strings(fields, position)) if integers is None else integers
        return values.as_numbers(ids) if layout.format == "caida" else ids
    parsed: Any = integers
    if integers is None or role in values.TEXT_ROLES:
        strings = _strings(fields, position)
        if role in LABEL_ROLES:
            # A spreadsheet needs an apostrophe before text that resembles a formula.
            strings = pc.replace_substring_regex(strings, r"^'([=+\-@])", r"\1")
        parsed = values.parse_text_column(strings, role, decimal_comma=layout.decimal_comma)
    return values.check_column(parsed, layout, role)


def _strings(fields: Fields, position: int) -> pa.Array:
    try:
        return fields.strings(position)
    except pa.ArrowInvalid:
        raw = fields.binary(position).to_pylist()
        rows = [
            at for at, field in enumerate(raw) if field.decode(errors="ignore").encode() != field
        ]
        raise BadRowError(rows, "this is not UTF-8 text; save the file as UTF-8") from None


def read_chunks(
    source: Source, start: int = 0, end: int | None = None, size: int = CHUNK_BYTES
) -> Iterator[bytes]:
    """Yield runs of whole lines."""
    position, rest, lines = start, b"", 0

    def place() -> str:
        return f"{source.label}, line {lines + 1 if source.codec else _line_at(source, position)}"

    with source.open() as file:
        if start:
            file.seek(start)
        while True:
            try:
                data = file.read(size if end is None else min(size, end - position))
            except OSError as error:
                cause = "the archive is truncated or damaged" if source.codec else "cannot read on"
                raise DataError(f"{place()} or later: {cause} ({error})") from None
            if not data:
                break
            position += len(data)
            data = rest + data
            # A final carriage return may be half of a line break.
            cut = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            rest = data[cut:]
            if source.codec:
                lines += _count_lines(data[:cut])
            if len(rest) > LONGEST_LINE:
                raise LimitError(f"{place()}: the line is longer than {LONGEST_LINE:,} bytes")
            if cut:
                yield data[:cut]
    if rest:
        yield rest


def _line_at(source: Source, offset: int) -> int:
    """Count lines only for a message, so that a task need not wait for those before it."""
    lines, last = 1, b""
    with source.open() as file:
        while offset > 0 and (data := file.read(min(CHUNK_BYTES, offset))):
            lines += _count_lines(data) - (last + data[:1] == b"\r\n")
            offset, last = offset - len(data), data[-1:]
    return lines


def _count_lines(data: bytes) -> int:
    lone_returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_returns
