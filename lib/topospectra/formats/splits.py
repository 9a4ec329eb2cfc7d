"""Cutting input files into splits, each of which one task reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from topospectra.errors import DataError
from topospectra.formats import parquet, text
from topospectra.formats.layout import Layout
from topospectra.formats.recognition import recognise
from topospectra.formats.rejects import Rejects
from topospectra.formats.settings import Settings
from topospectra.formats.sniff import sniff
from topospectra.formats.source import Source

# For guessing how many lines a text file holds.
LINE_BYTES = 14


@dataclass(frozen=True)
class Split:
    source: Source
    layout: Layout
    start: int  # a byte offset, or a row group
    end: int | None

    def read(self, rejects: Rejects) -> Iterator[dict[str, Any]]:
        """Yield runs of links as columns by role. Ids are int64 arrays or Arrow text."""
        read = parquet.read_links if self.layout.format == "parquet" else text.read_links
        return read(self.source, self.layout, self.start, self.end, rejects)


@dataclass(frozen=True)
class Planner:
    """Plans each file's splits, by the reading options."""

    settings: Settings
    split_rows: int

    def layout(self, source: Source, first: Layout | None = None) -> Layout | None:
        """Return None for a file without links. `first` is the layout of the first part."""
        name = (self.settings.input_format or recognise(source)) if source.size else None
        if not source.size or (name == "graphalytics" and source.suffix in (".v", ".properties")):
            return None
        if name == "parquet":
            layout = parquet.read_layout(source, self.settings)
        elif name in (None, "edges", "caida", "contacts", "graphalytics"):
            first_text = first if first and first.format != "parquet" else None
            layout = sniff(source.label, text.read_head(source), name, self.settings, first_text)
        else:
            raise DataError(f"{source.label}: is in the format {name}, unlike the first part")
        if first and layout and layout.columns.keys() != first.columns.keys():
            raise DataError(
                f"{source.label}: has the columns {', '.join(layout.columns)}, "
                f"but the first part has {', '.join(first.columns)}"
            )
        return layout

    def splits(self, first: Layout, source: Source, *, is_first: bool) -> list[Split]:
        layout = first if is_first else self.layout(source, first)
        if first.format == "graphalytics" and source.suffix == ".v":
            layout = Layout(first.format, {"node": 0}, least_fields=1, most_fields=1)
        if not layout:
            return []
        if layout.format == "parquet":
            points = parquet.cut_points(source, self.split_rows)
        else:
            points = text.cut_points(source, self.split_rows * LINE_BYTES)
        return [
            Split(source, layout.without(self.settings.ignored_roles), start or 0, end)
            for start, end in pairwise([*points, None])
        ]


def with_properties(layout: Layout, sources: Sequence[Source]) -> Layout:
    """LDBC Graphalytics says in a file of its own whether a graph is directed."""
    if layout.format != "graphalytics":
        return layout
    if len({source.stem for source in sources if source.suffix == ".e"}) > 1:
        raise DataError(f"{sources[0].label}: lies among several graphs; name one .e file")
    texts = [source.read_text() for source in sources if source.suffix == ".properties"]
    return replace(
        layout, directed=bool(re.search(r"(?m)^[^#]\S*directed\s*=\s*true", "".join(texts)))
    )
