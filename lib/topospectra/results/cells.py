"""Table cells as people read them, on the terminal and in the report."""

import re
from typing import Any

lazy import pyarrow as pa

ID_ENDINGS = ("node", "src", "dst", "next_hop")
MAX_PREVIEW_COLUMNS = 10
_TELLING = ("name", "country")


def format_cell(column: str, value: object) -> str:
    if value is None:
        return "-"
    if column.endswith(ID_ENDINGS) or isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if column == "residual":
        return f"{value:.1e}"
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1e5 else f"{value:,.6g}"


def printable(text: object) -> str:
    """Spell out control characters, which a terminal would obey and XML cannot hold."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))


def shown_columns(table: pa.Table, run: dict[str, Any]) -> list[str]:
    """Of the node data, show only what says at a glance which node it is."""
    hidden = (
        set(run.get("node_columns", ())) - set(_TELLING) if "node" in table.column_names else set()
    )
    return [name for name in table.column_names if name not in hidden]


def select_preview_columns(table: pa.Table, run: dict[str, Any]) -> pa.Table:
    """Keep at most `MAX_PREVIEW_COLUMNS` columns. Secondary columns are dropped first."""
    table = table.select(shown_columns(table, run))
    if table.num_columns > MAX_PREVIEW_COLUMNS:
        table = drop_secondary_columns(table)
    return table.select(table.column_names[:MAX_PREVIEW_COLUMNS])


def drop_secondary_columns(table: pa.Table) -> pa.Table:
    """Drop the unbiased estimates, which matter for sums and not for a table's top rows."""
    return table.select([name for name in table.column_names if not name.startswith("unbiased_")])
