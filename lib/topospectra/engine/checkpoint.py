"""The progress of one long computation, kept so that a rerun after a kill goes on from there."""

import functools
import hashlib
import time
from collections.abc import Callable
from typing import Self

import numpy as np

from topospectra.engine.base import Engine
from topospectra.engine.depot import Arrays, Depot, FolderDepot
from topospectra.errors import TopospectraError
from topospectra.version import __version__


class Checkpoint:
    """Use it with `with`. An engine that has no work folder keeps nothing.

    `identity` returns everything that the progress depends on. It is called only when needed.
    """

    def __init__(self, engine: Engine, name: str, identity: Callable[[], object]) -> None:
        self._engine, self._name, self._identity = engine, name, identity
        self._due = time.monotonic() + engine.checkpoint_seconds

    @functools.cached_property
    def depot(self) -> Depot:
        """Where tasks put finished pieces of work, each under a name."""
        if not self._engine.work:
            return self._engine.depot
        digest = hashlib.sha256(repr((__version__, self._identity())).encode()).hexdigest()
        return FolderDepot(self._engine.work.checkpoint_folder(f"{self._name}-{digest[:32]}"))

    def load(self) -> Arrays | None:
        """Return the state that an earlier run saved last."""
        work = self._engine.work
        if work and work.has_checkpoints(self._name) and (refs := self.depot.find(1).get("state")):
            return {name: np.array(array) for name, array in refs[0].get().items()}
        return None

    def offer(self, state: Arrays) -> None:
        """Save the state if that is due."""
        if self._engine.work and time.monotonic() >= self._due:
            self.depot.put_all([state], "state")
            self._due = time.monotonic() + self._engine.checkpoint_seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Keep the progress after an interruption or a lost cluster, but not after an answer."""
        depot = vars(self).get("depot")
        if isinstance(depot, FolderDepot) and (not kind or issubclass(kind, TopospectraError)):
            depot.folder.remove()
