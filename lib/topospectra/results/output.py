"""Writing a result's tables and pages as files."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from topospectra import progress
from topospectra.engine import Ref
from topospectra.files import Location
from topospectra.results.directory import OutputDirectory
from topospectra.results.ledger import compute_checksum
from topospectra.results.links import Parts, RankedRows
from topospectra.results.result import Result
from topospectra.results.staging import lock_and_stage

PART_ROWS = 2**20


def save(result: Result, directory: Location, table_format: str, *, in_parts: bool) -> None:
    """Stage every file, then move them in. run.json is absent while the directory is mixed.

    With `in_parts`, each table by node becomes a directory of parts, as `Parts` always do.
    """
    files: dict[str, Any] = {f"{name}.{table_format}": t for name, t in result.tables.items()}
    files |= result.pages
    result.run["files"] = list(files)
    with lock_and_stage(directory, result.run["command"]) as staging:
        with progress.stage("write", result.run["seconds"]):
            checksums = _write_files(staging, files, table_format, in_parts)
        result.summary.extend(OutputDirectory(directory, staging, result.run).commit(checksums))


def _write_files(
    directory: Location, files: Mapping[str, Any], table_format: str, in_parts: bool
) -> dict[str, dict[str, str]]:
    """Return the checksums by name, and then by the suffix of each part."""
    checksums: dict[str, dict[str, str]] = {name: {} for name in files}
    futures = {}
    with ThreadPoolExecutor() as pool:
        for name, content in files.items():
            if isinstance(content, Parts):
                checksums[name] = write_parts(directory / name, content, table_format)
                continue
            is_by_node = isinstance(content, pa.Table) and "node" in content.column_names
            parts = _split_rows(content, table_format) if in_parts and is_by_node else {"": content}
            for suffix, part in parts.items():
                futures[name, suffix] = pool.submit(write_file, directory / (name + suffix), part)
    for (name, suffix), future in futures.items():
        checksums[name][suffix] = future.result()
    return checksums


def write_parts(directory: Location, table: pa.Table | Parts, table_format: str) -> dict[str, str]:
    """Return the checksum of each part, by the suffix that its path adds to `directory`."""
    if not isinstance(table, Parts):
        parts = _split_rows(table, table_format).items()
        return {suffix: write_file(directory.append_suffix(suffix), part) for suffix, part in parts}
    refs = {_name_part(index, table_format): ref for index, ref in enumerate(table.parts)}
    items = [(directory.append_suffix(suffix), ref) for suffix, ref in refs.items()]
    checksums = table.engine.map(partial(_write_rows, table.rows), items, track=True)
    return dict(zip(refs, checksums, strict=True))


def _split_rows(table: pa.Table, table_format: str) -> dict[str, pa.Table]:
    starts = enumerate(range(0, len(table) or 1, PART_ROWS))
    return {
        _name_part(index, table_format): table.slice(start, PART_ROWS) for index, start in starts
    }


def _name_part(index: int, table_format: str) -> str:
    return f"/part-{index:05}.{table_format}"


def _write_rows(rows: RankedRows, part: tuple[Location, Ref]) -> str:
    return write_file(part[0], rows(part[1]))


def write_file(target: Location, content: pa.Table | str | bytes) -> str:
    """Return the checksum of the file."""
    with target.replacement() as temp_file:
        with temp_file.open("wb") as file:
            if isinstance(content, str | bytes):
                file.write(content.encode() if isinstance(content, str) else content)
            elif target.name.endswith(".csv"):
                pyarrow.csv.write_csv(safe_for_spreadsheets(content), file)
            else:
                pq.write_table(content, file, **options_for(content.schema))
        return compute_checksum(temp_file)


def safe_for_spreadsheets(table: pa.Table) -> pa.Table:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    for position, column in enumerate(table.columns):
        if column.type in (pa.string(), pa.large_string()):
            escaped = pc.replace_substring_regex(column, r"^([=+\-@\t\r])", r"'\1")
            is_number = pc.match_substring_regex(column, r"^-\d+$")
            column = pc.if_else(is_number, column, escaped)
            table = table.set_column(position, table.column_names[position], column)
    names = [f"'{name}" if name.startswith(tuple("=+-@")) else name for name in table.column_names]
    return table.rename_columns(names)


def options_for(schema: pa.Schema) -> dict[str, Any]:
    """For Parquet. Snappy takes most of the time, and hardly shrinks fractions."""
    codecs = {own.name: "none" if pa.types.is_floating(own.type) else "snappy" for own in schema}
    return {"use_dictionary": False, "compression": codecs}
