"""Between blocks and Spark DataFrames, by way of Parquet in the work folder."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from topospectra.engine.base import Engine
from topospectra.engine.spark.session import CONNECT_REFUSAL, hadoop_url
from topospectra.errors import require
from topospectra.files import Location


def to_frame[Item](
    engine: Engine,
    session: SparkSession,
    folder: Location,
    make: Callable[[Item], pa.Table],
    items: Sequence[Item],
) -> DataFrame:
    """Return the tables that tasks make of `items` as one frame, which lasts as `folder` does."""
    list(engine.map(partial(_write_part, folder, make), list(enumerate(items))))
    return session.read.parquet(hadoop_url(folder))


def _write_part[Item](
    folder: Location, make: Callable[[Item], pa.Table], part: tuple[int, Item]
) -> None:
    number, item = part
    with (folder / f"part-{number:05}.parquet").replacement() as draft, draft.open("wb") as file:
        pq.write_table(make(item), file, use_dictionary=False)


def save_frame(source: Any, folder: Location) -> int:
    """Write a DataFrame's rows, or a GraphFrame's edges, as Parquet.

    Each vertex of a GraphFrame is added as a self-loop, so that isolated ones are not lost. Return
    how many were added.
    """
    edges, added = (source if hasattr(source, "schema") else source.edges), 0
    require(".connect." not in type(edges).__module__, CONNECT_REFUSAL)
    if edges is not source:
        loops = source.vertices.select(sql.col("id").alias("src"), sql.col("id").alias("dst"))
        edges = edges.unionByName(loops.crossJoin(edges.drop("src", "dst").limit(1)))
        added = loops.count()
    edges.write.parquet(hadoop_url(folder))
    return added
