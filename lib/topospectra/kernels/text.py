"""Cutting delimited text into fields, and reading integers from them, without copying it."""

from typing import NamedTuple

from topospectra.kernels.jit import ONE, ZERO, Bytes, Integers, index, kernel

BLANKS = 0  # as a delimiter: any run of spaces and tabs
BAD_QUOTES = -1  # as a field count

TAB, LINE_FEED, RETURN, SPACE, QUOTE, HASH, PERCENT, MINUS, DIGIT_ZERO = b'\t\n\r "#%-0'
LARGEST_INTEGER = index(2**63 - 1)


class Spans(NamedTuple):
    """Where the fields of each record lie. Comments and empty lines make no record."""

    starts: Integers  # by column, then record
    ends: Integers
    counts: Integers  # by record: its fields, up to the last that is not empty
    lines: Integers  # by record, from 1


@kernel
def split_fields(text: Bytes, delimiter: int, skipped: Bytes, spans: Spans) -> tuple[int, int]:
    """Return the numbers of records and lines. `text` must end with a line break.

    A line equal to `skipped` makes no record: joined files repeat their header.
    """
    at, records, lines = ZERO, 0, 0
    while at < index(len(text)):
        lines += 1
        start = _skip_blanks(text, at, delimiter)
        if text[start] != HASH and text[start] != PERCENT and not _is_line(text, at, skipped):
            at, count = _split_line(text, start, delimiter, spans, records)
            spans.counts[records], spans.lines[records] = count, lines
            records += count != 0
        while not _is_break(text[at]):
            at += ONE
        at += ONE
        if text[at - ONE] == RETURN and at < index(len(text)) and text[at] == LINE_FEED:
            at += ONE
    return records, lines


@kernel
def _split_line(text: Bytes, at: int, delimiter: int, spans: Spans, record: int) -> tuple[int, int]:
    """Record the fields from `at` on. Return where they stop, and how many there are."""
    first, second = (SPACE, TAB) if delimiter == BLANKS else (delimiter, delimiter)
    column = count = 0
    while True:
        if text[at] == QUOTE:
            start = at + ONE
            end = _closing_quote(text, start)
            if text[end] != QUOTE:
                return end, BAD_QUOTES
            at = _skip_blanks(text, end + ONE, first)
            if delimiter != BLANKS and text[at] != delimiter and not _is_break(text[at]):
                return at, BAD_QUOTES
        else:
            start = at
            while text[at] != first and text[at] != second and not _is_break(text[at]):
                at += ONE
            end = at
            while end > start and (text[end - ONE] == SPACE or text[end - ONE] == TAB):
                end -= ONE
        if column < len(spans.starts):
            spans.starts[column, record], spans.ends[column, record] = start, end
        column += 1
        if end > start:
            count = column
        if _is_break(text[at]):
            return at, count
        at = _skip_blanks(text, at + index(delimiter != BLANKS), delimiter)
        if delimiter == BLANKS and column >= 2 and text[at] == HASH and text[at + ONE] == SPACE:
            return at, count


@kernel
def _is_break(byte: int) -> bool:
    return (byte == LINE_FEED) | (byte == RETURN)


@kernel
def _skip_blanks(text: Bytes, at: int, delimiter: int) -> int:
    while text[at] == SPACE or (text[at] == TAB and delimiter != TAB):
        at += ONE
    return at


@kernel
def _closing_quote(text: Bytes, at: int) -> int:
    while not _is_break(text[at]) and (text[at] != QUOTE or text[at + ONE] == QUOTE):
        at += ONE + index(text[at] == QUOTE)
    return at


@kernel
def _is_line(text: Bytes, at: int, line: Bytes) -> bool:
    for byte in line:
        if text[at] != byte:
            return False
        at += ONE
    return _is_break(text[at])


@kernel
def read_integers(text: Bytes, starts: Integers, ends: Integers, values: Integers) -> int:
    """Read fields until one is not a plain int64, as it would be printed. Return how many were."""
    for field in range(len(starts)):
        at, end = index(starts[field]), index(ends[field])
        negative = at < end and text[at] == MINUS
        at += index(negative)
        if at == end or end - at > 19 or (text[at] == DIGIT_ZERO and (negative or end - at > 1)):
            return field
        value = ZERO
        for position in range(at, end):
            digit = index(text[position] - DIGIT_ZERO)
            if digit > 9:
                return field
            value = value * index(10) + digit
        if value > LARGEST_INTEGER + index(negative):
            return field
        values[field] = ZERO - value if negative else value
    return len(starts)


@kernel
def copy_fields(text: Bytes, starts: Integers, ends: Integers, joined: Bytes) -> None:
    """Lay the fields end to end, as Arrow stores strings."""
    at = ZERO
    for field in range(len(starts)):
        for position in range(index(starts[field]), index(ends[field])):
            joined[at] = text[position]
            at += ONE
