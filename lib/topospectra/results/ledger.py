"""The record of what topospectra wrote in a directory, and so may replace.

    {NAME: {"versions": [{"run": ID, "checksums": {SUFFIX: SHA256}, "stamps": {SUFFIX: STAMP}}]},
     "run.json": {"versions": [...], "runs": {ID: what run.json held for that run}}}

NAME is a file (SUFFIX is empty) or a directory of parts (SUFFIX is "/part-00000.parquet"). During a
commit a name has its old and its new version, so a killed run leaves only recorded content.
Version 0.1 wrote a list of names. Those become versions without checksums.
"""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from topospectra.errors import UsageError
from topospectra.files import Location

RUN_FILE = "run.json"
# The keys of fsspec's file details that change when a file is rewritten, on various systems.
_STAMP_KEYS = ("ETag", "etag", "generation", "mtime", "modificationTime", "created")


@dataclass
class Version:
    run: str | None  # a key of `Ledger.runs`, or None if the run is unknown
    checksums: dict[str, str] | None = None
    stamps: dict[str, str | None] = field(default_factory=dict)


@dataclass
class Ledger:
    root: Location  # names are relative to it
    file: Location
    versions: dict[str, list[Version]] = field(default_factory=dict)
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def pending_file(self) -> Location:
        """The next content of `file`. HDFS has no atomic overwrite, so a kill can leave only it."""
        return self.file.append_suffix(".pending")

    def read_json(self) -> Any:
        """Read the ledger's file. The caller holds the directory's lock."""
        if not self.file.exists() and self.pending_file.exists():
            self.pending_file.move_to(self.file)
        return self.file.read_json()

    def load_entries(self, entries: dict[str, Any]) -> None:
        self.versions = {
            name: [Version(**version) for version in entry["versions"]]
            for name, entry in entries.items()
        }
        self.runs = entries.get(RUN_FILE, {}).get("runs", {})

    def to_json(self) -> dict[str, Any]:
        entries: dict[str, Any] = {
            name: {"versions": [asdict(version) for version in versions]}
            for name, versions in sorted(self.versions.items())
        }
        run_ids = {version.run for versions in self.versions.values() for version in versions}
        if runs := {run_id: run for run_id, run in self.runs.items() if run_id in run_ids}:
            entries.setdefault(RUN_FILE, {"versions": []})["runs"] = runs
        return entries

    def find_version(self, name: str, *, will_replace: bool = False) -> Version | None:
        """Return the version that `name` holds now, or None if it is absent or not our content."""
        target = self.root / name
        versions = self.versions.get(name, [])
        if not versions or not (files := target.list_files()):
            return None
        if not any(version.checksums for version in versions):
            is_ours = all(_resembles_our_output(target, suffix) for suffix in files)
            return versions[-1] if is_ours else None
        # A stamp saves a download. Locally it can miss a write within one clock tick.
        trust_stamps = not (will_replace and target.is_local)
        checksums = {}
        for suffix, details in files.items():
            stamp = _create_stamp(details) if trust_stamps else None
            known = [v.checksums for v in versions if stamp and v.stamps.get(suffix) == stamp]
            file = target.append_suffix(suffix)
            checksums[suffix] = known[0][suffix] if known and known[0] else compute_checksum(file)
        return _match_version(target, checksums, versions)

    def require_replaceable(self, name: str) -> Version | None:
        """Return the version that `name` holds, or None if it is absent."""
        target = self.root / name
        version = self.find_version(name, will_replace=True)
        if version is None and target.list_files():
            cause = "has changed since topospectra wrote it"
            if name not in self.versions:
                cause = "was not written by topospectra"
            raise UsageError(f"{target} {cause}: move it, or write to another directory")
        return version

    def record_stamps(self, names: Iterable[str]) -> None:
        """Keep only the newest version of each name, with the stamps that its files now have."""
        for name in names:
            version = self.versions[name][-1]
            files = (self.root / name).list_files()
            version.stamps = {suffix: _create_stamp(details) for suffix, details in files.items()}
            self.versions[name] = [version]


def _match_version(
    target: Location, checksums: dict[str, str], versions: list[Version]
) -> Version | None:
    for version in reversed(versions):
        if version.checksums == checksums:
            return version
    recorded = {item for version in versions for item in (version.checksums or {}).items()}
    unrecorded = [suffix for suffix, _ in checksums.items() - recorded]
    if not unrecorded:
        return Version(None, checksums)  # some of our parts, or those of two runs after a kill
    if all(_resembles_our_output(target, suffix) for suffix in unrecorded):
        return next((version for version in versions if version.checksums is None), None)
    return None


def _resembles_our_output(target: Location, suffix: str) -> bool:
    """Tell version 0.1's files, which have no checksum, from those of other programs."""
    if suffix and not re.fullmatch(r"/part-\d+\.(csv|parquet)", suffix):
        return False
    location = target.append_suffix(suffix)
    with suppress(ValueError, TypeError, pa.ArrowException), location.open() as file:
        if location.name.endswith(".csv"):
            return bool(re.fullmatch(rb'".*"\n', file.readline()))
        if location.name.endswith(".parquet"):
            metadata = pq.read_metadata(file)
            row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
            has_dictionary = any(group.column(0).has_dictionary_page for group in row_groups)
            return metadata.created_by.startswith("parquet-cpp") and not has_dictionary
        if location.name == RUN_FILE:
            return {"version", "command"} <= set(location.read_json())
        return True
    return False


def _create_stamp(details: dict[str, Any]) -> str | None:
    values = [str(details[key]) for key in _STAMP_KEYS if details.get(key)]
    return f"{details['size']} {values[0]}" if values else None


def compute_checksums(location: Location) -> dict[str, str]:
    """Return the checksum of a file, or of each part in a directory, by suffix."""
    suffixes = location.list_files()
    return {suffix: compute_checksum(location.append_suffix(suffix)) for suffix in suffixes}


def compute_checksum(location: Location) -> str:
    with location.open() as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
