"""One input file, and its bytes."""

import hashlib
import io
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, cast

import pyarrow as pa

from topospectra.errors import DataError, LimitError
from topospectra.files import Location

CODECS = {
    **dict.fromkeys((".gz", ".gzip", ".tgz"), "gzip"),
    **dict.fromkeys((".zst", ".zstd"), "zstd"),
    ".bz2": "bz2",
}
BLOCK_BYTES = 2**20
# For the formats that one process must hold whole.
LARGEST_DOCUMENT = 2**30

# Text shrinks about fivefold, and XML thirtyfold.
MOST_GROWTH = 200
FREE_BYTES = 2**26


class _Decompressed(io.BufferedIOBase):
    """Stops as soon as a file has grown too much, not when it has filled the memory."""

    def __init__(self, file: IO[bytes], codec: str, label: str) -> None:
        self._file, self._label, self._grown = file, label, 0
        self._stream = pa.CompressedInputStream(file, codec)

    def read(self, size: int | None = -1) -> bytes:
        data: bytes = self._stream.read(size)
        self._grown += len(data)
        if self._grown > FREE_BYTES + MOST_GROWTH * self._file.tell():
            raise LimitError(
                f"{self._label}: grows to over {MOST_GROWTH} times its size; "
                "decompress it yourself if you trust it"
            )
        return data


@dataclass(frozen=True)
class Source:
    """`label` is what messages call the file, which for a download is its URL."""

    file: Location
    size: int
    label: str

    @property
    def codec(self) -> str | None:
        return CODECS.get(posixpath.splitext(self.label)[1].lower())

    @property
    def name(self) -> str:
        """The file's name, without the ending that says how it is compressed."""
        name = posixpath.basename(self.label)
        return posixpath.splitext(name)[0] if self.codec else name

    @property
    def stem(self) -> str:
        return posixpath.splitext(self.name)[0]

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file, decompressing it if its name says so."""
        try:
            file = self.file.open()
        except OSError as error:
            raise DataError(f"{self.label}: {error.strerror or error}") from None
        with file:
            yield (
                cast("IO[bytes]", _Decompressed(file, self.codec, self.label))
                if self.codec
                else file
            )

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        with self.open() as file:
            try:
                while block := file.read(size):
                    yield block
            except OSError as error:
                cause = "the archive is truncated or damaged" if self.codec else "cannot read on"
                raise DataError(f"{self.label}, line 1 or later: {cause} ({error})") from None

    def read_bytes(self) -> bytes:
        data = bytearray()
        for block in self.blocks():
            data += block
            if len(data) > LARGEST_DOCUMENT:
                raise LimitError(f"{self.label}: a file of this format may hold at most 1 GiB")
        return bytes(data)

    def read_text(self) -> str:
        data = self.read_bytes()
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise DataError(
                f"{self.label}, line {line}: this is not UTF-8 text; save the file as UTF-8"
            ) from None

    def fingerprint(self) -> dict[str, Any]:
        with self.file.open() as file:
            digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
        return {"path": self.label, "bytes": self.size, "sha256": digest.hexdigest()}
