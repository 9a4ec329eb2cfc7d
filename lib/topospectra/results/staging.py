"""Writing files aside, and then moving all of them into a directory or none."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from topospectra.errors import require
from topospectra.files import Location, unique_name
from topospectra.locks import acquire_lock


@contextmanager
def lock_and_stage(directory: Location, label: str) -> Iterator[Location]:
    """Lock `directory` against other writers, and yield a temporary directory inside it."""
    is_new = not directory.exists()
    staging = directory / f".staging-{label}-{unique_name()}"
    try:
        with acquire_lock(directory):
            # No writer holds the lock, so these are from runs that were killed.
            for name in directory.children():
                if re.fullmatch(r"\.staging-[\w-]+-[0-9a-f]{16}", name):
                    (directory / name).remove()
            try:
                yield staging
            finally:
                staging.remove()
    except BaseException:
        if is_new and directory.is_local:
            with suppress(OSError):  # it is not empty
                directory.system.rmdir(directory.path)
        raise


@contextmanager
def create_new_output(out: Location) -> Iterator[Location]:
    """Yield where to write a file or directory, so that `out` appears whole or not at all."""
    message = f"{out} exists: remove it, or change --out"
    require(not out.exists(), message)
    temp_path = out.parent / f".{unique_name()}-{out.name}"
    try:
        yield temp_path
        with acquire_lock(out.parent, out.name):
            require(not out.exists(), message)
            with Transaction(out.parent) as transaction:
                transaction.replace(out, temp_path)
    finally:
        temp_path.remove()


class Transaction:
    """Changes to files, which are rolled back if the `with` block raises.

    Existing files are backed up in `backup_directory`, which the caller deletes.
    """

    def __init__(self, backup_directory: Location) -> None:
        self._backup_directory = backup_directory
        self._journal: list[tuple[Location, Location | None]] = []

    def replace(self, target: Location, source: Location) -> None:
        self._back_up(target)
        source.move_to(target, overwrite=True)

    def delete(self, target: Location) -> None:
        self._back_up(target)
        target.remove()

    def _back_up(self, target: Location) -> None:
        backup = self._backup_directory / unique_name()
        if not target.list_files():
            self._journal.append((target, None))
        elif target.is_hdfs or (target.is_local and not target.is_file()):
            self._journal.append((target, backup))
            target.move_to(backup)
        else:
            # The file keeps its name until the new one overwrites it, even if we are killed.
            target.link_or_copy_to(backup)
            self._journal.append((target, backup))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            return
        # If a step fails, stop: the earlier ones would restore run.json over a mix of two runs.
        with suppress(OSError):
            for target, backup in reversed(self._journal):
                if backup is None:
                    target.remove()
                elif backup.exists():
                    backup.move_to(target, overwrite=True)
