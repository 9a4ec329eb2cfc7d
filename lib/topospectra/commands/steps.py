"""What became of each step of a command that carries on past failures."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from topospectra.errors import HeldBackError, NotPublishedError, TopospectraError
from topospectra.files import without_secrets
from topospectra.results.result import Result
from topospectra.store.period import month_number

# A fault that needs a person outranks one that only needs waiting.
_FAILURES = ("failed", "held back", "not published")


class Step(NamedTuple):
    dataset: str
    date: str
    task: str
    status: str  # done, present, missing, not published, held back or failed
    error: Exception | None = None

    @classmethod
    def failure(cls, dataset: str, date: str, task: str, error: Exception) -> Step:
        statuses: dict[type, str] = {HeldBackError: "held back", NotPublishedError: "not published"}
        return cls(dataset, date, task, statuses.get(type(error), "failed"), error)

    def as_row(self) -> dict[str, Any]:
        row = self._asdict()
        return row | {"detail": without_secrets(str(row.pop("error") or "")) or None}


def steps_result(run: dict[str, Any], steps: Sequence[Step]) -> Result:
    """Raise the worst error among the steps, if there is one, with the result attached."""
    result = Result({"steps": _table(steps)}, run, _describe(steps) or ["There is nothing to do."])
    for step in sorted((s for s in steps if s.error), key=lambda s: _FAILURES.index(s.status)):
        error = (
            step.error if isinstance(step.error, TopospectraError) else TopospectraError(step.error)
        )
        raise error.with_result(result)
    return result


def _table(steps: Sequence[Step]) -> pa.Table:
    names = ("dataset", "date", "task", "status", "detail")
    return pa.Table.from_pylist(
        [step.as_row() for step in steps], pa.schema(dict.fromkeys(names, pa.string()))
    )


def _describe(steps: Sequence[Step]) -> list[str]:
    lines = []
    for dataset, task in dict.fromkeys((step.dataset, step.task) for step in steps):
        own = [step for step in steps if (step.dataset, step.task) == (dataset, task)]
        counts = Counter(step.status for step in own)
        line = f"{dataset}, {task}: " + ", ".join(
            f"{count} {status}" for status, count in counts.items()
        )
        if missing := [step.date for step in own if step.status == "missing"]:
            line += f" ({_as_ranges(missing)})"
        lines.append(line)
        lines += [f"  {step.date} {step.as_row()['detail']}" for step in own if step.error]
    return lines


def _as_ranges(dates: Sequence[str]) -> str:
    if len(dates) == 1:
        return dates[0]
    runs = [
        [d[:7] for _, d in run]
        for _, run in groupby(enumerate(dates), lambda p: month_number(p[1]) - p[0])
    ]
    return ", ".join(run[0] + f" to {run[-1]}" * (len(run) > 1) for run in runs)
