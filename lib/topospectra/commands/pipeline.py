"""Running a pipeline: sync each dataset, then do each analysis that a snapshot still lacks."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from topospectra import progress
from topospectra.commands import storage
from topospectra.commands.pipeline_settings import (
    FILE_OPTIONS,
    TRENDS,
    VITALS,
    Job,
    Pipeline,
    checked_pipeline,
    read_sections,
)
from topospectra.commands.running import plain, record
from topospectra.commands.series import deliver_trend
from topospectra.commands.status import StatusFile
from topospectra.commands.steps import Step, steps_result
from topospectra.errors import TopospectraError
from topospectra.files import Location
from topospectra.formats.source import Source
from topospectra.options import Date, PathLike, as_list
from topospectra.results.ledger import RUN_FILE
from topospectra.results.partitions import Partition
from topospectra.results.result import Result
from topospectra.store.loading import registries_for
from topospectra.store.period import Period
from topospectra.store.snapshot import Snapshot, series_in
from topospectra.termination import handle_termination

# Raise a command's revision when its results change, so that pipelines compute them again.
_RESULT_REVISIONS = dict.fromkeys(
    ("analyze", "cluster", "hierarchy", "linkrank", "reach", "stress", "traffic", "whatif"), "/2"
)


def run_pipeline(
    file: Location, date: Date | None, status: PathLike | None, running: Mapping[str, Any]
) -> Result:
    """Cluster deploy mode loses the exit code, so a file holds it too."""
    status_file = StatusFile()
    with handle_termination(), status_file:
        if status:
            status_file.open(Location.of(status))
        sections = read_sections(file)
        day = Period.of(None, None, date).first
        if not status and isinstance(sections.get("results"), str):
            name = f"_status-{day}.json" if day else "_status.json"
            status_file.open(Location.of(sections["results"]) / name)
        for step in _steps(checked_pipeline(sections, file, running), day):
            # One by one, so that the status has them if the run is cut short.
            status_file.steps.append(step)
        run = record("run", {"pipeline": str(file), "date": date})
        return steps_result(run, status_file.steps)


def _steps(pipeline: Pipeline, day: str) -> Iterator[Step]:
    syncs = []
    for dataset, options in pipeline.datasets.items():
        sync = storage.planned_sync(dataset, pipeline.store.url, **options | pipeline.running)
        if not day or day in sync.period:
            syncs.append(replace(sync, period=Period(day, day)) if day else sync)
            yield from syncs[-1].run()
    # Only now are the tables of names there, in whatever order the datasets stand.
    for sync in syncs:
        series = list(series_in(pipeline.store / sync.dataset))
        if not series or "graph" not in series[0].manifest():
            continue
        for snapshot in series:
            for job in pipeline.jobs if snapshot.date in sync.wanted else ():
                if sync.dataset in job.datasets:
                    yield _attempt(
                        snapshot.dataset,
                        snapshot.date,
                        job.name,
                        partial(_analyse, pipeline, job, snapshot),
                    )
        if pipeline.trend is not None:
            yield _attempt(sync.dataset, "", "trend", partial(_draw_trend, pipeline, series))


def _attempt(dataset: str, date: str, task: str, work: Callable[[], bool]) -> Step:
    try:
        with progress.task(f"{dataset}{f'@{date}' * bool(date)} {task}"):
            return Step(dataset, date, task, "done" if work() else "present")
    except (TopospectraError, OSError) as error:
        return Step.failure(dataset, date, task, error)


def _analyse(pipeline: Pipeline, job: Job, snapshot: Snapshot) -> bool:
    partition = Partition(pipeline.results / job.name, snapshot.dataset, snapshot.date)
    tables = [snapshot, *registries_for(snapshot)]
    identity = _digest(
        job.function.__name__ + _RESULT_REVISIONS.get(job.function.__name__, ""),
        plain({name: value for name, value in job.options.items() if name not in FILE_OPTIONS}),
        [_content(path) for name in FILE_OPTIONS for path in as_list(job.options.get(name, []))],
        [table.manifest()["files"] for table in tables],
    )
    if partition.run().get("identity") == identity:
        return False
    result = job.function(graph=snapshot.name, **job.options, **pipeline.running)
    result.run["identity"] = identity
    partition.save(result)
    return True


def _draw_trend(pipeline: Pipeline, series: list[Snapshot]) -> bool:
    assert pipeline.trend is not None
    dataset, nodes = series[0].dataset, as_list(pipeline.trend.get("nodes", []))
    partitions = [
        Partition(pipeline.results / VITALS, dataset, snapshot.date) for snapshot in series
    ]
    runs = {partition: run for partition in partitions if (run := partition.run())}
    identity = _digest(nodes, [run["identity"] for run in runs.values()])
    folder = pipeline.results / TRENDS / dataset
    if not runs or _read_trend_identity(folder) == identity:
        return False
    results = {partition.date: partition.load_result(["vitals", "ranks"]) for partition in runs}
    deliver_trend(results, nodes, dataset, {"out": folder.url, "identity": identity})
    return True


def _read_trend_identity(directory: Location) -> str | None:
    # run.json is absent while an overlapping run commits.
    with suppress(FileNotFoundError):
        return (directory / RUN_FILE).read_json()["parameters"].get("identity")
    return None


def _content(path: object) -> object:
    """Results are redone when a file that they depend on changes, not when it moves."""
    file = Location.of(str(path))
    if not file.is_file():
        return plain(path), file.children()
    return Source(file, 0, "").fingerprint()


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
