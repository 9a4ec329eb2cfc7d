"""Where a command's result goes, and the page that it makes."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from topospectra import progress
from topospectra.files import Location
from topospectra.results.directory import check_writable
from topospectra.results.inputs import require_no_input
from topospectra.results.output import save
from topospectra.results.result import Pages, Result
lazy from topospectra.report.page import render

# For each command that makes a page: its file, and the module in `report` that fills it.
PAGES = {
    "analyze": ("report.html", "analysis"),
    "trend": ("trend.html", "trend"),
    "compare": ("compare.html", "comparison"),
    "whatif": ("whatif.html", "whatif"),
    "cluster": ("cluster.html", "clusters"),
}
# For a page that has `first_parts`: the analysis before which all their tables are there.
_FIRST_PARTS_BEFORE = {"analyze": "stress"}


class Destination:
    """It is checked before the work starts."""

    def __init__(self, command: str, tables: Sequence[str], options: Mapping[str, Any]) -> None:
        self._folder = Location.of(options["out"]) if "out" in options else None
        self._format, self._page = options.get("format", "parquet"), PAGES.get(command)
        self._draws_during = _FIRST_PARTS_BEFORE.get(command)
        self._first_parts: Future[Any] | None = None
        self._targets: list[Location] = []
        if self._folder:
            names = [f"{name}.{self._format}" for name in tables] + list((self._page or ())[:1])
            check_writable(self._folder, names)
            self._targets = [self._folder / name for name in names]

    def before(self, analysis: str, result: Result) -> None:
        """Drawing takes one core, so draw the page's `first_parts` while the rest is found."""
        # The inputs are known only now, and a refusal should precede the analysis.
        require_no_input(self._targets, result.run)
        if self._folder and analysis == self._draws_during:
            drawer = ThreadPoolExecutor(1)
            self._first_parts = drawer.submit(lambda: self._module().first_parts(result))
            drawer.shutdown(wait=False)

    def deliver(self, result: Result, *, in_parts: bool = False, title: str = "") -> Result:
        if self._page:
            result = replace(result, draw=partial(self._draw, title))
        if self._folder:
            save(result, self._folder, self._format, in_parts=in_parts)
        return result

    def _module(self) -> Any:
        assert self._page
        return import_module(f"topospectra.report.{self._page[1]}")

    def _draw(self, title: str, result: Result) -> Pages:
        assert self._page
        with progress.stage("report", result.run["seconds"]):
            ahead = [self._first_parts.result()] if self._first_parts else []
            return render(result, self._page[0], self._module().page(result, *ahead), title)
