"""The commands that read, write and make graphs."""

import inspect
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Unpack

lazy import pyarrow as pa

from topospectra import progress
from topospectra.commands.analyses import GraphLike
from topospectra.commands.settings import SEED
from topospectra.commands.validation import validate_arguments
from topospectra.errors import require
from topospectra.options import (
    ExportFormat,
    GraphOptions,
    Inference,
    InferOptions,
    PathLike,
    Running,
    Sources,
    as_parameters,
    checked,
    require_choice,
)
from topospectra.results.result import Result
lazy from topospectra.commands.generating import run_generation
lazy from topospectra.commands.inferring import run_inference
lazy from topospectra.commands.opening import borrow_graph, open_graph
lazy from topospectra.commands.running import add_sentences, start_result
lazy from topospectra.files import Location
lazy from topospectra.graph.graph import Graph
lazy from topospectra.models.registry import described, model_named
lazy from topospectra.results.export import export_graph
lazy from topospectra.results.staging import create_new_output


def read(source: Sources | Any, **options: Unpack[GraphOptions]) -> Graph:
    """Read a graph once, for several analyses.

    Args:
        source: A file, a folder or glob of part files, a URL, a list of those, or a stored
            snapshot: STORE/DATASET@DATE or STORE/DATASET@latest. Or a pandas, Polars, Arrow or
            Spark table of links, a SciPy sparse matrix, a NetworkX graph or a GraphFrame.

    Examples:
        >>> ts.read(pa.table({"from": ["a", "b"], "to": ["b", "c"]}), directed=True)
        <Graph: 3 nodes, 2 arcs>
    """
    return open_graph(source, checked(options, GraphOptions))


@validate_arguments
def export(
    graph: GraphLike,
    *,
    out: PathLike,
    to: ExportFormat | None = None,
    **options: Unpack[GraphOptions],
) -> Result:
    """Write a graph, after any views and overrides, as one file for other tools.

    Args:
        out: A new file. A name that ends in .gz, .bz2 or .zst is compressed.
        to: By default from the name: .csv, .graphml or .parquet. Any other gives CAIDA's format,
            or without relationships an edge list.
    """
    given, target = checked(options, GraphOptions), Location.of(out)
    require_choice("--to", to or "csv", ExportFormat)
    with ExitStack() as stack, create_new_output(target) as draft:
        opened = borrow_graph(graph, given, stack)
        result = start_result("export", opened, given | {"out": out})
        with progress.stage("export", result.run["seconds"]):
            notes = export_graph(opened, draft, to)
    add_sentences(result, [f"Wrote {target}."], notes)
    return result


@validate_arguments
def infer(
    routes: Sources,
    *,
    method: Inference = "peering",
    noise: int = 1,
    degree_ratio: float = 60,
    reference: GraphLike | None = None,
    **options: Unpack[InferOptions],
) -> Result:
    """Infer AS relationships from BGP paths, by Gao's algorithm.

    Every command reads the table relationships as a graph.

    Args:
        method: basic and refined find providers and siblings; peering then finds peers too.
        noise: Gao's L: up to this many paths against a provider are taken for errors.
        degree_ratio: Gao's R: peers differ in degree by less than this factor.
        reference: A graph with relationships, to count how far the result agrees with it.
    """
    require_choice("--method", method, Inference)
    require(noise >= 0, f"--noise must be at least 0, got {noise}")
    require(degree_ratio >= 1, f"--degree-ratio must be at least 1, got {degree_ratio}")
    rules = {"method": method, "noise": noise, "degree_ratio": degree_ratio}
    return run_inference(routes, rules, reference, checked(options, InferOptions))


@validate_arguments
def generate(
    model: str,
    *,
    out: PathLike,
    nodes: int | None = None,
    degree: float | None = None,
    like: GraphLike | None = None,
    parameters: Mapping[str, Any] | Sequence[str] = (),
    seed: int = SEED,
    **options: Unpack[Running],
) -> Result:
    """Write a model's graph, which every command reads.

    Args:
        model: One of those that the command generators lists, such as internet, glp or rmat.
        out: A new file (.txt, .csv or .parquet; text also .gz, .bz2 or .zst), or, with no
            extension, a new folder of part files.
        nodes: By default 10,000. A model that has only certain sizes takes the nearest.
        degree: About the mean degree; in a directed model, the arcs for each node.
        like: Fit the model's parameters to this graph.
        parameters: The model's own, each as NAME=VALUE. They win over the fitted ones.
        seed: One seed gives one graph, on any engine.

    Examples:
        >>> _ = ts.generate("gnm", nodes=100, degree=4, out="random.txt")
        >>> ts.read("random.txt")
        <Graph: 100 nodes, 200 links>
    """
    for name, value, least in (("nodes", nodes, 2), ("seed", seed, 0)):
        require(value is None or value >= least, f"--{name} must be at least {least}, got {value}")
    require(degree is None or 0 < degree < math.inf, "--degree must be above 0")
    require(like is None or not (nodes or degree), "--like excludes --nodes and --degree")
    given, running = as_parameters(parameters), checked(options, Running)
    return run_generation(model, given, (nodes, degree), like, seed, out, running)


def generators(model: str | None = None) -> Result:
    """List the models that generate makes, or one model's parameters.

    Args:
        model: The model to describe.
    """
    table = pa.Table.from_pylist(described(model))
    about = inspect.getdoc(model_named(model)) if model else None
    summary = [" ".join(part.split()) for part in about.split("\n\n")] if about else []
    return Result({"parameters" if model else "models": table}, {"command": "generators"}, summary)
