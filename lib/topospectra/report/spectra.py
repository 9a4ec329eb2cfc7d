"""The report's parts on eigenvalues, groups and the map of the core."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from topospectra.report.figures import COLOURS, WIDTH, literal, new_axes, styled, whole_numbers
from topospectra.report.page import Page, Section, node_label
from topospectra.results.findings import counted
from topospectra.results.result import Result
from topospectra.spectral.groups import ENDS

DRAWN_GROUPS, PANEL_COLUMNS, LISTED_MEMBERS = 6, 3, 80
DRAWN_LINKS, NAMED_NODES = 1500, 14


def spectrum(result: Result) -> Page:
    run, table = result.run["spectrum"], result["eigenvalues"]
    figure, axes = new_axes("index", "eigenvalue")
    axes.plot(table["index"], table["eigenvalue"], "o-", markersize=3, linewidth=0.8)
    whole_numbers(axes.xaxis)
    method = f"Eigenvalues of the {run['matrix']} matrix, on {run['nodes']:,} nodes."
    if run["matrix"] in ("normalized", "similarity"):
        method += (
            " After the first, each one near 1 marks a group that is loosely tied to the rest."
        )
    return Page([], [Section("Spectrum", method, figure=figure, file="eigenvalues")])


def groups(result: Result) -> Page:
    prefix = "similarity_" * ("similarity_groups" in result)
    matrix = result.run["similarity" if prefix else "spectrum"]["matrix"]
    strong = result[f"{prefix}group_summary"].filter(pc.field("strength") == "strong")
    if not strong:
        sentence = "No group of nodes stands apart from the rest."
        return Page([sentence], [Section("Groups", sentence)])
    chosen = _distinct(strong.to_pylist(), result[f"{prefix}groups"])
    ties = "share providers" if matrix == "similarity" else "are linked"
    first, members = chosen[0]
    place = f", mostly in {first['country']}," if (first["country_share"] or 0) > 0.5 else ""
    finding = (
        f"Some nodes {ties} mostly with one another. The first such group has "
        f"{counted(first['size'], 'node')}{place} and includes "
        f"{' and '.join(map(node_label, members[:2].to_pylist()))}."
    )
    method = (
        f"Each panel sorts the weights at one end of an eigenvector of the {matrix} matrix. The "
        "nodes before the drop, in colour, are a group. The table lists every strong group: jump "
        "is the size of that drop, and inside ratio the share of their ties that stay among them."
    )
    unshown = ["strength", "cohesion"]
    unshown += ["country", "country_share"] * (strong["country"].null_count == len(strong))
    figure = _weights_figure([group for group, _ in chosen], result[f"{prefix}eigenvectors"])
    listed = pa.concat_tables(members[:LISTED_MEMBERS] for _, members in chosen)
    sections = [
        Section("Groups", method, strong.drop_columns(unshown), figure, f"{prefix}eigenvectors"),
        Section("Members", f"Up to {LISTED_MEMBERS} of each group that is drawn above.", listed),
    ]
    return Page([finding], sections)


def _distinct(rows: list[dict[str, Any]], all_members: pa.Table) -> list[tuple[Any, pa.Table]]:
    """One group often shows in several vectors."""
    chosen, seen = [], set[Any]()
    for row in rows:
        is_its = (pc.field("vector") == row["vector"]) & (pc.field("end") == row["end"])
        members = all_members.filter(is_its)
        if (leaders := frozenset(members["node"][:LISTED_MEMBERS].to_pylist())) not in seen:
            seen.add(leaders)
            chosen.append((row, members))
        if len(chosen) == DRAWN_GROUPS:
            break
    return chosen


def _weights_figure(groups: list[dict[str, Any]], vectors: pa.Table) -> Figure:
    rows = -(-len(groups) // PANEL_COLUMNS)
    figure = Figure(figsize=(WIDTH, 2.0 * rows))
    margins = {"top": 1 - 0.12 / rows, "bottom": 0.22 / rows, "hspace": 0.55, "wspace": 0.3}
    grid = figure.add_gridspec(rows, PANEL_COLUMNS, left=0.09, right=0.98, **margins)
    for at, group in enumerate(groups):
        axes, size = styled(figure.add_subplot(grid[at])), group["size"]
        weights = -np.sort(-ENDS[group["end"]] * vectors[f"v{group['vector']}"].to_numpy())
        ends = (0, size, min(2 * size + 5, len(weights)))
        for start, end, colour in zip(ends, ends[1:], (COLOURS[1], "#9aa3ad"), strict=False):
            ranks = np.unique(np.linspace(start, end - 1, 100 * (end > start), dtype=int))
            axes.plot(ranks + 1, weights[ranks], ".", markersize=3, color=colour)
        place = f", {group['country']}" if (group["country_share"] or 0) > 0.5 else ""
        title = f"vector {group['vector']}, {group['end']}{literal(place, 8)}"
        axes.set_title(title, fontsize=9, y=1)
        axes.set_xlabel("rank", fontsize=8)
        axes.set_ylabel("weight" * (at % PANEL_COLUMNS == 0), fontsize=8)
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=8)
    return figure


def core_map(result: Result) -> Page:
    if "map" not in result:
        return Page([], [])
    table, links = result["map"], result["map_links"]
    points, ids = np.column_stack([table["x"], table["y"]]), table["node"].combine_chunks()
    figure, axes = new_axes("second eigenvector", "third eigenvector", height=4.8)
    if len(links) <= DRAWN_LINKS:
        ends = np.column_stack([pc.index_in(links[end], ids) for end in ("src", "dst")])
        axes.add_collection(LineCollection(list(points[ends]), colors="#c9ced6", linewidths=0.5))
    degrees = table["degree"].to_numpy()
    sizes = 8 + 120 * degrees / degrees.max()
    places = table["country"].to_pylist() if "country" in table.column_names else [None] * len(ids)
    common = [place for place, _ in Counter(filter(None, places)).most_common(len(COLOURS) - 1)]
    kinds = np.array([common.index(place) if place in common else -1 for place in places])
    for kind in (-1, *range(len(common))):
        colour = "#9aa3ad" if common and kind < 0 else COLOURS[max(kind, 0)]
        own, label = kinds == kind, literal(common[kind]) if kind >= 0 else "other"
        x, y = points[own].T
        axes.scatter(x, y, s=sizes[own], c=colour, alpha=0.8, lw=0, zorder=2, label=label)
    if common:
        axes.legend(fontsize=8, framealpha=0.8, edgecolor="none", loc="best")
    _name_nodes(axes, table, points)
    axes.grid(visible=False)
    method = (
        f"The core is the {counted(len(table), 'best-connected node')} that hang together. The "
        "second and third eigenvectors of its normalized matrix place them, so that nodes with "
        "the same neighbours lie close. A larger dot has more links."
    )
    return Page([], [Section("Map of the core", method, figure=figure, file="map")])


def _name_nodes(axes: Axes, table: pa.Table, points: np.ndarray) -> None:
    """Name the largest nodes whose labels keep clear of one another."""
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
    rows, boxes = table.to_pylist(), list[tuple[float, float, float]]()
    for at in np.argsort(-table["degree"].to_numpy(), kind="stable"):
        label, (x, y) = literal(rows[at].get("name") or rows[at]["node"], 20), scaled[at]
        width, side = 0.013 * (len(label) + 2), 1 if x < 0.5 else -1
        low, high = sorted((x, x + side * width))
        is_free = all(abs(y - own) > 0.05 or high < a or b < low for a, b, own in boxes)
        if is_free and len(boxes) < NAMED_NODES:
            boxes.append((low, high, y))
            place: Any = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
            axes.annotate(label, tuple(points[at]), (4 * side, 4), fontsize=8, **place)
