"""The steps of `compare`: make the graphs and their parts, describe each, and rank them."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa

from topospectra import progress
from topospectra.commands.destination import Destination
from topospectra.commands.generating import Likeness, shown_parameters
from topospectra.commands.opening import borrow_graph, open_graph
from topospectra.commands.profiling import CORES, Rows, profile, profile_model
from topospectra.commands.running import add_findings, add_sentences, create_result
from topospectra.commands.study_settings import Comparison
from topospectra.comparison.assumptions import merge_assumptions
from topospectra.comparison.ranking import rank_graphs
from topospectra.errors import DataError, require
from topospectra.files import Location
from topospectra.graph.attributes import attribute
from topospectra.graph.graph import Graph
from topospectra.graph.views import apply_views
from topospectra.kernels.blas import one_blas_thread
from topospectra.models.registry import configured
from topospectra.options import as_list, as_parameters
from topospectra.results.description import create_input_metadata, list_input_assumptions
from topospectra.results.result import Result
from topospectra.store.snapshot import series_in

MOST_PARTS = 12
TABLES = ("graphs", "spectra", "degrees", "hops")


def run_comparison(
    graphs: Any, settings: Comparison, seed: int, options: Mapping[str, Any]
) -> Result:
    require(seed >= 0, f"--seed must be at least 0, got {seed}")
    destination = Destination("compare", (*TABLES, "summary", "ranking"), options)
    sources, profiles = _named(graphs), []
    with ExitStack() as stack:
        first = borrow_graph(next(iter(sources.values())), options, stack)
        result = create_result("compare", first, {**options, "seed": seed} | asdict(settings))
        inputs, seconds, engine = list[Any](), result.run["seconds"], first.engine
        models = {
            text: configured(name, as_parameters(given), like=partial(Likeness.of, first))
            for text in settings.models
            for name, *given in [text.split(":")]
        }
        input_assumptions: dict[str, list[str]] = {}
        for name, graph in _contenders(first, sources, settings, options, input_assumptions):
            inputs += [file for file in graph.origin.inputs if file not in inputs]
            with progress.stage(name, seconds), progress.unwatched():
                key = {"graph": name, "seed": None}
                profiles.append(profile(graph, key, settings, seed, CORES.get(settings.cores)))
        items = [(*model, seed + at) for model in models.items() for at in range(settings.seeds)]
        if items:
            # Tasks would otherwise restore one another's limits on BLAS.
            with progress.stage("models", seconds), one_blas_thread():
                task = partial(profile_model, settings, engine.task_memory)
                profiles += engine.map(task, items, track=True)
    require(profiles, f"--by {settings.by}: no part has a link inside it")
    result.run["inputs"] = inputs
    add_sentences(result, [], merge_assumptions(input_assumptions))
    add_sentences(result, [], _list_profile_assumptions(profiles))
    result.run["models"] = {name: shown_parameters(model) for name, model in models.items()}
    tables = {
        name: pa.Table.from_pylist([row for rows in profiles for row in rows[name]])
        for name in TABLES
    }
    add_findings(result, "compare", rank_graphs(tables, settings.matrix[0]))
    empty = [row["graph"] for rows in profiles for row in rows["empty"]]
    for name in dict.fromkeys(empty):
        times = f" for {empty.count(name)} of {settings.seeds} seeds" * (name in models)
        add_sentences(result, [], [f"The core of {name} is empty{times}."])
    return destination.deliver(result, title="Graphs side by side")


def _list_profile_assumptions(profiles: Sequence[Rows]) -> list[str]:
    by_graph: dict[str, list[str]] = {}
    for rows in profiles:
        sentences = by_graph.setdefault(rows["graphs"][0]["graph"], [])
        sentences += [row["sentence"] for row in rows["assumptions"]]
    # A model's seeds and a graph's parts repeat the same sentences.
    return merge_assumptions(
        {name: list(dict.fromkeys(sentences)) for name, sentences in by_graph.items()}
    )


def _named(graphs: Any) -> dict[str, Any]:
    """A dataset's folder stands for all its snapshots."""
    named: dict[str, Any] = {}
    require(as_list(graphs), "name at least one graph")
    for source in as_list(graphs):
        if not isinstance(source, str | os.PathLike):
            inputs = source.origin.inputs if isinstance(source, Graph) else []
            own = posixpath.basename(inputs[0]["path"]) if inputs and "bytes" in inputs[0] else ""
            named[own if own and own not in named else f"graph {len(named) + 1}"] = source
            continue
        place = Location.of(source)
        series = list(series_in(place))
        named |= {f"{s.dataset}@{s.date}": s.name for s in series} or {
            str(place) if place.name in named else place.name: os.fspath(source)
        }
    return named


def _contenders(
    first: Graph,
    sources: Mapping[str, Any],
    settings: Comparison,
    options: Mapping[str, Any],
    assumptions: dict[str, list[str]],
) -> Iterator[tuple[str, Graph]]:
    """Yield each graph or its parts, and add each source's input assumptions to `assumptions`."""
    engine = first.engine
    for position, (name, source) in enumerate(sources.items()):
        graph = open_graph(source, options, engine) if position else first
        assumptions[name] = list_input_assumptions(create_input_metadata(graph), options)
        if not settings.by:
            yield name, graph
            continue
        counts = attribute(graph, settings.by, "--by").drop_null().value_counts().to_pylist()
        if len(counts) > MOST_PARTS:
            assumptions[name].append(
                f"Only the {MOST_PARTS} largest of {len(counts):,} parts by {settings.by} are "
                "compared."
            )
        for value in sorted(counts, key=lambda entry: -entry["counts"])[:MOST_PARTS]:
            with suppress(DataError):  # its nodes have no link among them
                part = apply_views(graph, where=f"{settings.by}={value['values']}")
                yield f"{name}, " * (len(sources) > 1) + str(value["values"]), part
