"""The engine for clusters: each task is a Spark task that runs the same kernels."""

import gc
import os
import shutil
import sys
import threading
import weakref
import zipimport
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, NoReturn

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import RDD, Accumulator, SparkFiles

from topospectra import progress
from topospectra.engine.base import Engine, Site
from topospectra.engine.depot import Depot, FolderDepot, Ref
from topospectra.engine.spark import session
from topospectra.engine.spark.parcel import Parcel, discard
from topospectra.engine.work import WorkFolder
from topospectra.errors import TopospectraError, UsageError, require
from topospectra.files import Location, unique_name
from topospectra.kernels.jit import Integers
from topospectra.options import Algorithm, PathLike, Placement
from topospectra.version import __version__
lazy from topospectra.engine.spark.graphframes import run_graphframes

# One thread multiplies by a matrix this small in less time than Spark takes to run a job.
DRIVER_BYTES = 128 * 2**20
DEFAULT_TASK_MEMORY = 3 * 2**29


class SparkEngine(Engine):
    def __init__(
        self,
        driver: Engine,
        master: str | None,
        work_dir: PathLike | None,
        memory: int | None,
        placement: Placement,
    ) -> None:
        self._driver, self._placement = driver, placement
        self.session = session.spark_session(master)
        self._context = self.session.sparkContext
        self.work = work = WorkFolder(work_dir)
        self._clean_up = weakref.finalize(self, work.close)
        self._copies = partial(_local_folder, unique_name())
        self._post = FolderDepot(work.data)
        self._pins: dict[int, RDD[int]] = {}
        self.data, self.depot = work.data, FolderDepot(work.data, self._copies)
        self.partitions, self.checkpoint_seconds = driver.partitions, driver.checkpoint_seconds
        self.memory = memory or self._overhead("driver") or driver.memory
        cores = int(self._context.getConf().get("spark.executor.cores") or 1)
        self.task_memory = memory or self._overhead("executor") // cores or DEFAULT_TASK_MEMORY
        (work.data / "marker").write_json({})
        self.executors = session.survey_executors(self._context, work.data / "marker")
        # Only now, after a first job, have executors registered.
        self.slots = self._context.defaultParallelism

    @property
    def driver(self) -> Engine:
        return self._driver

    def require_usable(self) -> None:
        session.require_own_session()
        require(self._clean_up.alive, "the graph is closed: read it again")

    def __reduce__(self) -> NoReturn:
        raise UsageError(
            "a graph on Spark cannot be pickled: pickle ts.read(graph, engine='local'), "
            "or ingest the graph and pass the snapshot's name"
        )

    def _overhead(self, process: str) -> int:
        """Python lives outside the JVM's heap, in what Spark calls the overhead."""
        settings = self._context._jsc.sc().conf()
        return int(settings.getSizeAsMb(f"spark.{process}.memoryOverhead", "0")) * 2**20

    def check(self) -> None:
        """Refuse executors that could not run our tasks."""
        for found in self.executors:
            if "error" in found:
                fault = f"lack something ({found['error']}): ship it with scripts/pack"
            elif found["topospectra"] != __version__:
                fault = f"have topospectra {found['topospectra']}, and the driver {__version__}"
            elif not found["sees_work_folder"]:
                fault = f"cannot see {self.data.parent.parent}: give --work-dir a shared folder"
            else:
                continue
            self._clean_up()
            raise UsageError(f"the executors {fault}")

    def map[Item, Outcome](
        self,
        task: Callable[[Item], Outcome],
        items: Sequence[Item],
        *,
        track: bool = False,
        pin: bool = False,
    ) -> Iterator[Outcome]:
        self.require_usable()
        if not items:
            return
        sent = [Parcel.of(value, self._post) for value in (task, *items)]
        try:
            with self._counter(len(items)) if track else nullcontext() as finished:
                inputs = self._distribute(sent[1:], pin and not self.data.is_local)
                outcomes = inputs.map(partial(_run, self._post, sent[0], finished)).collect()
        except Py4JJavaError as error:
            raise OSError(str(session.failure("a Spark job failed", error))) from None
        finally:
            discard(sent, self._post)
        try:
            for outcome in outcomes:
                if isinstance(outcome, TopospectraError):
                    raise outcome
                yield outcome.open()
        finally:
            discard([outcome for outcome in outcomes if isinstance(outcome, Parcel)], self._post)

    def _distribute(self, items: list[Parcel], pin: bool) -> RDD[Parcel]:
        count = len(items)
        if not pin:
            return self._context.parallelize(items, count)
        # Spark sends a task to where its partition is cached, and so to its local copies.
        if count not in self._pins:
            self._pins[count] = self._context.parallelize(range(count), count).cache()
        return self._pins[count].map(items.__getitem__)

    @contextmanager
    def _counter(self, total: int) -> Iterator[Accumulator[int]]:
        """Report finished tasks from a second thread, while this one waits for the job."""
        finished, stop = self._context.accumulator(0), threading.Event()

        def report() -> None:
            while not stop.wait(0.5):
                progress.advance(finished.value / total)

        reporter = threading.Thread(target=progress.carried(report), daemon=True)
        reporter.start()
        try:
            yield finished
        finally:
            stop.set()
            reporter.join()

    def site(self, size: int) -> Site:
        placement = self._placement
        if placement == "auto":
            placement = "driver" if size <= min(DRIVER_BYTES, self.memory // 8) else "partitioned"
        engine = self._driver if placement == "driver" else self
        return Site(placement, engine, whole=placement != "partitioned")

    def run_library(self, algorithm: Algorithm, node_count: int, blocks: Sequence[Ref]) -> Integers:
        return run_graphframes(self, algorithm, node_count, blocks)

    @contextmanager
    def scratch(self) -> Iterator[Location]:
        folder = self.data / unique_name()
        try:
            yield folder
        finally:
            folder.remove()

    def describe(self) -> dict[str, Any]:
        version, master = self._context.version, self._context.master
        return {"name": "spark", "version": version, "master": master, "slots": self.slots}

    def close(self) -> None:
        self._driver.close()
        if not self.work or not self.work.is_owner:
            return  # a forked child must leave the parent's cluster state alone
        # Copies that this misses go with the application's own folders.
        if self._clean_up.alive and not self.data.is_local and self._context._jsc:
            with suppress(OSError, Py4JError):
                list(self.map(_remove_copies, [self._copies] * self.slots))
                for pinned in self._pins.values():
                    pinned.unpersist()
            _remove_copies(self._copies)
        self._clean_up()


def _local_folder(name: str) -> str:
    """Spark keeps this root under SPARK_LOCAL_DIRS, one for each executor."""
    return os.path.join(SparkFiles.getRootDirectory(), f"topospectra-{name}")


def _remove_copies(folder: Callable[[], str]) -> None:
    shutil.rmtree(folder(), ignore_errors=True)


def _run(post: Depot, task: Parcel, finished: Accumulator[int] | None, item: Parcel) -> Any:
    try:
        return Parcel.of(task.open()(item.open()), post)
    except TopospectraError as error:
        # Spark would retry, then bury the message in a Java trace.
        return error
    finally:
        if finished is not None:
            finished.add(1)
        _shorten_next_start()


def _shorten_next_start() -> None:
    """Spare a reused worker two chores that take longer than most of our tasks.

    Before each task PySpark has every zip importer read its archive's index again; forgotten
    importers come back on demand. After each task it collects garbage, which would walk all of
    Numba's objects.
    """
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]
    if len(gc.get_objects()) > 20_000:
        gc.collect()
        gc.freeze()
