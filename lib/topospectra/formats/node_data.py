"""Tables that describe nodes: a registry's, or the user's own."""

import re
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from topospectra.errors import DataError
from topospectra.formats import registries
from topospectra.formats.layout import names_a_node, plain_name
from topospectra.formats.node_list import id_column
from topospectra.formats.recognition import recognise
from topospectra.formats.source import Source
from topospectra.formats.table import Row, Table, read_table
from topospectra.formats.values import has_decimal_commas

_SYNONYMS = {
    "name": "(as|aut|node)?name",
    "organisation": "org(name)?|organi[sz]ation(name)?",
    "country": "cc|country(code)?",
}
_INTEGER = r"-?(0|[1-9]\d{0,17})"
_DECIMAL = rf"{_INTEGER}(\.\d+)?([eE][-+]?\d+)?"


class NodeData(NamedTuple):
    table: pa.Table  # `node`, then the attributes
    origin: dict[str, Any]  # the file's checksum, `format` and perhaps `date`
    lines: list[int] | None = None  # by row, for messages


def read_node_data(source: Source) -> NodeData:
    name, origin = recognise(source), source.fingerprint()
    if name in ("as-org2info", "rir"):
        read = registries.read_delegations if name == "rir" else registries.read_organisations
        return NodeData(
            read(source), origin | {"format": name, "date": registries.date_within(source)}
        )
    origin["format"] = "nodes"
    if name == "parquet":
        with source.open() as file:
            stored = pq.ParquetFile(file).read()
        ids = stored.column_names[id_column(stored.column_names)]
        return NodeData(stored.drop_columns(ids).add_column(0, "node", stored[ids]), origin)
    table = _with_header(read_table(source, lambda f: len(f) > 1 and any(map(names_a_node, f))))
    at = id_column(table.header)
    ids = table.column(at)
    _check_rows(table, ids)
    columns = {"node": pa.array(ids, pa.string())}
    for position, heading in enumerate(table.header):
        if heading and position != at:
            if heading in table.header[:position] or heading == "node":
                raise DataError(f"{table.label}: two columns are called {heading!r}")
            columns[heading] = _typed(table.column(position))
    return NodeData(pa.table(columns), origin, [row.line for row in table.rows])


def with_usual_names(table: pa.Table) -> pa.Table:
    """Call columns by the names that results and `--where` use, and write country codes alike."""
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        usual = [key for key, words in _SYNONYMS.items() if re.fullmatch(words, plain_name(name))]
        free = next(key for key in (*usual, name.lower(), name, f"{name}_") if key not in columns)
        columns[free] = column.cast(pa.string()) if free in _SYNONYMS else column
    if countries := columns.get("country"):
        is_code = pc.equal(pc.utf8_length(countries), 2)
        columns["country"] = pc.if_else(is_code, pc.utf8_upper(countries), countries)
    return pa.table(columns)


def _with_header(table: Table) -> Table:
    if not table.rows:
        raise DataError(f"{table.label}: describes no nodes")
    if table.header:
        return table
    first, *rest = table.rows
    is_id = re.compile(r"(?i)(AS)?\d+").fullmatch
    if rest and not is_id(first.fields[0]) and all(is_id(row.fields[0]) for row in rest):
        return table._replace(header=first.fields, rows=rest)
    if max(len(row.fields) for row in table.rows) != 2:
        raise table.error(first, "a node table needs a header, such as node,name,country")
    return table._replace(header=["node", "label"])


def _check_rows(table: Table, ids: list[str]) -> None:
    width, seen = len(table.header), dict[str, Row]()
    for row, node in zip(table.rows, ids, strict=True):
        # Between blanks, a missing field would shift those after it.
        if len(row.fields) > width or (table.delimiter == " " and len(row.fields) < width):
            cause = f"expected {width} fields ({', '.join(table.header)}), found {len(row.fields)}"
            raise table.error(row, f"{cause}; quote a field that holds the delimiter")
        if not node:
            raise table.error(row, "the node's id is missing")
        if seen.setdefault(node, row).fields != row.fields:
            raise table.error(row, f"{node} is described otherwise on line {seen[node].line}")


def _typed(texts: list[str]) -> pa.Array:
    """Only an empty field is missing: NA is Namibia."""
    column = pa.array([text or None for text in texts], pa.string())
    has_commas = has_decimal_commas(texts) and not any("." in text for text in texts)
    numbers = pc.replace_substring(column, ",", ".") if has_commas else column
    for pattern, kind in ((_INTEGER, pa.int64()), (_DECIMAL, pa.float64())):
        if pc.all(pc.match_substring_regex(numbers, f"^{pattern}$")).as_py():
            return numbers.cast(kind)
    return column
