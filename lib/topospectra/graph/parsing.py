"""Having tasks parse files into pieces of links, which each have their own ids."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.engine import Engine, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate_column, take_rows
from topospectra.errors import DataError
from topospectra.formats import whole
from topospectra.formats.document import Document, Reader
from topospectra.formats.layout import ENDS, Layout
from topospectra.formats.recognition import NODE_FORMATS, recognise
from topospectra.formats.rejects import Reject, Rejects
from topospectra.formats.settings import Settings
from topospectra.formats.source import Source
from topospectra.formats.splits import LINE_BYTES, Planner, Split, with_properties
from topospectra.graph import numbering
from topospectra.graph.capacity_units import list_units


class Piece(NamedTuple):
    """Parsed rows. `src` and `dst` are positions in the piece's own `ids`."""

    ref: Ref
    links: int
    self_loops: int
    capacity_units: frozenset[int]


class Parsed(NamedTuple):
    layout: Layout
    pieces: list[Piece]
    inputs: list[dict[str, Any]]
    rejects: list[Reject]
    counts: dict[str, int]
    nodes: pa.Table | None = None


def parse(engine: Engine, sources: Sequence[Source], settings: Settings) -> Parsed:
    name = settings.input_format or recognise(sources[0])
    if name in NODE_FORMATS:
        raise DataError(f"{sources[0].label}: describes nodes, not links; give it as --node-data")
    if name not in whole.READERS:
        return _parse_splits(engine, sources, settings)
    settings.for_format(name)
    if len(sources) > 1 and name not in whole.IN_PARTS:
        names = ", ".join(source.label for source in sources[:3])
        raise DataError(f"a {name} file is a graph of its own, so name only one of {names}")
    files = list(
        engine.map(partial(_parse_whole, engine.depot, name, settings), sources, track=True)
    )
    counts = Counter[str]()
    for file in files:
        counts.update(file.counts)
    return files[0]._replace(
        pieces=[piece for file in files for piece in file.pieces],
        inputs=[file.inputs[0] for file in files],
        rejects=[row for file in files for row in file.rejects],
        counts=dict(counts),
    )


def empty(sources: Sequence[Source], cause: str) -> DataError:
    return DataError(f"{name_of(sources)}: the graph is empty: {cause}")


def name_of(sources: Sequence[Source]) -> str:
    others = len(sources) - 1
    return sources[0].label + (f" and {others:,} more" if others else "")


def _parse_whole(depot: Depot, name: str, settings: Settings, source: Source) -> Parsed:
    if whole.READERS.get(settings.input_format or recognise(source) or "") != whole.READERS[name]:
        raise DataError(f"{source.label}: is not in the format {name}, as the first part is")
    rejects = Rejects(settings.max_rejects)
    document = whole.read_whole(name, Reader(source, settings, rejects))
    return as_parsed(depot, document, source.fingerprint(), rejects)


def as_parsed(depot: Depot, document: Document, origin: dict[str, Any], rejects: Rejects) -> Parsed:
    pieces = [_make_piece(depot, [document.links])] if len(document.links["src"]) else []
    return Parsed(document.layout, pieces, [origin], rejects.rows, document.counts, document.nodes)


def _parse_splits(engine: Engine, sources: Sequence[Source], settings: Settings) -> Parsed:
    rows = sum(source.size for source in sources) // LINE_BYTES
    planner = Planner(settings, rows // engine.block_count(rows) + 1)
    for first in sources:
        if layout := planner.layout(first):
            break
    else:
        raise empty(sources, "no line holds a link")
    settings.for_format(layout.format)
    layout = with_properties(layout, sources)
    plans = list(engine.map(partial(_plan, planner, layout, first), sources))
    task = partial(_parse_split, engine.depot, engine.block_rows, settings.max_rejects)
    parsed = list(engine.map(task, [split for splits, _ in plans for split in splits], track=True))
    return Parsed(
        layout.without(settings.ignored_roles),
        pieces=[piece for pieces, _ in parsed for piece in pieces],
        inputs=[fingerprint for _, fingerprint in plans],
        rejects=[row for _, rejected in parsed for row in rejected],
        counts={},
    )


def _plan(
    planner: Planner, layout: Layout, first: Source, source: Source
) -> tuple[list[Split], dict[str, Any]]:
    return planner.splits(layout, source, is_first=source == first), source.fingerprint()


def _parse_split(
    depot: Depot, rows: int, max_rejects: int, split: Split
) -> tuple[list[Piece], list[Reject]]:
    rejects = Rejects(max_rejects)
    pieces = [_make_piece(depot, runs) for runs in _in_batches(split.read(rejects), rows)]
    return pieces, rejects.rows


def _in_batches(runs: Iterator[dict[str, Any]], rows: int) -> Iterator[list[dict[str, Any]]]:
    """Bound a task's memory even when its split is one huge compressed file."""
    batch: list[dict[str, Any]] = []
    for run in runs:
        batch.append(run)
        if sum(len(run["src" if "src" in run else "node"]) for run in batch) >= rows:
            yield batch
            batch = []
    if batch:
        yield batch


def _make_piece(depot: Depot, runs: list[dict[str, Any]]) -> Piece:
    rows = sum(len(run.get("src", ())) for run in runs)
    ids = [run.pop(role) for role in (*ENDS, "node") for run in runs if role in run]
    distinct, positions = numbering.encode(ids)
    links = {"src": positions[:rows], "dst": positions[rows : 2 * rows]}
    links |= {role: concatenate_column([run[role] for run in runs]) for role in runs[0]}
    kept = links["src"] != links["dst"]
    count = int(np.count_nonzero(kept))
    if count < rows:
        links = take_rows(links, kept)
    return Piece(depot.put(links | {"ids": distinct}), count, rows - count, list_units(links))
