"""What `compare` finds out about one graph, whole and in its core."""

from collections import defaultdict
from contextlib import closing
from typing import Any

from topospectra import progress
from topospectra.commands.routing_settings import Routes, Traffic
from topospectra.commands.settings import Degrees, Spectrum
from topospectra.commands.study_settings import Comparison, Measures
from topospectra.engine.local import LocalEngine
from topospectra.errors import DataError
from topospectra.formats.settings import Settings
from topospectra.graph.graph import Graph
from topospectra.graph.merging import undirected
from topospectra.graph.reading import read_files
from topospectra.graph.sampling import choose_sample_size
from topospectra.graph.views import apply_views
from topospectra.models.base import Model
from topospectra.models.writing import write_model
from topospectra.options import Measure
from topospectra.results.findings import by_name

Rows = dict[str, list[dict[str, Any]]]  # by table

CORES: dict[str, dict[str, Any]] = {"pruning": {"core": 3}, "levels": {"levels": "1-4"}}
_TAKEN: tuple[Measure, ...] = ("components", "cores", "triangles", "assortativity", "distances")
# Nodes times links, past which distances are sampled. It is paid for every part of every seed.
EXACT_WORK = 10**11
_FIGURES = (
    *("nodes", "links", "mean_degree", "largest_component", "max_core", "mean_clustering"),
    *("transitivity", "assortativity", "mean_distance", "effective_diameter"),
    *("clique", "clique_at_most", "clique_seconds"),
)


def profile_model(settings: Comparison, memory: int, item: tuple[str, Model, int]) -> Rows:
    """Run as one task, on an engine of its own."""
    name, model, seed = item
    engine = LocalEngine(1, memory, None, 0)
    with closing(engine), engine.scratch() as folder, progress.unwatched():
        write_model(engine, model, seed, folder / "model.parquet")
        graph = read_files(engine, [(folder / "model.parquet").url], Settings())
        # Most models have no relationships, and so no levels.
        return profile(graph, {"graph": name, "seed": seed}, settings, seed, CORES["pruning"])


def profile(
    graph: Graph, key: dict[str, Any], settings: Comparison, seed: int, core: dict[str, Any] | None
) -> Rows:
    rows: Rows = defaultdict(list)
    parts = {"whole": graph}
    if core and settings.cores != "none":
        try:
            parts["core"] = apply_views(graph, **core)
        except DataError:
            rows["empty"].append(key)
    for part, own in parts.items():
        for table, found in _describe(own, settings, seed).items():
            rows[table] += [key | {"part": part} | row for row in found]
    return rows


def _describe(graph: Graph, settings: Comparison, seed: int) -> Rows:
    taken: tuple[Measure, ...] = (*_TAKEN, "clique") if settings.clique else _TAKEN
    node_count = graph.node_count
    root_count = choose_sample_size(node_count, node_count * graph.link_count, EXACT_WORK)
    samples = root_count if root_count < node_count else None
    measures = Measures(taken, samples=samples, time_limit=settings.time_limit)
    measured = measures.run(undirected(graph), seed).tables
    degrees = Degrees().run(undirected(graph), seed).tables
    values, fits = by_name(measured["measures"]), by_name(degrees["fits"])
    figures = {name: values[name] for name in _FIGURES if name in values}
    figures |= {"max_degree": fits["maximum"], "alpha": fits["alpha"]}
    assumptions = _list_assumptions(graph, values, samples)
    spectra = []
    for matrix in settings.matrix:
        top = Spectrum(settings.k, matrix).eigenvalues(graph, seed)
        figures[f"mean_{matrix}"] = top.mean()
        spectra += [{"matrix": matrix, "index": at, "eigenvalue": v} for at, v in enumerate(top, 1)]
    if settings.traffic:
        traffic = Traffic(Routes("single"), percents=(100,)).run(graph, seed)
        assumptions += traffic.assumptions
        table = traffic.tables["traffic"]
        figures |= {f"{row['pattern']}_stress": row["relative"] for row in table.to_pylist()}
    distribution = degrees["distribution"].to_pylist()
    return {
        "graphs": [figures],
        "spectra": spectra,
        "degrees": [
            {"degree": row["degree"], "ccdf": row["ccdf"]}
            for row in distribution
            if row["kind"] == "degree"
        ],
        "hops": measured["distances"].select(["hops", "share"]).to_pylist(),
        "assumptions": [{"sentence": sentence} for sentence in assumptions],
    }


def _list_assumptions(graph: Graph, measures: dict[str, Any], samples: int | None) -> list[str]:
    assumptions = []
    if graph.directed:
        assumptions.append("Degrees, distances and clustering ignore directions.")
    if measures["components"] > 1:
        assumptions.append(
            "The graph is disconnected: distances are those of connected pairs, and every "
            "spectrum but the adjacency matrix's is that of the largest component."
        )
    if samples:
        assumptions.append(f"Distances are estimates, from {samples:,} sources.")
    if measures.get("clique") != measures.get("clique_at_most"):
        assumptions.append("The clique search reached --time-limit, so its size is a lower bound.")
    return assumptions
