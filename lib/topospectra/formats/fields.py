"""The fields of a piece of text, as arrays."""

import codecs
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.kernels import text as kernels
from topospectra.kernels.jit import Bytes, Integers, read_only


@dataclass(frozen=True)
class Fields:
    """Records and the first few fields of each. A field that a record lacks is empty."""

    text: Bytes
    spans: kernels.Spans
    line_count: int

    @classmethod
    def split(cls, data: bytes, delimiter: str, columns: int, skipped: bytes = b"") -> Fields:
        """Split at `delimiter`, or at runs of blanks if it is a space."""
        # Joined files can hold a byte-order mark anywhere.
        if codecs.BOM_UTF8[:1] in data:
            data = data.replace(codecs.BOM_UTF8, b"")
        if not data.endswith((b"\n", b"\r")):
            data += b"\n"
        text = np.frombuffer(data, np.uint8)
        room = np.count_nonzero(text == kernels.LINE_FEED)
        if b"\r" in data:
            room += np.count_nonzero(text == kernels.RETURN)
        spans = kernels.Spans(
            np.zeros((columns, room), np.uint32),
            np.zeros((columns, room), np.uint32),
            np.zeros(room, np.int32),
            np.zeros(room, np.int32),
        )
        code = kernels.BLANKS if delimiter == " " else ord(delimiter)
        records, lines = kernels.split_fields(text, code, np.frombuffer(skipped, np.uint8), spans)
        return cls(text, kernels.Spans(*(array[..., :records] for array in spans)), lines)

    def __len__(self) -> int:
        return len(self.spans.counts)

    def take(self, records: Integers | None) -> Fields:
        if records is None:
            return self
        spans = kernels.Spans(*(array.take(records, axis=-1) for array in self.spans))
        return Fields(self.text, spans, self.line_count)

    def integers(self, column: int) -> Integers | None:
        """Return the column as int64, if every field is a plain integer."""
        return _integers(self.text, self.spans.starts[column], self.spans.ends[column])

    def binary(self, column: int) -> pa.Array:
        starts, ends = self.spans.starts[column], self.spans.ends[column]
        offsets = np.zeros(len(starts) + 1, np.int64)
        np.cumsum(ends - starts, out=offsets[1:])
        joined = np.empty(offsets[-1], np.uint8)
        kernels.copy_fields(self.text, read_only(starts), read_only(ends), joined)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined)]
        return pa.Array.from_buffers(pa.large_binary(), len(starts), buffers)

    def strings(self, column: int) -> pa.Array:
        """Return the column as text. Raise ArrowInvalid if it is not UTF-8."""
        strings = pc.utf8_trim_whitespace(self.binary(column).cast(pa.large_string()))
        if np.any(self.text == kernels.QUOTE):
            strings = pc.replace_substring(strings, '""', '"')
        return strings

    def records(self) -> list[list[str]]:
        """Return the records as lists, for looking at a small sample."""
        columns = [self.binary(column).to_pylist() for column in range(len(self.spans.starts))]
        return [
            [field.decode(errors="replace").strip() for field in record[: _known(count, record)]]
            for count, *record in zip(self.spans.counts, *columns, strict=True)
        ]


def _known(count: int, record: list[bytes]) -> int:
    """A record with bad quotes has no count, but the fields before them are good."""
    return count if count != kernels.BAD_QUOTES else sum(map(bool, record))


def as_integers(strings: pa.Array) -> Integers | None:
    """Return large strings as int64, if every one is a plain integer."""
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1]
    return _integers(np.frombuffer(data or b"", np.uint8), bounds[:-1], bounds[1:])


def _integers(text: Bytes, starts: Any, ends: Any) -> Integers | None:
    values = np.empty(len(starts), np.int64)
    read = kernels.read_integers(read_only(text), read_only(starts), read_only(ends), values)
    return values if read == len(values) else None
