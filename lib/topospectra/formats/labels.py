"""The text columns of a circuit: its id and its shared-risk groups. An empty value is null."""

import re

import pyarrow as pa
import pyarrow.compute as pc


def parse_link_ids(strings: pa.Array) -> pa.Array:
    trimmed = pc.utf8_trim_whitespace(strings)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def parse_risk_groups(strings: pa.Array) -> pa.Array:
    """Rewrite each cell as its distinct groups, sorted and separated by semicolons."""
    encoded = strings.dictionary_encode()
    cells = [_normalize_groups(cell) for cell in encoded.dictionary.to_pylist()]
    return pa.array(cells, pa.large_string()).take(encoded.indices)


def _normalize_groups(cell: str) -> str | None:
    # A name may contain spaces, so they separate only numeric groups.
    separator = r"[;,|\s]" if re.fullmatch(r"[\d;,|\s]*", cell) else r"[;,|\r\n]"
    groups = {group.strip() for group in re.split(separator, cell)}
    return ";".join(sorted(groups - {""})) or None
