"""The steps of `generate`, and what a model is told of a graph that it is to imitate."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from topospectra import progress
from topospectra.commands.opening import open_graph
from topospectra.communities.quality import Tally
from topospectra.communities.scalable import leiden
from topospectra.communities.task import Task
from topospectra.engine import open_engine
from topospectra.files import Location
from topospectra.graph.arcs import arc_counts, as_listed, degrees_of
from topospectra.graph.gathering import unweighted
from topospectra.graph.graph import Graph
from topospectra.graph.merging import undirected
from topospectra.measures.cohesion import triangles
from topospectra.measures.measured import Request
from topospectra.models.base import Model, Target
from topospectra.models.registry import configured
from topospectra.models.writing import write_model
from topospectra.options import PathLike
from topospectra.results.result import Result
from topospectra.structure.power_laws import Histogram, fit_power_law

LINK_BYTES = 100


@dataclass(frozen=True)
class Likeness(Target):
    """Each figure is measured only if the model asks for it."""

    graph: Graph = None  # type: ignore[assignment]

    @classmethod
    def of(cls, graph: Graph, directed: bool) -> Likeness:
        own = unweighted(graph if directed else undirected(graph))
        return cls(own.node_count, own.link_count * (2 - directed) / own.node_count, True, own)

    @cached_property
    def degrees(self) -> Sequence[int]:
        return tuple(degrees_of(self.graph).tolist())

    @cached_property
    def exponent(self) -> float | None:
        graph = self.graph
        degrees = arc_counts(graph, as_listed)[1] if graph.directed else degrees_of(graph)
        law = fit_power_law(Histogram.of(np.asarray(degrees)), None)
        return law.alpha if law else None

    @cached_property
    def clustering(self) -> float:
        return float(triangles(self.graph, Request()).values["mean_clustering"])

    @cached_property
    def communities(self) -> tuple[int, float]:
        tally = Tally.of(self.graph, leiden(Task(self.graph, None, 0)).groups)
        # As many equal blocks as give two nodes the same chance of sharing one.
        count = round(self.nodes**2 / float(tally.nodes @ tally.nodes))
        return count, tally.inside.sum() / self.graph.link_count


def run_generation(
    name: str,
    given: Mapping[str, Any],
    size: tuple[int | None, float | None],
    like: Any,
    seed: int,
    out: PathLike,
    running: Mapping[str, Any],
) -> Result:
    target, seconds, (nodes, degree) = Location.of(out), dict[str, float](), size
    model = None if like is not None else configured(name, given, nodes=nodes, degree=degree)
    with closing(open_engine(**running)) as engine, progress.stage("generate", seconds):
        if not model:
            model = configured(name, given, like=partial(Likeness.of, open_graph(like, {}, engine)))
        links = (nodes or getattr(model, "nodes", 0)) * (degree or 2) / 2 / model.block_count
        engine.require_memory("the graph", int(LINK_BYTES * links), in_task=True)
        rows = write_model(engine, model, seed, target)
    parameters = shown_parameters(model)
    run = {"command": "generate", "model": parameters, "rows": rows, "seconds": seconds}
    listed = " ".join(f"{name}={value}" for name, value in parameters.items())
    return Result({}, run, [f"Wrote {rows:,} rows to {target}, from {name} with {listed}"])


def shown_parameters(model: Model) -> dict[str, Any]:
    """Leave out a long list of degrees."""
    values = model.model_dump(exclude_none=True).items()
    return {name: value for name, value in values if not isinstance(value, tuple)}
