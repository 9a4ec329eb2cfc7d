"""The checks behind `doctor`."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import closing
from importlib import metadata
from typing import Any, Literal, NamedTuple

from topospectra.engine import open_engine, wants_spark
from topospectra.errors import TopospectraError
lazy from topospectra.engine.spark.engine import SparkEngine
lazy from topospectra.engine.spark.graphframes import graph_frame_class, jar_package

PACKAGES = ("topospectra", "numba", "numpy", "pyarrow")


class Check(NamedTuple):
    name: str
    status: Literal["ok", "absent", "differs", "failed"]
    detail: str


def run_checks(running: Mapping[str, Any]) -> Iterator[Check]:
    """What only Spark needs is a failure only when Spark was asked for."""
    versions = {"python": platform.python_version()} | {p: metadata.version(p) for p in PACKAGES}
    yield Check("driver", "ok", _listed(versions))
    needs_spark = wants_spark(running.get("engine", "auto"), running.get("master"))
    tools = [_java(), _package("pyspark")]
    for tool in tools:
        yield tool._replace(status="failed") if needs_spark and tool.status == "absent" else tool
    if running.get("engine") != "local" and all(tool.status == "ok" for tool in tools):
        try:
            yield from _check_spark({**running, "engine": "spark"}, versions)
        except TopospectraError as error:
            yield Check("spark", "failed", str(error))


def _java() -> Check:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=os.path.join(home, "bin") if home else None)
    if not java:
        return Check("java", "absent", "only the Spark engine needs it: install Java 25")
    answer = subprocess.run([java, "-version"], capture_output=True, text=True)
    line = next((line for line in answer.stderr.splitlines() if "version" in line), answer.stderr)
    return Check("java", "failed" if answer.returncode else "ok", line)


def _package(name: str) -> Check:
    try:
        return Check(name, "ok", __import__(name).__version__)
    except ImportError:
        return Check(name, "absent", "only the Spark engine needs it: install the 'spark' extra")


def _check_spark(running: Mapping[str, Any], versions: Mapping[str, str]) -> Iterator[Check]:
    with closing(open_engine(**running)) as engine:
        assert isinstance(engine, SparkEngine)
        yield Check(
            "spark", "ok", "{version} on {master}, {slots} slots".format(**engine.describe())
        )
        for host, found in {found["host"]: found for found in engine.executors}.items():
            theirs = {name: found[name] for name in versions}
            yield Check(
                f"executor {host}", "ok" if theirs == versions else "differs", _listed(theirs)
            )
        yield Check("work folder", "ok", f"the executors see {engine.data.parent.parent}")
        try:
            graph_frame_class(engine.session)
            yield Check("graphframes", "ok", jar_package())
        except TopospectraError as error:
            yield Check(
                "graphframes", "absent", f"for measure and cluster on large graphs, {error}"
            )


def _listed(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
