"""What the terminal shows: progress and errors on stderr, and results on stdout."""

import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text
lazy import pyarrow as pa
lazy from pydantic_core import to_json

from topospectra.progress import Watcher
from topospectra.results.cells import (
    drop_secondary_columns,
    format_cell,
    printable,
    select_preview_columns,
)
from topospectra.results.result import Result, list_findings

# The tables worth a look on a terminal, and how many of their rows.
HEADS = {
    "degrees": 5,
    "fits": 12,
    "pagerank": 5,
    "eigenvalues": 5,
    "stress": 5,
    "circuits": 5,
    "measures": 100,
    "thresholds": 20,
    "models": 100,
    "parameters": 100,
    "ranking": 50,
    "quality": 20,
    "cluster_paths": 10,
    "bridges": 10,
    "clusters": 5,
    "group_summary": 10,
    "stars": 5,
    "levels": 5,
    "hierarchy": 5,
    "traffic": 50,
    "impact": 20,
    "changes": 5,
    "worst": 10,
    "failures": 5,
    "neighbours": 5,
    "dependencies": 5,
    "candidates": 5,
    "route": 50,
    "rejects": 5,
    "accuracy": 3,
    "agreement": 12,
    "relationships": 5,
    "links": 5,
    "moves": 10,
    "trend": 12,
    "snapshots": 10_000,
}
DETAILS = {"analyze": ("fits", "group_summary"), "compare": ("degrees",)}
JSON_ROWS = 100
LOG_SECONDS = 30


def _console(*, stderr: bool = False) -> Console:
    """Node ids are the user's text, so Rich must not read markup in them."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width, console.soft_wrap = 200, True
    return console


class _Bars:
    def __init__(self, display: bars.Progress) -> None:
        self._display = display

    def start(self, name: str) -> None:
        self._display.start()
        self._task = self._display.add_task(printable(name), total=None)

    def advance(self, fraction: float) -> None:
        self._display.update(self._task, total=1, completed=fraction)

    def finish(self, name: str, seconds: float) -> None:
        self.advance(1)


class _Log:
    def __init__(self, console: Console) -> None:
        self._console = console

    def start(self, name: str) -> None:
        self._name, self._last_line = printable(name), time.monotonic()

    def advance(self, fraction: float) -> None:
        if time.monotonic() - self._last_line > LOG_SECONDS:
            self._console.print(f"{self._name}: {fraction:.0%}")
            self._last_line = time.monotonic()

    def finish(self, name: str, seconds: float) -> None:
        self._console.print(f"{printable(name)}: {seconds:.2f} s")


@contextmanager
def stage_watcher() -> Iterator[Watcher]:
    console = _console(stderr=True)
    if not console.is_terminal:
        yield _Log(console)
        return
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        console=console,
    )
    try:
        yield _Bars(display)
    finally:
        if display.tasks:
            display.stop()


def show_result(result: Result) -> None:
    console = _console()
    _show_assumptions(console, result.assumptions)
    for paragraph in list_findings(result):
        console.print(printable(paragraph))
    for name, table in result.tables.items():
        if name not in HEADS or name in DETAILS.get(result.run["command"], ()):
            continue
        head = select_preview_columns(result.head(name, HEADS[name]), result.run)
        shown = _create_preview(head)
        unlimited_width = console.options.update_width(sys.maxsize)
        if console.measure(shown, options=unlimited_width).maximum > console.width:
            shown = _create_preview(drop_secondary_columns(head))
        console.print(f"\n{name} ({len(head)} of {len(table):,} rows)", style="bold")
        console.print(shown)
    if files := result.run.get("files"):
        folder = result.run["parameters"]["out"]
        console.print("\n" + printable(f"Saved in {folder}: {', '.join(files)}, run.json"))
    elif HEADS.keys() & result.keys() - {"snapshots", "rejects", "models", "parameters"}:
        console.print("\nNothing was saved: add --out FOLDER to keep the whole tables.")


def _show_assumptions(console: Console, assumptions: list[str]) -> None:
    """The heading and the marks keep them distinct where there is no colour."""
    if not assumptions:
        return
    console.print("Assumptions:", style="bold yellow")
    for sentence in assumptions:
        console.print(Text.assemble(("! ", "bold yellow"), (printable(sentence), "bold")))
    console.print()


def _create_preview(head: pa.Table) -> Table:
    preview = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for field in head.schema:
        is_text = "string" in str(field.type)
        preview.add_column(
            printable(field.name), justify="left" if is_text else "right", overflow="fold"
        )
    for row in head.to_pylist():
        preview.add_row(*(printable(format_cell(*cell)) for cell in row.items()))
    return preview


def show_json(result: Result | None, error: str | None, exit_code: int) -> None:
    """Print one object, whatever the outcome."""
    shown: dict[str, object] = {"exit_code": exit_code, "error": error}
    if result is not None:
        tables = {
            name: {"row_count": len(table), "rows": result.head(name, JSON_ROWS).to_pylist()}
            for name, table in result.tables.items()
        }
        shown |= {
            "assumptions": result.assumptions,
            "summary": result.summary,
            "run": result.run,
            "tables": tables,
        }
    print(to_json(shown, ensure_ascii=True, inf_nan_mode="null", fallback=str).decode())


def show_error(cause: str) -> None:
    console = _console(stderr=True)
    console.print(f"error: {printable(cause)}", soft_wrap=True)
    console.show_cursor()
