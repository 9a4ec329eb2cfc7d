"""Checking and converting the values of one column, whatever file they came from."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from topospectra.formats.fields import as_integers
from topospectra.formats.labels import parse_link_ids, parse_risk_groups
from topospectra.formats.layout import (
    ENDS,
    EXPONENT_COLUMNS,
    LABEL_ROLES,
    RELATIONSHIP_NAMES,
    Layout,
)
from topospectra.formats.units import NO_UNIT, RATE_PATTERN, Rates, find_header_unit, parse_unit
from topospectra.kernels.jit import Floats, Integers

AS_NUMBER = r"(?i)^(?:AS)?(?:(?P<high>\d{1,5})\.)?(?P<low>\d{1,10})$"
ERROR_CELL = r"#(N/A|NAME\?|(REF|DIV/0|VALUE|NUM|NULL)!)"  # a spreadsheet's
TEXT_ROLES = (*LABEL_ROLES, "capacity_unit")
LONGEST_ID = 2**16
LARGEST_AS_NUMBER = 2**32 - 1


class BadRowError(Exception):
    """A fault at some positions, which the reader turns into a file and lines.

    `{}` in the cause stands for a row's value.
    """

    def __init__(self, rows: Any, cause: str, values: Any = None) -> None:
        super().__init__(rows, cause)
        self.rows, self._cause, self._values = rows, cause, values
        self.row = int(rows[0])
        self.cause = self.cause_of(self.row)

    def cause_of(self, row: int) -> str:
        if self._values is None:
            return self._cause
        return self._cause.replace(
            "{}", f"{pa.array(self._values[row : row + 1])[0].as_py()!r:.60}"
        )


def refuse(faulty: Any, cause: str, values: Any = None) -> None:
    if np.any(faulty := np.asarray(faulty)):
        raise BadRowError(np.flatnonzero(faulty), cause, values)


def node_ids(strings: pa.Array) -> Integers | pa.Array:
    """Return int64 if every id is a plain integer, and otherwise the text."""
    lengths = np.asarray(pc.binary_length(strings))
    refuse(lengths == 0, "a node id is empty")
    refuse(lengths > LONGEST_ID, f"a node id is longer than {LONGEST_ID:,} bytes")
    integers = as_integers(strings)
    return composed(strings) if integers is None else integers


def composed(strings: pa.Array) -> pa.Array:
    """Give ü one spelling: macOS often writes it as u and an accent."""
    is_ascii = pc.all(pc.string_is_ascii(strings)).as_py()
    return strings if is_ascii else pc.utf8_normalize(strings, "NFC")


def as_numbers(ids: Integers | pa.Array) -> Integers:
    """Read AS numbers, which may also be written AS3356 or, dotted, 1.10."""
    if isinstance(ids, pa.Array):
        parts = pc.extract_regex(ids, AS_NUMBER)
        refuse(parts.is_null(), "{} is not an AS number", ids)
        high, low = (
            pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()
            for name in ("high", "low")
        )
        refuse((high > 0) & (low >= 2**16), "{} is not an AS number", ids)
        ids = high * 2**16 + low
    refuse((ids < 0) | (ids > LARGEST_AS_NUMBER), "{} is not an AS number", ids)
    return ids


def typed_integers(texts: pa.Array | list[str]) -> pa.Array:
    """Read ids that people type for an integer: 3356, AS3356, 1.10 or 3356.0. Others are null."""
    texts = pc.replace_substring_regex(texts, r"(?i)^(?:AS ?)?(-?\d+)(?:\.0+)?$", r"\1")
    is_plain = pc.match_substring_regex(texts, r"^(0|-?[1-9]\d{0,18})$")
    wide = pc.if_else(is_plain, texts, None).cast(pa.decimal128(19))
    fits = pc.and_(pc.greater_equal(wide, -(2**63)), pc.less_equal(wide, 2**63 - 1))
    parts = pc.extract_regex(texts, r"(?i)^(?:AS ?)?(?P<high>\d{1,5})\.(?P<low>\d{1,5})$")
    high, low = (part.cast(pa.int64()) for part in parts.flatten())
    dotted = pc.if_else(pc.less(low, 2**16), pc.add(pc.multiply(high, 2**16), low), None)
    return pc.coalesce(pc.if_else(fits, wide, None).cast(pa.int64()), dotted)


def has_decimal_commas(texts: list[str]) -> bool:
    """Believe so only on seeing a comma that cannot separate thousands."""
    return any(
        re.fullmatch(r"\d*,\d+([eE][-+]?\d+)?\s*[A-Za-z/]*", text)
        and not re.fullmatch(r"[1-9]\d{0,2},\d{3}\s*[A-Za-z/]*", text)
        for text in texts
        if "," in text
    )


def numbers(strings: pa.Array, role: str, *, decimal_comma: bool = False) -> Floats:
    """Read decimal numbers. An empty field gives NaN."""
    text = strings
    if decimal_comma:
        text = pc.replace_substring(strings, ",", ".")
        dotted = pc.match_substring(strings, ".")
        refuse(dotted, f"the {role} {{}} has a point, but others have a decimal comma", strings)
    text = pc.if_else(pc.equal(text, ""), None, text)
    try:
        values = np.asarray(text.cast(pa.float64()))
        if np.isfinite(values).sum() == len(text) - text.null_count:
            return values
    except pa.ArrowInvalid:
        pass
    valid = pc.match_substring_regex(text, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    cause = f"the {role} {{}} is not a plain number, such as 1234.5"
    refuse(pc.invert(valid).fill_null(False), cause, strings)
    return np.asarray(text.cast(pa.float64()))


def parse_rates(strings: pa.Array, role: str, *, decimal_comma: bool = False) -> Rates:
    """Read numbers that may have a unit, such as 100G or 2.5 Gbps. An empty field gives NaN."""
    if not pc.any(pc.ascii_is_alpha(pc.utf8_slice_codeunits(strings, -1))).as_py():
        return Rates.from_numbers(numbers(strings, role, decimal_comma=decimal_comma))
    parts = pc.extract_regex(strings, RATE_PATTERN)
    digits, suffixes = parts.flatten()
    exponents = parse_units(suffixes.fill_null(""), role)
    digits = pc.coalesce(digits, strings)
    return Rates(numbers(digits, role, decimal_comma=decimal_comma), exponents)


def parse_units(strings: pa.Array, role: str) -> NDArray[np.int8]:
    encoded = strings.dictionary_encode()
    distinct = [parse_unit(text) for text in encoded.dictionary.to_pylist()]
    exponents = pa.array(distinct, pa.int8()).take(encoded.indices)
    cause = f"the {role} has the unit {{}}; use bits per second, such as M, Gbps, Gb/s or Tbit/s"
    refuse(exponents.is_null(), cause, strings)
    return np.asarray(exponents)


def parse_text_column(strings: pa.Array, role: str, *, decimal_comma: bool = False) -> Any:
    """Read a column of any role but a node id. `check_column` takes the result."""
    if role == "link_id":
        return parse_link_ids(composed(strings))
    if role == "srlg":
        return parse_risk_groups(composed(strings))
    if role == "capacity_unit":
        return parse_units(strings, "capacity")
    if role in EXPONENT_COLUMNS:
        return parse_rates(strings, role, decimal_comma=decimal_comma)
    return numbers(strings, role, decimal_comma=decimal_comma)


def check_column(column: Any, layout: Layout, role: str) -> Any:
    """Validate a column of numbers, or the result of `parse_text_column`."""
    if role in TEXT_ROLES:
        return column
    if role == "relationship":
        return relationships(column, layout.codes)
    if role in EXPONENT_COLUMNS:
        rates = column if isinstance(column, Rates) else Rates.from_numbers(column.astype(float))
        measures(rates.values, role)
        return rates
    return measures(column.astype(float, copy=False), role)


def split_rates(columns: dict[str, Any], layout: Layout) -> dict[str, Any]:
    """Split each column of `Rates` into values and exponents.

    A value without a unit takes that of the column `capacity_unit`, or else that of its header.
    """
    row_units, header_unit = columns.pop("capacity_unit", NO_UNIT), NO_UNIT
    for role, exponent_column in EXPONENT_COLUMNS.items():
        if role not in columns:
            continue
        name = "".join(layout.names[layout.columns[role] :][:1])
        if (unit := find_header_unit(name)) != NO_UNIT:
            header_unit = unit
        rates = columns[role].with_default_unit(row_units).with_default_unit(header_unit)
        columns[role], columns[exponent_column] = rates
    return columns


def measures(values: Floats, role: str) -> Floats:
    """Check weights, lengths or capacities. Only a length must be given."""
    refuse(np.isinf(values), f"the {role} is infinite")
    skip_hint = "; if this column is not a routing cost, skip it with --columns"
    if role == "length":
        refuse(np.isnan(values), f"the length is missing{skip_hint}")
    if role in ("length", "reverse_length"):
        refuse(values <= 0, f"the {role} {{}} is not above zero{skip_hint}", values)
    hint = "; if this column holds something else, say so with --columns or --unweighted"
    refuse(values < 0, f"the {role} {{}} is negative{hint}", values)
    return values


def relationships(values: NDArray[Any], codes: dict[int, int]) -> NDArray[np.int8]:
    legend = ", ".join(f"{code} ({RELATIONSHIP_NAMES[kind]})" for code, kind in codes.items())
    refuse(np.isnan(values), "the relationship is missing")
    refuse(~np.isin(values, list(codes)), f"the relationship {{}} is not one of {legend}", values)
    result = np.zeros(len(values), np.int8)
    for code, kind in codes.items():
        result[values == code] = kind
    return result


def from_arrow(table: pa.Table, layout: Layout, kept: Integers | None) -> dict[str, Any]:
    """Return a table's links, or those that are `kept`, as columns by role."""
    table = table if kept is None else table.take(kept)
    columns = {
        role: _arrow_column(table[layout.names[position]].combine_chunks(), layout, role)
        for role, position in layout.columns.items()
    }
    return split_rates(columns, layout)


