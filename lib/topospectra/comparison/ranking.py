"""Spreads over seeds, and how far each graph lies from the first."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import stats

from topospectra.kernels.jit import Floats
from topospectra.results.findings import Findings

KEY = ("part", "graph", "seed")
DISTANCES = ("degrees", "hops", "spectrum", "clustering")
Columns = dict[str, Any]


def rank_graphs(tables: Mapping[str, pa.Table], matrix: str) -> Findings:
    spreads = _spreads(tables["graphs"])
    found, summary = {"summary": pa.Table.from_pylist(spreads)}, []
    if ranking := _ranking(tables):
        found = {"ranking": pa.Table.from_pylist(ranking)} | found
    for part in tables["graphs"]["part"].unique().to_pylist():
        subject = "the whole graph" if part == "whole" else "the core"
        if order := [row["graph"] for row in ranking if row["part"] == part]:
            first = tables["graphs"]["graph"][0]
            summary.append(f"For {subject}, from nearest to {first}: {', '.join(order)}.")
        means = [row for row in spreads if (row["part"], row["name"]) == (part, f"mean_{matrix}")]
        means.sort(key=lambda row: -row["mean"])
        listed = ", ".join(f"{row['graph']} ({row['mean']:.3f})" for row in means)
        summary.append(f"For {subject}, by the mean of the {matrix} eigenvalues: {listed}.")
    return Findings(found | dict(tables), {}, summary)


def _spreads(graphs: pa.Table) -> list[dict[str, Any]]:
    values = defaultdict(list)
    for row in graphs.to_pylist():
        for name, value in row.items():
            if name not in KEY and value is not None:
                values[row["part"], row["graph"], name].append(value)
    return [
        dict(zip(("part", "graph", "name"), key, strict=True))
        | {"mean": np.mean(own), "sd": np.std(own, ddof=1) if own[1:] else None, "seeds": len(own)}
        for key, own in values.items()
    ]


def _ranking(tables: Mapping[str, pa.Table]) -> list[dict[str, Any]]:
    """A model's distance is the mean of its seeds'. Its place is the mean of its four ranks."""
    profiles: dict[tuple[Any, ...], Columns] = defaultdict(lambda: defaultdict(list))
    for table in tables.values():
        for row in table.to_pylist():
            profile = profiles[tuple(row.pop(name) for name in KEY)]
            for name, value in row.items():
                profile[name].append(value)
    first, ranking = tables["graphs"]["graph"][0].as_py(), []
    for part in (part for part, name, _ in profiles if name == first):
        found = defaultdict(list)
        for (own_part, name, _), profile in profiles.items():
            if own_part == part and name != first:
                found[name].append(_distances(profiles[part, first, None], profile))
        means = np.reshape([np.mean(own, axis=0) for own in found.values()], (-1, len(DISTANCES)))
        places = stats.rankdata(means, axis=0).mean(axis=1)
        rows = [
            {"part": part, "graph": name, "mean_rank": place}
            | dict(zip(DISTANCES, own, strict=True))
            for name, place, own in zip(found, places, means, strict=True)
        ]
        ranking += sorted(rows, key=lambda row: row["mean_rank"])
    return ranking


def _distances(one: Columns, other: Columns) -> list[float]:
    degrees = np.union1d(one["degree"], other["degree"])
    longest = max(len(one["share"]), len(other["share"]))
    shares = [np.pad(own["share"], (0, longest - len(own["share"]))) for own in (one, other)]
    spectra = [
        dict(zip(zip(own["matrix"], own["index"], strict=True), own["eigenvalue"], strict=True))
        for own in (one, other)
    ]
    ours, theirs = ([own[key] for key in spectra[0] if key in spectra[1]] for own in spectra)
    return [
        np.abs(_ccdf_at(degrees, one) - _ccdf_at(degrees, other)).max(),
        np.abs(shares[0] - shares[1]).sum() / 2,
        float(np.linalg.norm(np.subtract(ours, theirs)) / (np.linalg.norm(ours) or 1)),
        abs(one["mean_clustering"][0] - other["mean_clustering"][0]),
    ]


def _ccdf_at(degrees: Floats, profile: Columns) -> Floats:
    return np.append(profile["ccdf"], 0)[np.searchsorted(profile["degree"], degrees)]
