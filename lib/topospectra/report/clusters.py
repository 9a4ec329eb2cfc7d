"""The page of `cluster`."""

import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from topospectra.report.figures import bars, line_style, new_panels, whole_numbers
from topospectra.report.page import MOST_ROWS, Page, Section, on_the_input
from topospectra.results.result import Result

DRAWN_CLUSTERS = 15
_FIGURES = ("modularity", "expansion", "conductance", "seconds")
_QUALITY = (
    "Modularity is the share of links inside clusters, less what chance would give; higher is "
    "better. Expansion is a cluster's leaving links for each of its nodes, and conductance their "
    "share of its links' ends; lower is better."
)
_FITNESS = "Fitness is the cluster's density times the share of its links that stay inside."
_RANKING = (
    "Each figure is averaged over the counts of clusters, and scored from 0 for the worst method "
    "to 4 for the best. The order is by the mean of the three scores."
)
_TABLES = {
    "route": ("Route", "It crosses the fewest bridges, and then takes the fewest hops."),
    "cluster_paths": ("Paths between clusters", "The shortest chain of clusters that joins two."),
    "bridges": ("Bridges", "A bridge is a link between two clusters."),
    "clusters": ("Members", "Each node's cluster, in the order of the ids."),
}


def page(result: Result) -> Page:
    reading, findings = on_the_input(result)
    sections = _methods(result["ranking"], result["methods"]) if "ranking" in result else []
    is_whole = "cluster_quality" in result
    sections.append(Section("Quality", _QUALITY if is_whole else _FITNESS, result["quality"]))
    if is_whole:
        table = result["cluster_quality"].sort_by([("nodes", "descending")])
        top = table[:DRAWN_CLUSTERS]
        labels = [f"{row['cluster']} ({row['nodes']:,} nodes)" for row in top.to_pylist()]
        figure = bars(labels, {name: top[name] for name in ("inside", "leaving")}, "links")
        method = "The largest clusters, with the links inside each and those that leave it."
        sections.append(Section("Clusters", method, table, figure, "cluster_quality"))
    for name, (heading, method) in _TABLES.items():
        if name in result and (head := result.head(name, MOST_ROWS)):
            sections.append(Section(heading, method, head))
    return Page(findings, [*sections, reading])


def _methods(ranking: pa.Table, runs: pa.Table) -> list[Section]:
    names = ranking["method"].to_pylist()
    figure = bars(names, {name: ranking[f"{name}_score"] for name in _FIGURES[:3]}, "score")
    shown = [name for name in ranking.column_names if not name.endswith("_score")]
    return [
        Section("Ranking", _RANKING, ranking.select(shown), figure, "ranking"),
        Section("Each run", _QUALITY, runs, _by_count(names, runs), "methods"),
    ]


def _by_count(methods: list[str], runs: pa.Table) -> Figure:
    figure, panels = new_panels(len(_FIGURES), height=2.5)
    for axes, name in zip(panels, _FIGURES, strict=True):
        for at, method in enumerate(methods):
            own = runs.filter(pc.field("method") == method).sort_by("clusters")
            label = method if axes is panels[0] else None
            axes.plot(own["clusters"], own[name], marker=".", label=label, **line_style(at))
        axes.set(xlabel="clusters", ylabel=name)
        whole_numbers(axes.xaxis)
    figure.legend(loc="outside lower center", ncols=4, fontsize=8, frameon=False)
    return figure
