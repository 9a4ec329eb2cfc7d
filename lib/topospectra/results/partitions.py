"""Results by dataset and date, laid out for SQL engines.

JOB/TABLE/dataset=D/date=YYYY-MM-DD/part-00000.parquet
JOB/_runs/dataset=D/date=YYYY-MM-DD/run.json    written last
JOB/_runs/dataset=D/date=YYYY-MM-DD/.ledger     what was written, and so may be replaced
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from topospectra.files import Location
from topospectra.locks import acquire_lock
from topospectra.results.commit import StagedFile, commit_files
from topospectra.results.inputs import require_no_input
from topospectra.results.ledger import RUN_FILE, Ledger, Version, compute_checksums
from topospectra.results.output import write_file, write_parts
from topospectra.results.result import Result
from topospectra.results.staging import lock_and_stage

_RUNS = "_runs"


@dataclass(frozen=True)
class Partition:
    job: Location
    dataset: str
    date: str

    def run(self) -> dict[str, Any]:
        """Return run.json, or nothing if the results are not whole."""
        with suppress(FileNotFoundError, ValueError):
            return dict((self._get_directory(_RUNS) / RUN_FILE).read_json())
        return {}

    def load_result(self, table_names: Iterable[str]) -> Result:
        """Read run.json and these tables, all from one run."""
        with acquire_lock(self._get_directory(_RUNS)):
            return Result({name: self._read_table(name) for name in table_names}, self.run(), [])

    def _read_table(self, table_name: str) -> pa.Table:
        directory = self._get_directory(table_name)
        parts = []
        for name in directory.children():
            with (directory / name).open() as file:
                parts.append(pq.ParquetFile(file).read())
        return pa.concat_tables(parts)

    def save(self, result: Result) -> None:
        """Replace the partition's tables and pages, and delete those that `result` lacks."""
        with lock_and_stage(self._get_directory(_RUNS), "results") as staging:
            files = self._stage_files(result, staging)
            ledger = self._load_ledger(files)
            names = sorted({*files, *ledger.versions})
            require_no_input([self.job / name for name in names], result.run)
            for name in names:
                ledger.require_replaceable(name)
            commit_files(
                ledger,
                staging,
                files,
                run_name=f"{self._get_path(_RUNS)}/{RUN_FILE}",
                obsolete_names=ledger.versions.keys() - files.keys(),
            )

    def _stage_files(self, result: Result, staging: Location) -> dict[str, StagedFile]:
        files = {}
        for name, table in result.tables.items():
            version = Version(None, write_parts(staging / name, table, "parquet"))
            files[self._get_path(name)] = StagedFile(staging / name, version)
        for name, page in result.pages.items():
            version = Version(None, {"": write_file(staging / name, page)})
            files[f"{self._get_path(_RUNS)}/{name}"] = StagedFile(staging / name, version)
        run_file = staging / RUN_FILE
        run_file.write_json(result.run | {"tables": list(result.tables)})
        version = Version(None, compute_checksums(run_file))
        return files | {f"{self._get_path(_RUNS)}/{RUN_FILE}": StagedFile(run_file, version)}

    def _load_ledger(self, new_names: Iterable[str]) -> Ledger:
        ledger = Ledger(self.job, self._get_directory(_RUNS) / ".ledger")
        try:
            ledger.load_entries(ledger.read_json())
        except FileNotFoundError, ValueError:
            # Version 0.1 kept no ledger, so its files are recognized by their form.
            names = [*new_names, *map(self._get_path, self.run().get("tables", []))]
            ledger.versions = {name: [Version(None)] for name in names}
        return ledger

    def _get_path(self, table_name: str) -> str:
        return f"{table_name}/dataset={self.dataset}/date={self.date}"

    def _get_directory(self, table_name: str) -> Location:
        return self.job / self._get_path(table_name)
