"""What the readers of whole files return, and how they make it of plain tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Number
from typing import Any

import pyarrow as pa

from topospectra.errors import DataError, LimitError
from topospectra.formats import layout as known
from topospectra.formats import values
from topospectra.formats.head import is_number
from topospectra.formats.layout import Layout
from topospectra.formats.rejects import Rejects
from topospectra.formats.settings import Settings
from topospectra.formats.source import Source

# A header may announce this many nodes beyond those that its links could touch.
MOST_ISOLATED_NODES = 20_000_000
# Newman calls the weight `value`, and the Topology Zoo gives capacities in bits per second.
_ROLES_BY_NAME = {"value": "weight", "linkspeedraw": "capacity"}


@dataclass(frozen=True)
class Document:
    layout: Layout
    links: dict[str, Any]  # columns by role; under `node`, ids that may have no link
    nodes: pa.Table | None = None  # `node`, then attributes
    counts: dict[str, int] = field(default_factory=dict)  # for run.json


@dataclass(frozen=True)
class Reader:
    """One file, and what is needed to read it."""

    source: Source
    settings: Settings
    rejects: Rejects

    def error(self, cause: object, line: int | None = None) -> DataError:
        return DataError(f"{self.source.label}{f', line {line}' if line else ''}: {cause}")

    def check_node_count(self, nodes: int, links: int) -> None:
        if nodes > 2 * links + MOST_ISOLATED_NODES:
            raise LimitError(
                f"{self.source.label}: announces {nodes:,} nodes for {links:,} links; "
                f"at most {MOST_ISOLATED_NODES:,} may be isolated"
            )

    def rows(self, links: pa.Table, layout: Layout) -> dict[str, Any]:
        convert, label = partial(values.from_arrow, links, layout), self.source.label
        rows = self.rejects.sift(label, len(links), convert, lambda row: row + 1, "link")
        if not rows:
            raise self.error("the graph is empty: it has no links")
        return rows

    def document(self, name: str, links: pa.Table, nodes: pa.Table, *, directed: bool) -> Document:
        """`links` holds source, target and attributes, and `nodes` node and attributes."""
        names = links.column_names
        if self.settings.given_columns:
            columns = known.columns_as_given(self.settings.given_columns, names)
        else:
            columns = _columns_by_name(links, directed)
        columns = known.with_chosen_columns(columns, names, self.settings)
        layout = Layout(name, columns, tuple(names), directed).without(self.settings.ignored_roles)
        rows = self.rows(links, layout)
        try:
            rows["node"] = values.arrow_ids(nodes["node"].combine_chunks())
        except values.BadRowError as error:
            raise self.error(f"node {error.row + 1}: {error.cause}") from None
        described = nodes.set_column(0, "node", pa.array(rows["node"]))
        return Document(layout, rows, described if nodes.num_columns > 1 else None)


def _columns_by_name(links: pa.Table, directed: bool) -> dict[str, int]:
    # Without directions, nothing says which end of a link is the provider.
    numeric = [
        directed and pa.types.is_integer(column.type)
        if known.role_of(column.name) == "relationship"
        else _is_numeric(links[column.name])
        for column in links.schema
    ]
    columns = known.find_named_roles(links.column_names, numeric) | {"src": 0, "dst": 1}
    for position, name in enumerate(links.column_names):
        if role := _ROLES_BY_NAME.get(name.lower()):
            columns.setdefault(role, position)
    return {role: columns[role] for role in known.ALL_ROLES if role in columns}


def _is_numeric(column: pa.ChunkedArray) -> bool:
    """Attributes are often numbers that are declared as strings."""
    if pa.types.is_string(column.type):
        return all(map(is_number, column.drop_null().unique().to_pylist()))
    return values.is_number_type(column.type)


def columns_of(records: Sequence[Mapping[str, Any]]) -> dict[str, pa.Array]:
    """Turn attributes into columns, leaving out nested ones."""
    names = {
        name: None
        for record in records
        for name, value in record.items()
        if isinstance(value, str | Number)
    }
    return {name: _column([record.get(name) for record in records]) for name in names}


def _column(items: list[Any]) -> pa.Array:
    try:
        return pa.array(items)
    except pa.ArrowException, OverflowError:
        return pa.array([None if item is None else str(item) for item in items])


def ids_from_labels(labels: Sequence[Any], numbers: Iterable[Any]) -> tuple[list[str], bool]:
    """Return the labels if they tell all the nodes apart, or else the numbers; and say which."""
    texts = ["" if label is None else str(label).strip() for label in labels]
    are_ids = all(texts) and len(set(texts)) == len(texts)
    return texts if are_ids else list(map(str, numbers)), are_ids
