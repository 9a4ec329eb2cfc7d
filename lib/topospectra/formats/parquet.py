"""Reading links from Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import add
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from topospectra.errors import DataError
from topospectra.formats import layout as known
from topospectra.formats import values
from topospectra.formats.layout import Layout
from topospectra.formats.rejects import Rejects
from topospectra.formats.settings import Settings
from topospectra.formats.source import Source

BATCH_ROWS = 2**20


@contextmanager
def _opened(source: Source) -> Iterator[pq.ParquetFile]:
    with source.open() as file:
        try:
            yield pq.ParquetFile(file)
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{source.label}: damaged or truncated Parquet ({error})") from None


def read_layout(source: Source, settings: Settings) -> Layout | None:
    with _opened(source) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
    return layout_of(schema, source, settings) if rows else None


def layout_of(schema: pa.Schema, source: Source, settings: Settings) -> Layout:
    given = settings.given_columns
    names = ["" if name.startswith("__index_level") else name for name in schema.names]
    if "src_index" in names and not given:
        raise DataError(f"{source.label}: this is part of a snapshot; name it STORE/DATASET@DATE")
    if given:
        columns = known.columns_as_given(given, names)
    else:
        columns = known.columns_by_name(names, [*map(values.is_number_type, schema.types)])
    is_clear = given or known.names_both_ends(names) or len(columns) == len(set(names) - {""})
    if not is_clear or "dst" not in columns or max(columns.values()) >= len(names):
        raise DataError(
            f"{source.label}: name the two ends of a link with --columns; "
            f"the columns are {', '.join(schema.names)}"
        )
    columns = known.with_chosen_columns(columns, names, settings)
    directed = (schema.metadata or {}).get(b"directed") == b"true"
    # Only in our own frames, known by their multiplicity, is the code 1 sure to mean a customer.
    codes = known.OWN_CODES if "multiplicity" in names else known.CAIDA_CODES
    return Layout(
        "parquet", columns, tuple(schema.names), directed, codes, always_directed=directed
    )


def cut_points(source: Source, rows: int) -> list[int]:
    """Return row groups that start runs of about `rows` rows."""
    points, run = [0], 0
    with _opened(source) as file:
        for group in range(file.num_row_groups):
            if run >= rows:
                points.append(group)
                run = 0
            run += file.metadata.row_group(group).num_rows
    return points


def read_links(
    source: Source, layout: Layout, start: int, end: int | None, rejects: Rejects
) -> Iterator[dict[str, Any]]:
    """Yield the links in a range of row groups, as columns by role."""
    names = list({layout.names[position] for position in layout.columns.values()})
    with _opened(source) as file:
        groups = range(start, file.num_row_groups if end is None else end)
        first = 1 + sum(file.metadata.row_group(group).num_rows for group in range(start))
        for batch in file.iter_batches(BATCH_ROWS, groups, names, use_threads=False):
            convert = partial(values.from_arrow, pa.table(batch), layout)
            if run := rejects.sift(source.label, len(batch), convert, partial(add, first), "row"):
                yield run
            first += len(batch)
