"""The interface that every algorithm is written against."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from topospectra.engine.depot import Depot, Ref
from topospectra.engine.work import WorkFolder
from topospectra.errors import LimitError
from topospectra.files import Location
from topospectra.kernels.jit import Integers
from topospectra.options import Algorithm

# Under the first, a task costs more to start than to run. The second bounds a task's memory.
SMALLEST_BLOCK = 100_000
LARGEST_BLOCK = 4_000_000
# What a task needs for each row, to parse, merge or shuffle a block.
ROW_BYTES = 100
PROPAGATION_ROUNDS = 20


class Site(NamedTuple):
    """Where the products with one matrix run."""

    name: str
    engine: Engine
    whole: bool  # whether each task may read every block


class Engine(ABC):
    """Runs tasks. They pass large arrays to one another through `depot`, never through here."""

    depot: Depot
    slots: int  # tasks that run at once
    memory: int  # bytes that this process may work in
    task_memory: int  # bytes that one task may work in
    partitions: int | None
    work: WorkFolder | None  # where checkpoints are kept
    checkpoint_seconds: float

    @property
    @abstractmethod
    def driver(self) -> Engine:
        """The threads of this process, for work on what only it holds."""

    @abstractmethod
    def map[Item, Outcome](
        self,
        task: Callable[[Item], Outcome],
        items: Sequence[Item],
        *,
        track: bool = False,
        pin: bool = False,
    ) -> Iterator[Outcome]:
        """Yield `task(item)` for each item, in order. With `track`, report progress.

        A task must be picklable, harmless to run twice, and leave its inputs unchanged. Arrays
        in an outcome may be read-only. With `pin`, each position runs where it did last time.
        """

    @abstractmethod
    def site(self, size: int) -> Site:
        """Choose where to multiply by a matrix of `size` bytes."""

    def run_library(self, algorithm: Algorithm, node_count: int, blocks: Sequence[Ref]) -> Integers:
        """Give each node a number, for links that `site` keeps away from this process."""
        raise NotImplementedError

    @abstractmethod
    def scratch(self) -> AbstractContextManager[Location]:
        """Lend a folder that every task can read."""

    @abstractmethod
    def describe(self) -> dict[str, Any]: ...

    @abstractmethod
    def close(self) -> None:
        """Release everything, the depot's contents too."""

    def require_usable(self) -> None:  # noqa: B027
        """Raise a `UsageError` if this process cannot reach the depot or run tasks."""

    def require_memory(
        self, what: str, size: int, *, in_task: bool = False, or_else: str = ""
    ) -> None:
        """Refuse, before the work starts, what this process or a task could not hold."""
        allowed = self.task_memory if in_task else self.memory
        if size <= allowed:
            return
        setting = "--memory"
        if self.driver is not self:
            setting += f" and spark.{'executor' if in_task else 'driver'}.memoryOverhead"
        where = "each task" if in_task else "this process"
        raise LimitError(
            f"{what} would need {size / 2**20:,.1f} MB in {where}, and {allowed / 2**20:,.1f} MB "
            f"are allowed: raise {setting}{or_else}"
        )

    @property
    def block_rows(self) -> int:
        """The most rows that one task should hold."""
        return max(SMALLEST_BLOCK, min(LARGEST_BLOCK, self.task_memory // ROW_BYTES))

    def block_count(self, rows: int) -> int:
        """Choose how many blocks to split `rows` into: whole rounds of the slots."""
        if self.partitions:
            return self.partitions
        rounds = math.ceil(rows / self.block_rows / self.slots)
        return max(1, min(rounds * self.slots, rows // SMALLEST_BLOCK))

    def share_out[Item](self, items: Sequence[Item]) -> list[Sequence[Item]]:
        """Split `items` into one run for each slot, for tasks that return a sum over theirs."""
        size = max(1, math.ceil(len(items) / self.slots))
        return [items[start : start + size] for start in range(0, len(items), size)]
