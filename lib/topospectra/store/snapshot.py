"""Naming a snapshot, and finding and committing its manifest."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from topospectra.errors import DataError
from topospectra.files import Location
from topospectra.options import PathLike
from topospectra.store.naming import DATASET, DATE, iso_date

# Format 2 adds the table `circuits`. Without it, a snapshot is still written in format 1.
FORMAT_VERSION = 2

Manifest = dict[str, Any]

_MANIFEST = r"_manifest-(\d+)\.json"


@dataclass(frozen=True)
class Snapshot:
    store: Location
    dataset: str
    date: str

    @staticmethod
    def named(name: PathLike) -> Snapshot | None:
        """Read STORE/DATASET@DATE or @latest. Return None for any other name."""
        match = re.fullmatch(rf"(.*{DATASET})@({DATE}|latest)", os.fspath(name))
        if not match or Location.of(name).exists():
            return None
        folder, date = Location.of(match[1]), match[2]
        latest = next(series_in(folder, newest_first=True), None)
        wanted = (
            latest if date == "latest" else Snapshot(folder.parent, folder.name, iso_date(date))
        )
        if wanted and wanted.generation():
            return wanted
        dates = f"; the latest is {latest.date}" if latest else ""
        raise DataError(f"{folder}@{date}: no such snapshot{dates}")

    def __str__(self) -> str:
        return f"{self.store / self.dataset}@{self.date}"

    @property
    def folder(self) -> Location:
        return self.store / self.dataset / self.date

    @property
    def name(self) -> str:
        """What `named` takes."""
        return f"{(self.store / self.dataset).url}@{self.date}"

    def before(self) -> Snapshot | None:
        series = series_in(self.store / self.dataset, newest_first=True)
        return next((other for other in series if other.date < self.date), None)

    def generation(self) -> int:
        """Return the number of the newest manifest, or 0 if the snapshot does not exist."""
        matches = [re.fullmatch(_MANIFEST, name) for name in self.folder.children()]
        return max((int(match[1]) for match in matches if match), default=0)

    def manifest(self, generation: int | None = None) -> Manifest:
        file = self._manifest_file(generation or self.generation())
        try:
            manifest: Manifest = file.read_json()
            version = int(manifest["format_version"])
            if version <= FORMAT_VERSION and not manifest["files"]:
                raise ValueError
        except ValueError, KeyError, TypeError:
            raise DataError(f"{file}: the manifest is damaged") from None
        if version > FORMAT_VERSION:
            raise DataError(f"{self} has store format {version}: upgrade topospectra to read it")
        return manifest

    def commit(self, generation: int, manifest: Manifest) -> bool:
        """Make the files of `manifest` the snapshot. Return False if another writer was first."""
        file = self._manifest_file(generation)
        try:
            file.write_json(manifest, exclusive=True)
        except OSError:
            # Servers word a lost race in several ways, and a write can succeed unacknowledged.
            if not file.exists():
                raise
            return bool(file.read_json()["files"] == manifest["files"])
        return True

    def _manifest_file(self, generation: int) -> Location:
        return self.folder / f"_manifest-{generation:06}.json"


def series_in(dataset: Location, *, newest_first: bool = False) -> Iterator[Snapshot]:
    """Yield the snapshots in a dataset's folder, by date."""
    for name in sorted(dataset.children(), reverse=newest_first):
        snapshot = Snapshot(dataset.parent, dataset.name, name)
        if re.fullmatch(r"\d{4}-\d\d-\d\d", name) and snapshot.generation():
            yield snapshot
