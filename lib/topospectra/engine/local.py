"""The engine for one machine: threads, which the kernels run on without the GIL."""

import os
import sys
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import psutil
lazy import threadpoolctl

from topospectra import progress
from topospectra.engine.base import Engine, Site
from topospectra.engine.depot import MemoryDepot
from topospectra.engine.work import WorkFolder
from topospectra.files import Location
from topospectra.options import PathLike


class LocalEngine(Engine):
    def __init__(
        self,
        threads: int | None,
        memory: int | None,
        partitions: int | None,
        checkpoint_seconds: float,
        work_dir: PathLike | None = None,
    ) -> None:
        self.depot = MemoryDepot()
        self.slots = threads or _usable_cores()
        self.memory = memory or psutil.virtual_memory().total * 3 // 4
        self.task_memory = self.memory // self.slots
        self.partitions, self.checkpoint_seconds = partitions, checkpoint_seconds
        self.work = WorkFolder(work_dir) if work_dir else None
        self._clean_up = weakref.finalize(self, self.work.close) if self.work else None
        self._pool = self._create_pool()
        self._is_closed = False
        _engines.add(self)

    def _create_pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.slots, thread_name_prefix="topospectra")

    def reset_after_fork(self) -> None:
        """A child has none of the pool's threads, and the checkpoints belong to its parent."""
        self._pool = self._create_pool()
        self.work = None

    def __reduce__(self) -> tuple[type[LocalEngine], tuple[Any, ...]]:
        """Pickle the settings. The work directory stays with this process."""
        return LocalEngine, (self.slots, self.memory, self.partitions, self.checkpoint_seconds)

    @property
    def driver(self) -> Engine:
        return self

    def map[Item, Outcome](
        self,
        task: Callable[[Item], Outcome],
        items: Sequence[Item],
        *,
        track: bool = False,
        pin: bool = False,
    ) -> Iterator[Outcome]:
        alone = len(items) == 1 or self.slots == 1 or self._is_closed
        for done, outcome in enumerate(map(task, items) if alone else self._spread(task, items), 1):
            if track:
                progress.advance(done / len(items))
            yield outcome

    def _spread[Item, Outcome](
        self, task: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> Iterator[Outcome]:
        """Run only a little ahead of the reader, so that outcomes do not pile up in memory."""
        running: deque[Future[Outcome]] = deque()
        stop = threading.Event()
        # In a single round this thread takes a task: waking another costs as much as a short one.
        own = items[: len(items) <= self.slots]
        try:
            for item in items[len(own) :]:
                running.append(self._pool.submit(progress.stoppable, stop, task, item))
                if len(running) > 2 * self.slots:
                    yield running.popleft().result()
            yield from map(task, own)
            while running:
                yield running.popleft().result()
        finally:
            stop.set()
            # The caller may clean up after a failure, so no task may still be writing.
            wait([future for future in running if not future.cancel()])

    def site(self, size: int) -> Site:
        return Site("driver", self, whole=True)

    @contextmanager
    def scratch(self) -> Iterator[Location]:
        with tempfile.TemporaryDirectory(prefix="topospectra-") as folder:
            yield Location.of(folder)

    def describe(self) -> dict[str, Any]:
        return {"name": "local", "threads": self.slots}

    def close(self) -> None:
        self._is_closed = True
        self.work = None
        self._pool.shutdown(cancel_futures=True)
        if self._clean_up:
            self._clean_up()


_engines = weakref.WeakSet[LocalEngine]()


def _reset_thread_pools() -> None:
    for engine in _engines:
        engine.reset_after_fork()
    if "sklearn.cluster" in sys.modules:
        # After k-means has run, GNU OpenMP would wait for threads that the child lacks.
        threadpoolctl.threadpool_limits(1, user_api="openmp")


os.register_at_fork(after_in_child=_reset_thread_pools)


def _usable_cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        return len(process.cpu_affinity())
    return psutil.cpu_count() or 1