def _arrow_column(column: pa.Array, layout: Layout, role: str) -> Any:
    if role in ENDS:
        return arrow_ids(column)
    if is_number_type(column.type) and role not in TEXT_ROLES:
        parsed = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    else:
        parsed = parse_text_column(_to_strings(column, role), role)
    return check_column(parsed, layout, role)


def _to_strings(column: pa.Array, role: str) -> pa.Array:
    """Cast to text, with "" for null and NaN. A list of risk groups is joined by semicolons."""
    text = pa.large_string()
    try:
        if role == "srlg" and isinstance(column, pa.ListArray | pa.LargeListArray):
            column = pc.binary_join(column.cast(pa.large_list(text)), pa.scalar(";", text))
        strings = pc.if_else(column.is_null(nan_is_null=True), "", column.cast(text))
    except pa.ArrowException:
        cause = f"the {role} must be a number or text, not {column.type}"
        raise BadRowError(range(len(column)), cause) from None
    return pc.utf8_trim_whitespace(strings)


def arrow_ids(column: pa.Array) -> Any:
    refuse(column.is_null(nan_is_null=True), "a node id is missing")
    if pa.types.is_signed_integer(column.type):
        return column.to_numpy().astype(np.int64, copy=False)
    if pa.types.is_floating(column.type):
        floats = column.to_numpy()
        exact = (floats == np.trunc(floats)) & (np.abs(floats) < 2 ** np.finfo(floats.dtype).nmant)
        refuse(~exact, "the id {} is not an exact integer; store ids as integers or text", floats)
        return floats.astype(np.int64)
    try:
        return node_ids(column.cast(pa.large_string()))
    except pa.ArrowException:
        raise BadRowError(
            range(len(column)), f"ids must be integers or text, not {column.type}"
        ) from None


def is_number_type(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )
