"""Engines split work and move arrays. They know no algorithm."""

import os
import re
from functools import partial
from typing import Any

from topospectra.engine.base import Engine
from topospectra.engine.depot import Arrays, Ref
from topospectra.engine.local import LocalEngine
from topospectra.errors import UsageError, require
from topospectra.options import PathLike, Placement

__all__ = ["Arrays", "Engine", "Ref", "check_running", "open_engine", "wants_spark"]


def open_engine(
    *,
    engine: str = "auto",
    master: str | None = None,
    work_dir: PathLike | None = None,
    checkpoint_seconds: float = 60,
    threads: int | None = None,
    memory: str | int | None = None,
    partitions: int | None = None,
    placement: Placement = "auto",
) -> Engine:
    """Start the engine that the running options ask for."""
    check_running(engine=engine, master=master, threads=threads, partitions=partitions)
    budget = None if memory is None else _parse_size(memory)
    local = partial(LocalEngine, threads, budget, partitions, checkpoint_seconds)
    if not wants_spark(engine, master):
        return local(work_dir)
    try:
        from topospectra.engine.spark.engine import SparkEngine
    except ModuleNotFoundError as error:
        raise UsageError(
            f"the Spark engine needs {error.name}: install topospectra with its 'spark' extra"
        ) from None
    spark = SparkEngine(local(), master, work_dir, budget, placement)
    spark.check()
    return spark


def check_running(**options: Any) -> None:
    for name in ("threads", "partitions"):
        value = options.get(name)
        require(value is None or value >= 1, f"--{name} must be at least 1, got {value}")
    is_local = options.get("engine") == "local"
    require(not (options.get("master") and is_local), "--master needs --engine spark or auto")
    _parse_size(options.get("memory", 0))


def wants_spark(engine: str, master: str | None) -> bool:
    under_spark_submit = "PYSPARK_GATEWAY_PORT" in os.environ
    return engine == "spark" or (engine == "auto" and (bool(master) or under_spark_submit))


def _parse_size(size: str | int) -> int:
    if isinstance(size, int):
        return size
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt])(?:i?b)?", size.strip().lower())
    if not match:
        raise UsageError(f"--memory must be a size such as 512M or 4G, not {size!r}")
    return int(float(match[1]) * 1024 ** ("kmgt".index(match[2]) + 1))
