"""Bad lines: an error by default, and with an allowance rows of a table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.errors import DataError
from topospectra.formats.values import BadRowError
from topospectra.kernels.jit import Integers


class Reject(NamedTuple):
    file: str
    line: int
    reason: str


class Rejects:
    def __init__(self, allowed: int = 0) -> None:
        self._allowed = allowed
        self.rows: list[Reject] = []

    def add(self, file: str, line: int, reason: str, unit: str = "line") -> None:
        if len(self.rows) == self._allowed:
            over = f" (more bad lines than --max-rejects {self._allowed:,})" * bool(self._allowed)
            raise DataError(f"{file}, {unit} {line}: {reason}{over}") from None
        self.rows.append(Reject(file, int(line), reason))

    def extend(self, rows: Iterable[Reject]) -> None:
        for row in rows:
            self.add(*row)

    def sift[T](
        self,
        file: str,
        count: int,
        convert: Callable[[Integers | None], T],
        line_of: Callable[[int], int],
        unit: str = "line",
    ) -> T | None:
        """Convert `count` rows, less the bad ones. `convert` gets those to use, or None for all."""
        kept: Integers | None = None
        while count if kept is None else len(kept):
            try:
                return convert(kept)
            except BadRowError as error:
                kept = np.arange(count) if kept is None else kept
                for row in error.rows:
                    self.add(file, line_of(int(kept[row])), error.cause_of(row), unit)
                kept = np.delete(kept, error.rows)
        return None

    def as_table(self) -> pa.Table | None:
        rows = [row._asdict() for row in sorted(self.rows)]
        return pa.Table.from_pylist(rows) if rows else None
