"""Checking a snapshot's files, and sweeping away those that it no longer needs."""

import datetime
import hashlib
import posixpath
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from topospectra.errors import DataError
from topospectra.files import Location, unique_name
from topospectra.store.snapshot import Snapshot, series_in

# How long a reader may go on with a snapshot that has been replaced.
GRACE = datetime.timedelta(days=1)


_INVENTORY = pa.schema(
    dict.fromkeys(("dataset", "date"), pa.string())
    | dict.fromkeys(("nodes", "links", "bytes", "generation"), pa.int64())
    | dict.fromkeys(("format", "written_at", "damage"), pa.string())
)


def inventory(folder: Location, *, verify: bool, clean: bool) -> pa.Table:
    """List a store, or one dataset's folder in it."""
    series = list(series_in(folder))
    rows = []
    for snapshot in series or [s for name in folder.children() for s in series_in(folder / name)]:
        row: dict[str, Any] = {"dataset": snapshot.dataset, "date": snapshot.date}
        try:
            row["generation"] = snapshot.generation()
            manifest = snapshot.manifest(row["generation"])
            row |= (
                manifest.get("graph", {}) | manifest.get("table", {}) | manifest.get("reading", {})
            )
            row["bytes"] = sum(
                part["bytes"] for parts in manifest["files"].values() for part in parts
            )
            row["written_at"] = manifest["written_at"]
            row["damage"] = damage_in(snapshot) if verify else None
            if clean:
                tidy(snapshot)
        except DataError as error:
            row["damage"] = str(error)
        rows.append(row)
    return pa.Table.from_pylist(rows, _INVENTORY)


def read_checked(folder: Location, part: dict[str, Any]) -> bytes:
    """Check every byte: kernels trust node numbers, and would not survive a wrong one."""
    file = folder / part["path"]
    try:
        data = _read_bytes(file)
    except OSError as error:
        # The snapshot may have been replaced since its manifest was read.
        try:
            data = _read_bytes(folder / _get_replaced_path(part["path"]))
        except FileNotFoundError:
            if not isinstance(error, FileNotFoundError):
                raise error from None
            raise DataError(f"{file}: this part of the snapshot is missing") from None
    if hashlib.sha256(data).hexdigest() != part["sha256"]:
        raise DataError(f"{file}: this part of the snapshot is damaged (its checksum is wrong)")
    return data


def _read_bytes(file: Location) -> bytes:
    with file.open() as stream:
        return stream.read()


def _get_replaced_path(path: str) -> str:
    """Return where the part at `path` lies once its snapshot is replaced."""
    return path.replace("/", "/replaced/", 1)


def damage_in(snapshot: Snapshot) -> str | None:
    try:
        for parts in snapshot.manifest()["files"].values():
            for part in parts:
                read_checked(snapshot.folder, part)
    except DataError as error:
        return str(error)
    return None


def new_prefix(generation: int) -> str:
    """Files under it may be committed as this generation only."""
    return f"data-{generation}-{unique_name()}"


def tidy(snapshot: Snapshot) -> None:
    """Remove the files of writers that died or lost, and of snapshots replaced long ago.

    The tables of a more recently replaced snapshot move one level down, so that the pattern
    */edges/*.parquet matches only the newest.

    Once a generation has its manifest, no other files can become that generation. So this is safe
    while others write.
    """
    newest = snapshot.generation()
    needed = set()
    for generation in range(newest, 0, -1):
        manifest = snapshot.manifest(generation)
        tables = {
            posixpath.dirname(part["path"])
            for parts in manifest["files"].values()
            for part in parts
        }
        needed |= {posixpath.dirname(table) for table in tables}
        if generation < newest:
            _move_replaced_tables(snapshot.folder, tables)
        written = datetime.datetime.fromisoformat(manifest["written_at"])
        if datetime.datetime.now(datetime.UTC) - written > GRACE:
            break
    for name in set(snapshot.folder.children()) - needed:
        prefix = re.fullmatch(r"data-(?:(\d+)-)?[0-9a-f]{16}", name)
        if prefix and int(prefix[1] or 1) <= newest:
            # Another writer may be sweeping too.
            with suppress(OSError):
                (snapshot.folder / name).remove()


def _move_replaced_tables(directory: Location, tables: set[str]) -> None:
    """Move one part at a time, so that an interrupted move can be resumed."""
    for path in [f"{table}/{name}" for table in tables for name in (directory / table).children()]:
        source = directory / path
        try:
            source.move_to(directory / _get_replaced_path(path))
        except FileExistsError:
            source.remove()
        except OSError:
            if source.exists():  # otherwise another writer has moved it
                raise
