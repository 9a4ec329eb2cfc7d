"""The steps that every analysis command shares: read, analyse, record, save."""

import datetime
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from topospectra import progress
from topospectra.commands.destination import Destination
from topospectra.commands.opening import borrow_graph
from topospectra.commands.settings import Analysis
from topospectra.errors import require
from topospectra.files import without_secrets
from topospectra.graph.graph import Graph
from topospectra.options import Options, Sources, checked
from topospectra.results.description import (
    create_input_metadata,
    describe_input,
    list_input_assumptions,
)
from topospectra.results.findings import Findings
from topospectra.results.ignored_data import describe_ignored_data
from topospectra.results.labels import labelled
from topospectra.results.links import Parts
from topospectra.results.result import Result
from topospectra.version import __version__


def run_analyses(
    command: str,
    source: Graph | Sources,
    analyses: Sequence[Analysis],
    seed: int,
    options: Mapping[str, Any],
) -> Result:
    options = checked(options, Options)
    require(seed >= 0, f"--seed must be at least 0, got {seed}")
    tables = [name for analysis in analyses for name in analysis.tables]
    destination = Destination(command, tables, options)
    with ExitStack() as closing:
        graph = borrow_graph(source, options, closing)
        parameters = {analysis.name: asdict(analysis) for analysis in analyses}  # type: ignore[call-overload]
        result = start_result(command, graph, {**options, "seed": seed} | parameters)
        for analysis in analyses:
            analysis.check(graph)
        for analysis in analyses:
            destination.before(analysis.name, result)
            with progress.stage(analysis.name, result.run["seconds"]):
                findings = analysis.run(graph, seed)
            named = {name: labelled(name, table, graph) for name, table in findings.tables.items()}
            ignored = describe_ignored_data(analysis.name, parameters[analysis.name], graph)
            add_sentences(result, [], ignored)
            add_findings(result, analysis.name, findings._replace(tables=named))
        result = destination.deliver(result, in_parts=graph.is_spread_out)
        # A table that stays on the cluster holds the engine, which closes when it is let go.
        if any(isinstance(table, Parts) for table in result.tables.values()):
            closing.pop_all()
    return result


def add_findings(result: Result, name: str, findings: Findings) -> None:
    result.tables.update(findings.tables)
    add_sentences(result, findings.summary, findings.assumptions)
    if findings.details:
        result.run[name] = result.run.get(name, {}) | findings.details


def add_sentences(result: Result, summary: Sequence[str], assumptions: Sequence[str]) -> None:
    """Extend the summary so that all assumptions lead it and no sentence appears twice."""
    result.run["assumptions"] = list(dict.fromkeys([*result.assumptions, *assumptions]))
    result.summary[:] = dict.fromkeys([*result.assumptions, *result.summary, *summary])


def start_result(command: str, graph: Graph, parameters: Mapping[str, Any]) -> Result:
    """Create a result whose summary describes `graph` and how it was read."""
    result = create_result(command, graph, parameters)
    add_sentences(
        result, describe_input(result.run), list_input_assumptions(result.run, parameters)
    )
    return result


def create_result(command: str, graph: Graph, parameters: Mapping[str, Any]) -> Result:
    """Create a result with an empty summary, whose run.json describes `graph`."""
    origin = graph.origin
    run = record(command, parameters) | {
        "engine": graph.engine.describe(),
        **create_input_metadata(graph),
        "seconds": dict(origin.seconds),
    }
    return Result({"rejects": origin.rejects} if origin.rejects else {}, run, [])


def record(command: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Start what run.json will hold."""
    return {
        "version": __version__,
        "command": command,
        "time": now(),
        "assumptions": [],
        "parameters": plain(parameters),
        "seconds": {},
    }


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")


def plain(value: Any) -> Any:
    """Make a parameter fit for JSON, and for other people's eyes."""
    if isinstance(value, Mapping):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str | os.PathLike):
        return without_secrets(os.fspath(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value.item() if hasattr(value, "item") else value
