"""An output directory that several runs share.

A run replaces the files of an earlier run of the same command. A file of the same name from another
command has another meaning, so it moves to _earlier/COMMAND/. run.json lists every file that is
left from an earlier run under `earlier_runs`.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from topospectra.errors import require
from topospectra.files import Location, unique_name
from topospectra.locks import acquire_lock
from topospectra.results.commit import StagedFile, commit_files
from topospectra.results.inputs import is_input, require_no_input
from topospectra.results.ledger import RUN_FILE, Ledger, Version, compute_checksums

LEDGER_FILE = ".topospectra.json"
EARLIER_DIRECTORY = "_earlier"


def check_writable(directory: Location, names: Iterable[str]) -> None:
    """Refuse before the work starts, not after it."""
    require(not directory.is_web, f"--out {directory} is on a web server, which is read-only")
    require(not directory.is_file(), f"--out {directory} is a file, not a folder")
    if existing_names := sorted({*names, RUN_FILE}.intersection(directory.children())):
        # Without the lock, another run's commit would look like a user's edit.
        with acquire_lock(directory):
            ledger = _load_ledger(directory)
            for name in existing_names:
                ledger.require_replaceable(name)


class OutputDirectory:
    """One run's update of a directory. The caller holds the directory's lock."""

    def __init__(self, directory: Location, staging: Location, run: dict[str, Any]) -> None:
        self._directory = directory
        self._staging = staging
        self._run = run
        self._run_id = unique_name()
        self._ledger = _load_ledger(directory)
        self._files: dict[str, StagedFile] = {}
        self._obsolete_names: list[str] = []
        self._notes: list[str] = []

    def commit(self, checksums: Mapping[str, dict[str, str]]) -> list[str]:
        """Move in the staged files that `checksums` names. Return notes on earlier files."""
        require_no_input([self._directory / name for name in [*checksums, RUN_FILE]], self._run)
        self._ledger.require_replaceable(RUN_FILE)
        for name, file_checksums in checksums.items():
            self._preserve_earlier_file(name, file_checksums)
            self._delete_superseded_file(name)
            version = Version(self._run_id, file_checksums)
            self._files[name] = StagedFile(self._staging / name, version)
        self._stage_run_file()
        commit_files(
            self._ledger,
            self._staging,
            self._files,
            run_name=RUN_FILE,
            obsolete_names=self._obsolete_names,
        )
        return self._notes

    def _preserve_earlier_file(self, name: str, new_checksums: dict[str, str]) -> None:
        """Stage a copy of the file at `name`, unless this run may simply replace it."""
        if not (version := self._ledger.require_replaceable(name)):
            return
        command = self._ledger.runs.get(version.run or "", {}).get("command")
        if version.checksums and command in (None, self._run["command"]):
            return
        checksums = version.checksums or compute_checksums(self._directory / name)
        if checksums == new_checksums:
            return
        # Without a checksum it may hold a user's edit, so it gets a name that no run replaces.
        group = command if version.checksums else f"unverified-{self._run_id}"
        new_name = f"{EARLIER_DIRECTORY}/{group}/{name}"
        require_no_input([self._directory / new_name], self._run)
        self._ledger.require_replaceable(new_name)
        copy = self._staging / new_name
        (self._directory / name).link_or_copy_to(copy)
        self._files[new_name] = StagedFile(copy, Version(version.run, checksums))
        self._notes.append(f"Moved the earlier {name} to {new_name}.")

    def _delete_superseded_file(self, name: str) -> None:
        """This command's earlier result is replaced even if another command has moved it."""
        old_name = f"{EARLIER_DIRECTORY}/{self._run['command']}/{name}"
        version = self._ledger.find_version(old_name, will_replace=True)
        if version and version.checksums and not is_input(self._directory / old_name, self._run):
            self._obsolete_names.append(old_name)

    def _stage_run_file(self) -> None:
        self._ledger.runs[self._run_id] = dict(self._run)
        self._run["earlier_runs"] = earlier_runs = self._list_earlier_runs()
        command = self._run["command"]
        stale_names = [
            name
            for run in earlier_runs
            for name in run["files"]
            if run["command"] == command and not name.startswith(f"{EARLIER_DIRECTORY}/")
        ]
        if stale_names:
            self._notes.append(f"Left from an earlier run of {command}: {', '.join(stale_names)}.")
        location = self._staging / RUN_FILE
        location.write_json(self._run)
        version = Version(self._run_id, compute_checksums(location))
        self._files[RUN_FILE] = StagedFile(location, version)

    def _list_earlier_runs(self) -> list[dict[str, Any]]:
        """Return the record of each run that still has files here, oldest first."""
        versions: dict[str, Version | None] = {n: file.version for n, file in self._files.items()}
        for name in self._ledger.versions.keys() - {*versions, *self._obsolete_names, RUN_FILE}:
            versions[name] = self._ledger.find_version(name)
        names_by_run: dict[str | None, list[str]] = {}
        for name, version in sorted(versions.items()):
            if version and version.run != self._run_id:
                names_by_run.setdefault(version.run, []).append(name)
        runs: dict[str | None, dict[str, Any]] = {None: {"command": None}}
        runs.update(self._ledger.runs.items())
        return [
            run | {"files": names_by_run[run_id]}
            for run_id, run in runs.items()
            if run_id in names_by_run
        ]


def _load_ledger(directory: Location) -> Ledger:
    """A missing or corrupt ledger is empty, so that nothing is replaced."""
    ledger = Ledger(directory, directory / LEDGER_FILE)
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        entries = ledger.read_json()
        if isinstance(entries, list):
            _load_name_list(ledger, entries)
        else:
            ledger.load_entries(entries)
    return ledger


def _load_name_list(ledger: Ledger, names: list[str]) -> None:
    """Read version 0.1's ledger. Only the files of its latest run can be attributed."""
    ledger.versions = {name: [Version(None)] for name in names}
    run = (ledger.root / RUN_FILE).read_json()
    run_id = unique_name()
    if "command" in run:
        run.pop("earlier_runs", None)
        ledger.runs[run_id] = run
        ledger.versions |= {name: [Version(run_id)] for name in run["files"] if name in names}
