"""Seeded runs, shared out among an engine's tasks."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from topospectra.engine import Ref
from topospectra.graph.gathering import LINK_BYTES, adjacency
from topospectra.graph.graph import Graph
from topospectra.kernels.adjacency import Adjacency
from topospectra.kernels.jit import Floats, read_only

type Run[T] = Callable[[Adjacency, np.random.Generator], T]


class Plan(NamedTuple):
    runs: int
    points: int
    seed: int


def repeated[T](graph: Graph, run: Run[T], plan: Plan) -> list[T]:
    """Each run has a stream of its own, so results do not depend on the engine."""
    engine = graph.engine
    engine.require_memory("a simulation", LINK_BYTES * graph.link_count, in_task=True)
    rows = adjacency(graph, "a simulation")
    shared = graph.derived("shared adjacency", lambda: engine.depot.put(rows._asdict()))
    return list(engine.map(partial(_run, shared, run, plan.seed), range(plan.runs), track=True))


def _run[T](shared: Ref, run: Run[T], seed: int, number: int) -> T:
    rows = Adjacency(**{name: read_only(array) for name, array in shared.get().items()})
    return run(rows, np.random.default_rng([seed, number]))


def stderr(runs: Floats) -> Floats:
    """Return that of the mean over the first axis. One run gives NaN."""
    if len(runs) == 1:
        return np.full(runs.shape[1:], np.nan)
    return np.asarray(runs.std(axis=0, ddof=1) / np.sqrt(len(runs)))


def moments(graph: Graph) -> tuple[float, float]:
    degrees = adjacency(graph, "a simulation").degrees.astype(float)
    return float(degrees.mean()), float(np.square(degrees).mean())


def critical_share(graph: Graph) -> float | None:
    """Return the share of links or nodes at which a random graph of these degrees percolates."""
    mean, square = moments(graph)
    return mean / (square - mean) if square >= 2 * mean else None
