"""Reading a pipeline's TOML file, and checking all of it before any work."""

import inspect
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

from topospectra.commands import analyses, history, routing, storage, studies
from topospectra.commands.settings import NO_GRAPH
from topospectra.engine import check_running
from topospectra.errors import UsageError, require
from topospectra.files import Location, is_url
from topospectra.formats.settings import Settings
from topospectra.options import (
    Measurements,
    Output,
    PathLike,
    Reading,
    Running,
    as_list,
    convert_value,
    pick,
    suggestion,
)
from topospectra.store.naming import DATASET, checked_dataset

Table = dict[str, Any]

VITALS, TRENDS = "vitals", "trends"
_ANALYSES: list[Callable[..., Any]] = [
    *(analyses.analyze, analyses.degrees, analyses.pagerank, analyses.spectrum),
    *(analyses.hierarchy, studies.measure, studies.simulate, studies.cluster),
    *(routing.stress, routing.whatif, routing.reach, routing.traffic, routing.linkrank),
]
# Options that name files, or may, which lie relative to the pipeline's own.
_PERHAPS_FILES = ("demand", "sources", "targets", "candidates", "partition", "labels")
FILE_OPTIONS = ("keep", "node_data", "overrides", *_PERHAPS_FILES)
_PATH_OPTIONS = (*FILE_OPTIONS, "store", "results", "source", "work_dir")
# What the pipeline itself gives to each command.
_SUBJECTS = ("graph", "graphs", "dataset")
_SECTIONS = {
    "store": PathLike,
    "results": PathLike,
    "running": Table,
    "datasets": dict[str, Table],
    "analyses": dict[str, Table],
    "trend": Table,
}


@dataclass(frozen=True)
class Job:
    name: str
    function: Callable[..., Any]
    options: Table
    datasets: list[str]


@dataclass(frozen=True)
class Pipeline:
    store: Location
    results: Location
    running: Table
    datasets: dict[str, Table]  # the options of `sync`
    jobs: list[Job]
    trend: Table | None


def read_sections(file: Location) -> Table:
    """Read only enough to know where the status goes."""
    try:
        with file.open() as stream:
            sections = tomllib.loads(stream.read().decode("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{file}: {error}") from None
    return _resolved(sections, file.parent)


def checked_pipeline(sections: Table, file: Location, running: Mapping[str, Any]) -> Pipeline:
    """`running` holds the command line's options, which win over the file's."""
    place = "the top level"
    try:
        _convert_settings(sections, _SECTIONS)
        for name in ("store", "results", "datasets"):
            require(sections.get(name), f"{name} is missing")
        place = "[running]"
        own = _convert_settings(sections.get("running", {}), get_type_hints(Running))
        running = _resolved(own, file.parent) | dict(running)
        check_running(**running)
        datasets, jobs, trend = {}, [], None
        for name, table in sections["datasets"].items():
            place = f"[datasets.{name}]"
            datasets[checked_dataset(name)] = options = _options(
                storage.sync, table, file, {"store", "date"}
            )
            storage.planned_sync(name, sections["store"], **options)
        for name, table in sections.get("analyses", {}).items():
            place = f"[analyses.{name}]"
            jobs.append(_job(name, dict(table), list(datasets), file))
        if "trend" in sections:
            place = "[trend]"
            trend = _options(history.trend, sections["trend"], file, {"from_", "to"})
            options = {name: value for name, value in trend.items() if name != "nodes"}
            jobs.append(Job(VITALS, history.vitals, options, list(datasets)))
            history.vitals(NO_GRAPH, **options)
    except UsageError as error:
        raise UsageError(f"{file}, {place}: {error}") from None
    store, results = (Location.of(sections[name]) for name in ("store", "results"))
    return Pipeline(store, results, running, datasets, jobs, trend)


def _job(name: str, table: Table, datasets: list[str], file: Location) -> Job:
    known = {function.__name__: function for function in _ANALYSES}
    command, chosen = str(table.pop("command", name)), as_list(table.pop("datasets", datasets))
    hint = suggestion(command, list(known)) or f"; set command to one of {', '.join(known)}"
    require(command in known, f"{command!r} is no analysis{hint}")
    require(re.fullmatch(DATASET, name) and name not in (VITALS, TRENDS), "choose another name")
    for dataset in chosen:
        require(dataset in datasets, f"there is no [datasets.{dataset}]")
    options = _options(known[command], table, file, set())
    known[command](graph=NO_GRAPH, **options)
    return Job(name, known[command], options, chosen)


def _options(function: Callable[..., Any], table: Table, file: Location, barred: set[str]) -> Table:
    """Take a function's options as the command line spells them, or as Python does."""
    *own, shared = inspect.signature(function).parameters.values()
    own = [parameter for parameter in own if parameter.name not in _SUBJECTS]
    hints = {parameter.name: parameter.annotation for parameter in own}
    hints |= get_type_hints(get_args(shared.annotation)[0])
    barred = barred | {*Output.__annotations__, *Running.__annotations__}
    if function is not storage.sync:
        barred |= {*Reading.__annotations__, *Measurements.__annotations__} - {"length", "capacity"}
    options = {"from_" if k == "from" else k.replace("-", "_"): v for k, v in table.items()}
    options = _convert_settings(
        options, {name: hint for name, hint in hints.items() if name not in barred}
    )
    for parameter in own:
        is_needed = parameter.default is parameter.empty and parameter.name not in barred
        require(parameter.name in options or not is_needed, f"{parameter.name} is missing")
    options = _resolved(options, file.parent)
    Settings(**pick(options, Reading) | pick(options, Measurements))
    for name in options.keys() & {"keep", "overrides"}:
        location = Location.of(options[name])
        require(location.is_web or location.exists(), f"{name}: there is no {location}")
    return options


def _convert_settings(table: Table, hints: Mapping[str, Any]) -> Table:
    for name in table:
        require(name in hints, f"unknown setting {name!r}{suggestion(name, list(hints))}")
    return {name: convert_value(name, value, hints[name]) for name, value in table.items()}


def _resolved(table: Table, folder: Location) -> Table:
    def resolve(name: str, path: Any) -> Any:
        if isinstance(path, list):
            return [resolve(name, item) for item in path]
        if not isinstance(path, str) or is_url(path) or path.startswith(("/", "~")):
            return path
        return (
            (folder / path).url if name not in _PERHAPS_FILES or (folder / path).exists() else path
        )

    return {
        name: resolve(name, value) if name in _PATH_OPTIONS else value
        for name, value in table.items()
    }
