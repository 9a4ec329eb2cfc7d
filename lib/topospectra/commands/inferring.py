"""The steps of `infer`: read each file's paths in a task, then infer from all of them."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

from topospectra import progress
from topospectra.commands.destination import Destination
from topospectra.commands.opening import open_graph, paths_in, reading_settings
from topospectra.commands.running import add_findings, add_sentences, record
from topospectra.engine import open_engine
from topospectra.errors import DataError, require
from topospectra.formats.bgp import Paths, read_paths, why_no_links
from topospectra.formats.document import Reader
from topospectra.formats.listing import find_sources
from topospectra.formats.recognition import recognise
from topospectra.formats.rejects import Rejects
from topospectra.formats.settings import Settings
from topospectra.formats.source import Source
from topospectra.graph.parsing import empty
from topospectra.options import Running, Sources, pick
from topospectra.results.description import describe_discarded, describe_routes
from topospectra.results.result import Result
from topospectra.routing.inference import agreement, infer_relationships


def run_inference(
    routes: Sources, rules: Mapping[str, Any], reference: Any, options: Mapping[str, Any]
) -> Result:
    destination = Destination("infer", ("relationships", "accuracy", "agreement"), options)
    result = Result({}, record("infer", {**options, **rules}), [])
    with closing(open_engine(**pick(options, Running))) as engine:
        known = open_graph(reference, {}, engine) if reference is not None else None
        require(not known or known.has_relationships, "--reference needs AS relationships")
        if known:
            result.run["reference"] = {"inputs": known.origin.inputs}
        settings = reading_settings(engine, options)
        with progress.stage("read", result.run["seconds"]), engine.scratch() as scratch:
            sources = find_sources(paths_in(routes), scratch)
            counts, runs, inputs = Counter[str](), set(), []
            for paths, fingerprint in engine.map(partial(_read, settings), sources, track=True):
                counts.update(paths.counts)
                runs |= paths.runs
                inputs.append(fingerprint)
        if not runs:
            raise empty(sources, why_no_links(counts, settings))
        result.run.update(inputs=inputs, reading=dict(counts))
        add_sentences(result, describe_routes(counts), describe_discarded(counts))
        with progress.stage("infer", result.run["seconds"]):
            add_findings(result, "infer", infer_relationships(runs, **rules))
            if known:
                add_findings(result, "infer", agreement(result["relationships"], known))
    return destination.deliver(result)


def _read(settings: Settings, source: Source) -> tuple[Paths, dict[str, Any]]:
    if recognise(source) not in ("bgp", "mrt"):
        raise DataError(f"{source.label}: holds no BGP routes, as MRT or as text from bgpdump -m")
    return read_paths(Reader(source, settings, Rejects())), source.fingerprint()
