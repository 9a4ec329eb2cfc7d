"""Unpacking zip and tar archives. Members get new names, so none can choose where it lands."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from topospectra.errors import DataError, LimitError
from topospectra.files import Location, unique_name
from topospectra.formats.source import BLOCK_BYTES, FREE_BYTES, MOST_GROWTH, Source

MOST_MEMBERS = 100_000

_DAMAGE = (
    *(OSError, EOFError, RuntimeError, ValueError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)


def is_archive(source: Source) -> bool:
    return bool(re.search(r"(?i)\.(zip|tgz|tar(\.\w+)?)$", source.label))


def unpack(archive: Source, folder: Location) -> list[Source]:
    room, members = FREE_BYTES + MOST_GROWTH * archive.size, list[Source]()
    for name, size, stream in _members(archive):
        room -= size
        if room < 0 or len(members) == MOST_MEMBERS:
            raise LimitError(
                f"{archive.label}: holds over {MOST_GROWTH} times its own size, or over "
                f"{MOST_MEMBERS:,} files; unpack it yourself if you trust it"
            )
        if not any(re.match(r"_|\.[^.]", part) for part in name.split("/")):
            members.append(Source(folder / unique_name(), size, f"{archive.label}/{name}"))
            with members[-1].file.open("wb") as copy:
                while block := _read(archive, stream):
                    copy.write(block)
    if not members:
        raise DataError(f"{archive.label}: holds no files")
    return sorted(members, key=lambda member: member.label)


def _members(archive: Source) -> Iterator[tuple[str, int, IO[bytes]]]:
    with archive.open() as file:
        try:
            if archive.suffix == ".zip":
                with zipfile.ZipFile(file) as zipped:
                    for entry in zipped.infolist():
                        if not entry.filename.endswith("/"):
                            yield entry.filename, entry.file_size, zipped.open(entry)
                return
            with tarfile.open(fileobj=file, mode="r|*") as tar:
                for member in tar:
                    if member.isfile() and (stream := tar.extractfile(member)):
                        yield member.name, member.size, stream
            # The checksum of a compressed stream stands at its very end.
            file.read(BLOCK_BYTES)
        except _DAMAGE as error:
            raise _damaged(archive, error) from None


def _read(archive: Source, stream: IO[bytes]) -> bytes:
    try:
        return stream.read(BLOCK_BYTES)
    except _DAMAGE as error:
        raise _damaged(archive, error) from None


def _damaged(archive: Source, error: BaseException) -> DataError:
    return DataError(f"{archive.label}: the archive is truncated or damaged ({error})")
