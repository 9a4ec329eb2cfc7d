"""Writing a model's graph in a form that every command reads."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import pyarrow as pa

from topospectra.engine import Engine
from topospectra.errors import require
from topospectra.files import Location
from topospectra.models.base import Model
from topospectra.results.export import format_by_name, write_links
from topospectra.results.staging import create_new_output


def write_model(engine: Engine, model: Model, seed: int, out: Location) -> int:
    """Write one file or, if `out` has no extension, a folder of parts. Return the rows."""
    blocks = range(model.block_count)
    with create_new_output(out) as draft:
        if "." in out.name:
            tables = engine.map(partial(model.block, seed), blocks, track=True)
            return _write(draft, tables, model.directed)
        return sum(engine.map(partial(_write_part, model, seed, draft), blocks, track=True))


def _write_part(model: Model, seed: int, folder: Location, block: int) -> int:
    tables = iter([model.block(seed, block)])
    return _write(folder / f"part-{block:05}.txt", tables, model.directed)


def _write(target: Location, tables: Iterator[pa.Table], directed: bool) -> int:
    first = next(tables)
    name = format_by_name(target, "relationship" in first.column_names)
    require(name != "graphml", "generate writes text or Parquet; export makes GraphML of that")
    return write_links(target, chain([first], tables), name, directed=directed)
