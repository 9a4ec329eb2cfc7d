"""Finding or starting the SparkSession, and learning what its executors have."""

import atexit
import os
import sys
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from topospectra.errors import TopospectraError, UsageError, require
from topospectra.files import Location

CONNECT_REFUSAL = "Spark Connect has no RDDs: use spark-submit or a classic --master"

_inherited_contexts: list[SparkContext] = []


def spark_session(master: str | None) -> SparkSession:
    """Use the caller's session as it is, or start one that lasts until Python exits."""
    require_own_session()
    is_connect = "SPARK_REMOTE" in os.environ or "SPARK_CONNECT_MODE_ENABLED" in os.environ
    require(not is_connect and not (master or "").startswith("sc://"), CONNECT_REFUSAL)
    if context := SparkContext._active_spark_context:
        require(
            master in (None, context.master),
            f"this process already uses the master {context.master}, not {master}",
        )
        return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
    # Executors on this machine should use the Python that has topospectra installed.
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.config("spark.ui.showConsoleProgress", "false")
    try:
        session = (builder.master(master) if master else builder).getOrCreate()
    except PySparkException as error:
        raise UsageError(f"Spark did not start (is Java 25 installed?): {error}") from None
    except Py4JJavaError as error:
        raise failure("Spark did not start", error) from None
    session.sparkContext.setLogLevel("WARN")
    atexit.register(_stop_session, session)
    return session


def require_own_session() -> None:
    """A forked child shares its parent's socket to the JVM, so both would read wrong replies."""
    require(
        not _inherited_contexts,
        "Spark cannot be used in a forked process: use threads, or the 'spawn' start method",
    )


def _stop_session(session: SparkSession) -> None:
    if not _inherited_contexts:
        session.stop()


def _record_inherited_context() -> None:
    if SparkContext._active_spark_context:
        _inherited_contexts.append(SparkContext._active_spark_context)


os.register_at_fork(after_in_child=_record_inherited_context)


def survey_executors(context: SparkContext, marker: Location) -> list[dict[str, Any]]:
    """Ask executors for their versions, and whether they see the driver's `marker` file."""
    url = hadoop_url(marker)

    # Defined here so that it travels by value, and runs where topospectra is missing.
    def survey(_: int) -> dict[str, Any]:
        import platform

        found: dict[str, Any] = {"host": platform.node(), "python": platform.python_version()}
        try:
            import numba
            import numpy
            import pyarrow

            import topospectra.files

            modules = (topospectra, numba, numpy, pyarrow)
            found |= {module.__name__: module.__version__ for module in modules}
            found["sees_work_folder"] = topospectra.files.Location.of(url).exists()
        except Exception as error:
            found["error"] = str(error)
        return found

    tasks = min(context.defaultParallelism, 64)
    try:
        return context.parallelize(range(tasks), tasks).map(survey).collect()
    except Py4JJavaError as error:
        raise failure("the executors cannot run Python", error) from None


def hadoop_url(location: Location) -> str:
    """Name a place so that both Spark's JVM and fsspec find it."""
    url = f"file://{location.path}" if location.is_local else location.url
    for ours, hadoops in (("s3://", "s3a://"), ("gcs://", "gs://")):
        url = url.replace(ours, hadoops, 1) if url.startswith(ours) else url
    return url


def failure(what: str, error: Exception) -> TopospectraError:
    """Keep the lines of a Java or Python trace that say what went wrong."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line[0].isspace()]
    causes = [line for line in lines if "Error" in line or "Exception" in line] or lines
    return TopospectraError(f"{what}: {' '.join(dict.fromkeys(causes[:1] + causes[-1:]))[:900]}")
