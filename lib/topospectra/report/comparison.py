"""The page of `compare`."""

import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from topospectra.report.figures import (
    legend_beside,
    line_style,
    literal,
    log_axes,
    new_panels,
    whole_numbers,
)
from topospectra.report.page import Page, Section
from topospectra.results.result import Result

_RANKING = (
    "Distances from the first graph, as means over the seeds: Kolmogorov-Smirnov for degrees, "
    "total variation for hops, the relative root mean square for the spectrum, and the gap in "
    "mean clustering. The order is by the mean of the four ranks."
)


def page(result: Result) -> Page:
    spectra, matrices = result["spectra"], result["spectra"]["matrix"].unique().to_pylist()
    found = [Section("Ranking", _RANKING, result["ranking"])] if "ranking" in result else []
    for matrix in matrices:
        method = (
            f"Eigenvalues of the {matrix} matrix, with a line for each seed. For a normalized "
            "matrix they are those of its largest component, and a higher curve means more groups "
            "that are loosely tied to the rest."
        )
        figure = _overlay(spectra.filter(pc.field("matrix") == matrix), "index", "eigenvalue")
        file = "spectra" if matrix == matrices[0] else f"spectra-{matrix}"
        found.append(Section(f"Spectrum: {matrix}", method, figure=figure, file=file))
    degrees = _overlay(result["degrees"].filter(pc.field("degree") > 0), "degree", "ccdf")
    hops = _overlay(result["hops"], "hops", "share")
    spreads = "The mean and standard deviation over the seeds. Directions are ignored."
    found += [
        Section(
            "Degrees", "The share of nodes with at least each degree.", None, degrees, "degrees"
        ),
        Section("Hops", "The share of connected pairs at each distance.", None, hops, "hops"),
        Section("Measures", spreads, result["summary"]),
    ]
    return Page(result.summary, found)


def _overlay(table: pa.Table, x: str, y: str) -> Figure:
    graphs, parts = (table[name].unique().to_pylist() for name in ("graph", "part"))
    # With one graph, its whole and its core are what is compared, so they share a panel.
    is_alone = len(graphs) == 1
    figure, panels = new_panels(1 if is_alone else len(parts), 1, height=2.9)
    lines = table.group_by(["part", "graph", "seed"], use_threads=False)
    labelled = set()
    for line in lines.aggregate([(x, "list"), (y, "list")]).to_pylist():
        part, name = parts.index(line["part"]), line["part" if is_alone else "graph"]
        axes, at = (panels[0], part) if is_alone else (panels[part], graphs.index(name))
        axes.plot(
            line[f"{x}_list"],
            line[f"{y}_list"],
            linewidth=0.7 if line["seed"] is not None else 1.8,
            label=None if (part, name) in labelled else literal(name),
            **line_style(at),
        )
        labelled.add((part, name))
    for axes, part in zip(panels, parts, strict=False):
        axes.set(xlabel=x, ylabel=y, title="" if is_alone else part.capitalize())
        legend_beside(axes)
        if x == "degree":
            log_axes(axes)
        else:
            whole_numbers(axes.xaxis)
    return figure
