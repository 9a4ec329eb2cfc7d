"""The report's parts on degrees and PageRank."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from topospectra.report.figures import COLOURS, log_axes, new_axes
from topospectra.report.page import MOST_ROWS, Page, Section, node_label
from topospectra.results.cells import format_cell
from topospectra.results.findings import by_name, counted
from topospectra.results.result import Result
from topospectra.structure.power_laws import PowerLaw

_RIVALS = {"lognormal": "A lognormal law", "truncated": "A power law with an exponential cut-off"}


def degrees(result: Result) -> Page:
    fits, graph = by_name(result["fits"]), result.run["graph"]
    shown = {name: format_cell("", value) for name, value in fits.items()}
    method = [
        "A node's degree is its number of links. Each dot gives the share of nodes with at least "
        "that degree (the CCDF)."
    ]
    if fits["alpha"]:
        method.append(
            f"The line is the discrete maximum-likelihood power law for the {shown['tail_nodes']} "
            f"nodes of degree {shown['xmin']} and up."
        )
        for rival, name in _RIVALS.items():
            if fits[f"{rival}_ratio"] < 0 and (chance := fits[f"{rival}_p_value"]) < 0.05:
                method.append(f"{name} fits them better (p = {chance:.1g}).")
    if None not in (fits["rank_exponent"], fits["degree_exponent"]):
        method.append(
            f"The log-log slope of degree on rank is {fits['rank_exponent']:.2f}, and that of "
            f"frequency on degree {fits['degree_exponent']:.2f}."
        )
    [top] = result.head("degrees", 1).to_pylist()
    median = int(np.median(result["degrees"]["degree"]))
    finding = (
        f"The network has {counted(graph['nodes'], 'node')} and "
        f"{counted(graph['links'], 'one-way link' if graph['directed'] else 'link')}. A typical "
        f"node has {counted(median, 'link')}. The best-connected is {node_label(top)}, with "
        f"{top['degree']:,}."
    )
    figure = _degree_figure(result["distribution"], fits)
    return Page([finding], [Section("Degrees", " ".join(method), None, figure, "distribution")])


def _degree_figure(distribution: pa.Table, fits: dict[str, Any]) -> Figure:
    points = distribution.filter((pc.field("kind") == "degree") & (pc.field("degree") > 0))
    degrees, ccdf = points["degree"].to_numpy(), points["ccdf"].to_numpy()
    figure, axes = new_axes("degree", "share of nodes with at least this degree")
    axes.plot(degrees, ccdf, "o", markersize=3, color=COLOURS[0], label="nodes")
    if (alpha := fits["alpha"]) and (xmin := fits["xmin"]):
        tail = np.unique(np.geomspace(xmin, degrees[-1]).round())
        fitted = PowerLaw(alpha, xmin, 0.0).ccdf(tail) * ccdf[np.searchsorted(degrees, xmin)]
        axes.plot(tail, fitted, color=COLOURS[1], label=f"power law, exponent {alpha:.2f}")
        axes.legend(frameon=False, loc="upper right")
    log_axes(axes)
    return figure


def ranks(result: Result) -> Page:
    top, degrees = result["pagerank"][:MOST_ROWS], result["degrees"]
    is_as_graph = "providers" in degrees.column_names
    # Counts by relationship say more than the in- and out-degrees made of them.
    unshown = {*top.column_names, *(("in_degree", "out_degree") if is_as_graph else ())}
    degrees = degrees.take(pc.index_in(top["node"], degrees["node"].combine_chunks()))
    for name in degrees.column_names:
        top = top if name in unshown else top.append_column(name, degrees[name])
    walk = "from customer to provider and between peers" if is_as_graph else "along the links"
    method = f"PageRank is the share of its time that a random walk {walk} spends at a node."
    leaders = top[:3].to_pylist()
    finding = (
        f"The most central are {', '.join(map(node_label, leaders))}. Together they hold "
        f"{sum(row['pagerank'] for row in leaders):.1%} of all PageRank."
    )
    return Page([finding], [Section(f"Top {'ASes' if is_as_graph else 'nodes'}", method, top)])
