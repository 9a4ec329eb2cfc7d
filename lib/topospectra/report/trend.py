"""The page of `trend`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib import dates
from matplotlib.axes import Axes

from topospectra.report.figures import literal, log_axes, new_panels
from topospectra.report.page import Page, Section
from topospectra.results.result import Result

_PANELS = {
    "Size": ("nodes", "links", "core_nodes"),
    "Power-law exponents": ("alpha", "rank_exponent", "eigenvalue_exponent"),
    "Density": ("max_core", "mean_degree"),
    "Top adjacency eigenvalues": ("adjacency_",),
    "Top normalized eigenvalues": ("normalized_",),
}
_LOGARITHMIC = ("Size", "Density", "Rank by PageRank")


def page(result: Result) -> Page:
    trend, ranks = result["trend"], result["ranks"]
    figure, panels = new_panels(len(_PANELS) + 1)
    for axes, starts in zip(panels, _PANELS.values(), strict=False):
        for name in trend.column_names:
            if name.startswith(starts):
                _line(axes, trend, trend[name], name.replace("_", " "))
    for node in ranks["node"].unique():
        rows = ranks.filter(pc.field("node") == node)
        _line(panels[-1], trend, rows["rank"], f"{node} {rows['name'][0].as_py() or ''}"[:24])
    panels[-1].invert_yaxis()
    for axes, title in zip(panels, [*_PANELS, "Rank by PageRank"], strict=True):
        axes.set_title(title, fontsize=10, loc="left")
        axes.legend(fontsize=7, framealpha=0.7, edgecolor="none")
        locator = dates.AutoDateLocator(minticks=2, maxticks=6)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
        log_axes(axes, "y" * (title in _LOGARITHMIC))
        axes.tick_params(labelsize=8)
    method = (
        "Each dot is a snapshot, and a line joins two only if none is missing between them. Core "
        "nodes are those of the 3-core. Alpha is the maximum-likelihood exponent of the degrees; "
        "the other two are log-log slopes."
    )
    shown = ["date", "nodes", "links", "alpha", "core_nodes", "max_core", "adjacency_1"]
    sections = [
        Section("Over time", method, figure=figure, file="trend"),
        Section("Snapshots", "The table trend has every figure.", trend.select(shown)),
    ]
    return Page(result.summary, sections)


def _line(axes: Axes, trend: pa.Table, values: pa.ChunkedArray, label: str) -> None:
    gaps = np.flatnonzero(trend["missing_before"])
    days, heights = trend["date"].to_numpy(), values.cast(pa.float64()).to_numpy()
    days, heights = np.insert(days, gaps, days[gaps]), np.insert(heights, gaps, np.nan)
    axes.plot(days, heights, "o-", markersize=3, linewidth=1, label=literal(label))
