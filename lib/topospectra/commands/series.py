"""The steps of the commands that take several graphs."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from topospectra import progress
from topospectra.commands.destination import Destination
from topospectra.commands.opening import borrow_graph, open_graph, paths_in
from topospectra.commands.running import add_findings, add_sentences, create_result, record
from topospectra.commands.settings import SEED, PageRank
from topospectra.comparison.assumptions import merge_assumptions
from topospectra.comparison.difference import compute_difference
from topospectra.comparison.trend import compute_trend, with_ranks
from topospectra.errors import require
from topospectra.files import Location
from topospectra.results.description import (
    create_input_metadata,
    describe_input,
    list_input_assumptions,
)
from topospectra.results.result import Result
from topospectra.store.naming import date_in
from topospectra.store.period import Period
from topospectra.store.snapshot import Snapshot, series_in


def run_diff(before: Any, after: Any, ranking: PageRank, options: Mapping[str, Any]) -> Result:
    destination = Destination("diff", ("changes", "links", "moves"), options)
    with ExitStack() as stack:
        old = borrow_graph(before, options, stack)
        new = open_graph(after, options, old.engine)
        result = create_result("diff", new, {**options, "damping": ranking.damping})
        result.run["before"] = {"inputs": old.origin.inputs, "graph": old.describe()}
        sides = {"Before": create_input_metadata(old), "After": create_input_metadata(new)}
        descriptions = [f"{name}: {describe_input(side)[0]}" for name, side in sides.items()]
        assumptions = {name: list_input_assumptions(side, options) for name, side in sides.items()}
        add_sentences(result, descriptions, merge_assumptions(assumptions))
        with progress.stage("diff", result.run["seconds"]):
            ranks = [
                with_ranks(ranking.run(graph, SEED).tables["pagerank"]) for graph in (old, new)
            ]
            add_findings(result, "diff", compute_difference(old, new, ranks))
    return destination.deliver(result)


def dated_graphs(graphs: Any, period: Period) -> dict[str, Any]:
    """Name each graph by its date. A dataset's folder stands for all its snapshots."""
    dated: dict[str, Any] = {}
    for path in paths_in(graphs):
        snapshot, folder = Snapshot.named(path), Location.of(path)
        series = [snapshot] if snapshot else list(series_in(folder))
        for date, name in [(s.date, s.name) for s in series] or [(date_in(path) or "", path)]:
            require(date, f"{folder} is no STORE/DATASET, and has no date in its name")
            require(date not in dated, f"two graphs have the date {date}; give one series")
            dated[date] = name
    dated = {date: dated[date] for date in sorted(dated) if date in period}
    require(dated, "no snapshot lies between --from and --to")
    return dated


def deliver_trend(
    results: Mapping[str, Result], nodes: Sequence[Any], title: str, options: Mapping[str, Any]
) -> Result:
    """`results` holds what `vitals` gave for each date."""
    result = Result({}, record("trend", {**options, "nodes": nodes}), [])
    for name in ("inputs", "node_data"):
        result.run[name] = [file for each in results.values() for file in each.run[name]]
    assumptions = {
        date: list_input_assumptions(snapshot.run, snapshot.run["parameters"])
        for date, snapshot in results.items()
    }
    add_sentences(result, [], merge_assumptions(assumptions))
    add_findings(result, "trend", compute_trend(results, nodes))
    return Destination("trend", (), options).deliver(result, title=title)


def title_of(graphs: Any) -> str:
    paths = paths_in(graphs)
    return Location.of(os.fspath(paths[0])).name if len(paths) == 1 else f"{len(paths)} snapshots"
