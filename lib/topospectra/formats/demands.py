"""Traffic between nodes: a line for each pair, or a square matrix with the ids around it."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from topospectra.errors import DataError
from topospectra.formats import values
from topospectra.formats.head import MOST_TITLE_LINES, is_number
from topospectra.formats.layout import ENDS, columns_by_name, names_both_ends
from topospectra.formats.recognition import recognise
from topospectra.formats.source import Source
from topospectra.formats.table import Table, read_table
from topospectra.formats.units import RATE_PATTERN, Rates
from topospectra.kernels.jit import Integers

_VOLUME = r"(?i)demand|traffic|volume|weight|value|load|flow|rate|[kmgt]?b(ps|it|yte|/s)"


class Demands(NamedTuple):
    src: pa.Array
    dst: pa.Array
    volumes: Rates
    lines: Integers
    column_name: str  # of the volumes; empty without a header


def read_demands(source: Source) -> Demands:
    if recognise(source) == "parquet":
        with source.open() as file:
            stored = pq.ParquetFile(file).read().combine_chunks()
        stored = stored.select(_columns(source.label, stored.column_names))
        columns = [column.chunk(0) for column in stored.columns]
        column_name = "".join(stored.column_names[2:])
        return _checked(source.label, columns, np.arange(1, len(stored) + 1), column_name)
    table = read_table(source, names_both_ends)
    if not table.rows:
        raise DataError(f"{source.label}: holds no demand")
    if not table.header and (matrix := _as_matrix(table)):
        return matrix
    first, *rest = table.rows
    if not table.header and rest and len(first.fields) > 2 and not _is_volume(first.fields[2]):
        table = table._replace(header=first.fields, rows=rest)
    width = len(table.header or first.fields)
    positions = _columns(source.label, table.header) if table.header else range(min(width, 3))
    for row in table.rows:
        if not max(1, *positions) < len(row.fields) <= (width if table.header else len(positions)):
            found = f"found {len(row.fields)} fields"
            raise table.error(row, f"expected a source, a destination and a demand, {found}")
    lines = np.array([row.line for row in table.rows])
    columns = [pa.array(table.column(at)) for at in positions]
    column_name = table.header[positions[2]] if table.header and len(positions) > 2 else ""
    return _checked(source.label, columns, lines, column_name)


def _is_volume(text: str) -> bool:
    return bool(is_number(text) or re.fullmatch(RATE_PATTERN, text))


def _columns(label: str, header: list[str]) -> list[int]:
    """Return where the two ends stand and, if there is one, the demand."""
    named = columns_by_name(header, [False] * len(header))
    ends = [named.get(end, at) for at, end in enumerate(ENDS)]
    others = [at for at, name in enumerate(header) if name and at not in ends]
    volumes = others if len(others) < 2 else [at for at in others if re.search(_VOLUME, header[at])]
    if len(header) < 2 or (others and len(volumes) != 1):
        raise DataError(
            f"{label}: name its columns src, dst and demand; it has {', '.join(header)}"
        )
    return ends + volumes


def _as_matrix(table: Table) -> Demands | None:
    """Know one by a row that lists the same ids as the first column below it."""
    for at, top in enumerate(table.rows[: MOST_TITLE_LINES + 1]):
        rows = table.rows[at + 1 :]
        targets = top.fields[-len(rows) :]
        if len(rows) < 2 or not 0 <= len(top.fields) - len(rows) <= 1:
            continue
        if len(set(targets)) == len(rows) and set(targets) == {row.fields[0] for row in rows}:
            if (
                len(rows) <= 3
                and top.fields[0]
                and all(len(row.fields) == len(top.fields) for row in rows)
                and top.fields[0] in targets
            ):
                return None  # just a few lines of pairs
            for row in rows:
                if len(row.fields) > len(rows) + 1 or (
                    table.delimiter == " " and len(row.fields) <= len(rows)
                ):
                    raise table.error(row, f"expected an id and {len(rows)} demands")
            cells = [
                (row.fields[0], target, "0" if cell in ("", "-") else cell, row.line)
                for row in rows
                for target, cell in zip(targets, row.fields[1:], strict=False)
            ]
            if not cells:
                raise DataError(f"{table.label}: holds no demand")
            *columns, lines = map(pa.array, zip(*cells, strict=True))
            return _checked(table.label, columns, lines.to_numpy())
    return None


def _checked(label: str, columns: list[Any], lines: Integers, column_name: str = "") -> Demands:
    src, dst, *given = columns
    try:
        if not given:
            rates = Rates.from_numbers(np.ones(len(src)))
        elif values.is_number_type(given[0].type):
            rates = Rates.from_numbers(np.asarray(given[0].cast(pa.float64(), safe=False)))
        else:
            commas = values.has_decimal_commas(given[0].drop_null().to_pylist())
            rates = values.parse_rates(given[0].fill_null(""), "demand", decimal_comma=commas)
        volumes = rates.values
        values.refuse(~np.isfinite(volumes), "the demand is missing or infinite")
        values.refuse(volumes < 0, "the demand {} is negative", volumes)
    except values.BadRowError as error:
        raise DataError(f"{label}, line {lines[error.row]}: {error.cause}") from None
    return Demands(src, dst, rates, lines, column_name)
