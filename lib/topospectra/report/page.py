"""Pages: assumptions and findings, then sections that each hold a figure or a table."""

import posixpath
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from topospectra.report.figures import as_files
from topospectra.results.cells import format_cell, shown_columns
from topospectra.results.description import describe_input
from topospectra.results.result import Pages, Result, list_findings

_CITATIONS = {
    "caida": "The CAIDA AS Relationships Dataset, https://www.caida.org/catalog/datasets/as-relationships/",
    "as-org2info": "The CAIDA AS Organizations Dataset, https://www.caida.org/catalog/datasets/as-organizations/",
    "ark": "The CAIDA IPv4 Routed /24 AS Links Dataset, https://www.caida.org/catalog/datasets/ipv4_routed_topology_aslinks_dataset/",
}


MOST_ROWS = 500
_HEADINGS = {"src": "from", "dst": "to", "stderr": "error"}


class Section(NamedTuple):
    heading: str
    method: str
    table: pa.Table | None = None
    figure: Figure | None = None
    file: str = ""  # the figure is saved under this name, which is that of its table
    files: tuple[str, bytes] | None = None  # the figure's SVG and PDF, once `drawn`

    def drawn(self) -> Section:
        if self.figure is None:
            return self
        return self._replace(figure=None, files=as_files(self.figure, self.file))


class Page(NamedTuple):
    findings: Sequence[str]
    sections: Sequence[Section]


def render(result: Result, name: str, page: Page, title: str = "") -> Pages:
    """Return the page, and each of its figures."""
    loader = PackageLoader("topospectra.report", "templates")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    files, shown = Pages(), []
    for section in map(Section.drawn, page.sections):
        svg, table = "", section.table
        if section.files:
            svg, pdf = section.files
            files |= {f"{section.file}.svg": svg, f"{section.file}.pdf": pdf}
        table = table[:MOST_ROWS] if table else pa.table({})
        names = shown_columns(table, result.run)
        # Each end's name stands beside its id.
        for end in (end for end in ("src", "dst") if f"{end}_name" in names):
            names.insert(names.index(end) + 1, names.pop(names.index(f"{end}_name")))
        is_text = {name: "string" in str(table[name].type) for name in names}
        rows = table.select(names).to_pylist()
        shown.append(section._asdict() | {"svg": Markup(svg), "rows": rows, "is_text": is_text})
    files[name] = environment.get_template("page.html").render(
        title=title or _input_name(result.run["inputs"]),
        source=_input_name(result.run["inputs"]),
        run=result.run,
        assumptions=result.assumptions,
        findings=[sentence for sentence in page.findings if sentence not in result.assumptions],
        sections=shown,
        citations=_citations(result.run),
        cell=format_cell,
        heading=lambda column: " ".join(_HEADINGS.get(word, word) for word in column.split("_")),
    )
    return files


def on_the_input(result: Result) -> tuple[Section, list[str]]:
    """Return a section on how the input was read, and the summary's findings.

    Neither holds the assumptions, which `render` puts at the top of every page.
    """
    description = describe_input(result.run)
    # People pass a page on, so it names no folder of theirs.
    files = [
        {
            "file": posixpath.basename(file["path"]),
            "bytes": file["bytes"],
            "sha256": file["sha256"][:16],
        }
        for file in result.run["inputs"] + result.run["node_data"]
        if file.keys() >= {"bytes", "sha256"}
    ]
    section = Section("How the input was read", " ".join(description), pa.Table.from_pylist(files))
    return section, [sentence for sentence in list_findings(result) if sentence not in description]


def node_label(row: dict[str, Any], column: str = "node") -> str:
    name = row.get("name" if column == "node" else f"{column}_name")
    return f"{name} ({row[column]})" if name else f"node {row[column]}"


def link_label(row: dict[str, Any]) -> str:
    """For a figure, which has little room."""
    return " - ".join(str(row.get(f"{end}_name") or row[end])[:23] for end in ("src", "dst"))


def _input_name(inputs: Sequence[dict[str, Any]]) -> str:
    path: str = inputs[0]["path"]
    return posixpath.basename(path if len(inputs) == 1 else posixpath.dirname(path))


def _citations(run: dict[str, Any]) -> list[str]:
    reading = run.get("reading", {})
    formats = {table["format"] for table in run.get("node_data", [])}
    # Anyone may write a file in CAIDA's format, so look for a sign that it is theirs.
    if "clique" in reading or any(".as-rel" in file["path"] for file in run["inputs"]):
        formats.add("caida")
    if reading.get("format") == "ark":
        formats.add("ark")
    return [text for name, text in _CITATIONS.items() if name in formats]
