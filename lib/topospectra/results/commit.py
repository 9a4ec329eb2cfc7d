"""Moving staged files into a directory, in step with its ledger."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from topospectra.files import Location
from topospectra.results.ledger import Ledger, Version
from topospectra.results.staging import Transaction


class StagedFile(NamedTuple):
    location: Location  # a file or a directory of parts
    version: Version


def commit_files(
    ledger: Ledger,
    staging: Location,
    files: Mapping[str, StagedFile],
    *,
    run_name: str,
    obsolete_names: Collection[str],
) -> None:
    """Move `files` in and delete `obsolete_names`. The file `run_name` is absent in between."""

    def write_ledger() -> None:
        try:
            ledger.pending_file.write_json(ledger.to_json())
            transaction.replace(ledger.file, ledger.pending_file)
        except BaseException:
            ledger.pending_file.remove()
            raise

    for name, file in files.items():
        ledger.versions.setdefault(name, []).append(file.version)
    names = [name for name in files if name != run_name]
    with Transaction(staging) as transaction:
        write_ledger()
        transaction.delete(ledger.root / run_name)
        for name in names:
            transaction.replace(ledger.root / name, files[name].location)
        for name in obsolete_names:
            transaction.delete(ledger.root / name)
            del ledger.versions[name]
        ledger.record_stamps(files)
        write_ledger()
        transaction.replace(ledger.root / run_name, files[run_name].location)
