"""The look that all figures share."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

from topospectra.results.cells import printable

COLOURS = ("#1f5fa8", "#c8501e", "#2e8b57", "#7a4fa3", "#b8860b", "#17869c", "#c2417b", "#55606e")
WIDTH, HEIGHT = 7.2, 3.8


def new_axes(x_label: str, y_label: str, height: float = HEIGHT) -> tuple[Figure, Axes]:
    figure, margins = Figure(figsize=(WIDTH, height)), (0.12, 0.5 / height, 0.86, 1 - 0.6 / height)
    return figure, styled(figure.add_axes(margins, xlabel=x_label, ylabel=y_label))


def new_panels(count: int, columns: int = 2, height: float = 2.2) -> tuple[Figure, list[Axes]]:
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, 0.4 + height * rows), layout="constrained")
    return figure, [styled(figure.add_subplot(rows, columns, at + 1)) for at in range(count)]


def styled(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.set_prop_cycle(color=COLOURS)
    return axes


def log_axes(axes: Axes, which: str = "xy") -> None:
    """Call this after plotting: a narrow range gets more ticks."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        low, high = sorted(axis.get_view_interval())
        if high < 100 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axis.set_minor_locator(NullLocator())


def whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(integer=True))


def legend_beside(axes: Axes) -> None:
    axes.legend(fontsize=8, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))


def line_style(number: int) -> dict[str, Any]:
    """Tell more lines apart than there are colours."""
    turn, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": ("-", "--", ":", "-.")[turn % 4]}


def bars(labels: Sequence[str], series: Mapping[str, Any], x_label: str) -> Figure:
    """Draw a row of bars for each label, the first on top."""
    figure, [axes] = new_panels(1, 1, height=0.6 + 0.25 * len(labels))
    rows, height = np.arange(len(labels)), 0.8 / len(series)
    for at, (name, values) in enumerate(series.items()):
        axes.barh(
            rows - 0.4 + height * at, np.array(values, float), height, align="edge", label=name
        )
    axes.set_yticks(rows, [literal(label, 50) for label in labels], fontsize=8)
    axes.set(xlabel=x_label, ylim=(len(labels) - 0.4, -0.6))
    axes.grid(visible=False, axis="y")
    if max(map(abs, axes.get_xlim())) > 1e4:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if len(series) > 1:
        legend_beside(axes)
    return figure


def literal(text: object, most: int = 30) -> str:
    """Keep Matplotlib from reading a user's text as mathematics, or hiding it from a legend."""
    shown = printable(text)
    shown = shown if len(shown) <= most else f"{shown[: most - 1]}…"
    return " " * shown.startswith("_") + shown.replace("$", r"\$")


def as_files(figure: Figure, name: str) -> tuple[str, bytes]:
    """Return SVG and PDF, in which text stays text. Publishers refuse Type 3 fonts."""
    svg, pdf = io.StringIO(), io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": name, "pdf.fonttype": 42}
    with rc_context(settings), warnings.catch_warnings():
        # A browser finds another font for these.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
        figure.set_layout_engine(None)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return "<svg" + svg.getvalue().partition("<svg")[2], pdf.getvalue()
