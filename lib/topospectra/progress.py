"""Named stages of work: timed for run.json, and shown by whoever is watching."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Protocol


class Watcher(Protocol):
    def start(self, name: str) -> None: ...

    def advance(self, fraction: float) -> None: ...

    def finish(self, name: str, seconds: float) -> None: ...


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
_task: ContextVar[str] = ContextVar("task", default="")


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def unwatched() -> AbstractContextManager[None]:
    """Hide stages that are too many and too small to show."""
    return watched_by(None)


@contextmanager
def task(name: str) -> Iterator[None]:
    """Say which of a command's many graphs the stages within are for."""
    token = _task.set(f"{name}: ")
    try:
        yield
    finally:
        _task.reset(token)


@contextmanager
def stage(name: str, seconds: dict[str, float]) -> Iterator[None]:
    """Announce a stage, and enter its duration in `seconds`."""
    watcher = _watcher.get()
    if watcher:
        watcher.start(_task.get() + name)
    started = time.perf_counter()
    yield
    seconds[name] = round(time.perf_counter() - started, 3)
    if watcher:
        watcher.finish(_task.get() + name, seconds[name])


def advance(fraction: float) -> None:
    """Say how much of the current stage is done, from 0 to 1."""
    if watcher := _watcher.get():
        watcher.advance(min(max(fraction, 0.0), 1.0))


def carried(function: Callable[[], None]) -> Callable[[], None]:
    """Let `function` reach this thread's watcher from another thread."""
    return partial(copy_context().run, function)


def stoppable[Item, Outcome](
    stop: threading.Event, function: Callable[[Item], Outcome], item: Item
) -> Outcome:
    """Run a task that `stop_if_asked` ends once `stop` is set."""
    _stop.set(stop)
    return function(item)


def stop_if_asked() -> None:
    """Long tasks call this now and then, so that Ctrl-C need not wait for them."""
    if (stop := _stop.get()) and stop.is_set():
        raise CancelledError
