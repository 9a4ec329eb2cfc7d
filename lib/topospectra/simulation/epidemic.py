"""Epidemic thresholds, and seeded runs of SIS and SIR."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.errors import LimitError
from topospectra.graph.gathering import unweighted
from topospectra.graph.graph import Graph
from topospectra.graph.merging import undirected
from topospectra.kernels import chance
from topospectra.kernels.adjacency import Adjacency
from topospectra.kernels.epidemics import RECOVERED, SUSCEPTIBLE, Disease, spread
from topospectra.kernels.jit import Floats, Integers
from topospectra.results.findings import Findings, named_values, with_nulls
from topospectra.simulation.runs import Plan, critical_share, moments, repeated, stderr
from topospectra.spectral.matrices import TOP_OF_ADJACENCY
from topospectra.spectral.pairs import Solving, eigenpairs

FIRST_SHARE = 0.01
TIMES_THRESHOLD = 3
MOST_EVENTS = 10**11


class Outbreak(NamedTuple):
    infection: float | None
    recovery: float
    duration: float
    start: tuple[str, ...]


def epidemic(graph: Graph, plan: Plan, outbreak: Outbreak) -> Findings:
    graph, size = unweighted(undirected(graph)), graph.node_count
    first = np.unique(graph.require_nodes(outbreak.start, "--start")) if outbreak.start else None
    # The eigenvalue's error is about the square of the residual.
    top = eigenpairs(graph, TOP_OF_ADJACENCY, 1, Solving(1e-6, 20_000, plan.seed)).values[0]
    mean, square = moments(graph)
    infection = outbreak.infection or TIMES_THRESHOLD * outbreak.recovery / top
    events = outbreak.duration * size * (outbreak.recovery + infection * mean) * plan.runs
    if events > MOST_EVENTS:
        raise LimitError(
            f"the runs could take {events:.1e} events, and the limit is {MOST_EVENTS:.0e}: "
            "lower --duration, --runs or the rates"
        )
    values = {
        "spectral_threshold": 1 / top,
        "mean_field_threshold": mean / square,
        "sir_critical_transmissibility": critical_share(graph),
        "infection_over_recovery": infection / outbreak.recovery,
    }
    times, tables = np.linspace(0, outbreak.duration, plan.points), []
    for model, afterwards in (("sis", SUSCEPTIBLE), ("sir", RECOVERED)):
        disease = Disease(float(infection), float(outbreak.recovery), afterwards)
        runs = np.array(repeated(graph, partial(_run, disease, first, times), plan)) / size
        infected, recovered = runs.mean(axis=0).T
        columns = {"model": [model] * len(times), "time": times, "infected": infected}
        tables.append(
            with_nulls(columns | {"stderr": stderr(runs[..., 0]), "recovered": recovered})
        )
        values[f"{model}_at_end"] = infected[-1] + recovered[-1]
    summary = (
        f"An SIS epidemic dies out where infection over recovery is below {1 / top:.4g}. At "
        f"{values['infection_over_recovery']:.4g}, SIS ends with {values['sis_at_end']:.2%} of "
        f"the nodes infected, and SIR has reached {values['sir_at_end']:.2%}."
    )
    tables_by_name = {"curve": pa.concat_tables(tables), "thresholds": named_values(values)}
    return Findings(tables_by_name, {}, [summary])


def _run(
    disease: Disease,
    first: Integers | None,
    times: Floats,
    rows: Adjacency,
    rng: np.random.Generator,
) -> Integers:
    if first is None:
        first = rng.choice(rows.size, max(round(FIRST_SHARE * rows.size), 1), False)
    states, rates = np.zeros(rows.size, np.uint8), np.zeros(2 * rows.size)
    counts = np.zeros((len(times), 2), np.int64)
    spread(
        rows, disease, chance.seed_from(rng), first.astype(np.int64), states, rates, times, counts
    )
    return counts
