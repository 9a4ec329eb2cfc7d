"""The report's part on the most stressed links."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topospectra.report.figures import bars
from topospectra.report.page import MOST_ROWS, Page, Section, link_label, node_label
from topospectra.results.cells import drop_secondary_columns
from topospectra.results.result import Result

DRAWN_LINKS = 12
_ROUTES = {
    "shortest": "shortest paths",
    "single": "single shortest paths",
    "ecmp": "ECMP",
    "policy": "BGP policy",
}


def top_links(result: Result) -> Page:
    runs = {"stress": result.run["stress"]}
    if other := result.run.get("other_stress"):
        runs[f"{other['routing']}_stress"] = other
    findings, sections, unit = [], list[Section](), _describe_demand(result)
    for name, run in runs.items():
        routes, top = _ROUTES[run["routing"]], result.head(name, MOST_ROWS)
        top = drop_secondary_columns(top.drop_columns(["forward", "backward"]))
        method = (
            f"Stress is the load that crosses a link under {routes}, and share is its part of "
            f"{unit}."
        )
        if not run["exact"]:
            method += f" It is estimated from {run['sources']:,} nodes drawn at random."
        series = {routes: top["stress"][:DRAWN_LINKS]}
        for beside in runs.keys() - {name}:
            routing = runs[beside]["routing"]
            series[_ROUTES[routing]] = (values := _of_links(top, result[beside]))[:DRAWN_LINKS]
            top = top.add_column(3, f"{routing}_stress", values)
            method += (
                f" Beside it stands its {'' if runs[beside]['exact'] else 'estimated '}stress "
                f"under {_ROUTES[routing]}. Shortest paths ignore "
                "who pays whom; under policy, no network carries traffic that it is not paid for."
            )
        rows = top[:DRAWN_LINKS].to_pylist()
        figure = None if sections else bars([*map(link_label, rows)], series, "stress")
        heading = (
            "Top links" + f" by {routes}" * (len(runs) > 1) + " (estimated)" * (not run["exact"])
        )
        sections.append(Section(heading, method, top, figure, name))
        if headline := run.get("headline"):
            findings.append(
                _describe_headline(headline, top, unit, run["exact"] and headline["exact"])
            )
        else:
            findings.append(_finding(rows[0], routes, unit, run["exact"]))
    return Page(findings, sections)


def _describe_demand(result: Result) -> str:
    if result.run["parameters"]["stress"]["routes"]["demand"] != "uniform":
        return "all routed demand"
    has_as_numbers = "relationship" in result.run["graph"]["attributes"]
    return f"all routed {'AS' if has_as_numbers else 'node'} pairs"


def _finding(top: dict[str, Any], routes: str, unit: str, is_exact: bool) -> str:
    return (
        f"Under {routes}, the busiest link joins {node_label(top, 'src')} and "
        f"{node_label(top, 'dst')}. It carries {'' if is_exact else 'about '}{top['share']:.2%} of "
        f"{unit}."
    )


def _describe_headline(headline: dict[str, Any], top: pa.Table, unit: str, is_exact: bool) -> str:
    is_headline = (pc.field("src") == headline["src"]) & (pc.field("dst") == headline["dst"])
    [row] = top.filter(is_headline).to_pylist()
    shares = [
        f"{'' if is_exact else 'about '}{headline[f'share_by_{name}']:.2%}"
        for name in ("relationship", "length")
    ]
    return (
        f"Under BGP policy, the link that is busiest whichever routes ASes prefer joins "
        f"{node_label(row, 'src')} and {node_label(row, 'dst')}. It carries {shares[0]} of {unit} "
        f"if they prefer customer routes, and {shares[1]} if they prefer short ones."
    )


def _of_links(links: pa.Table, table: pa.Table) -> pa.Array:
    near = table.filter(pc.field("src").isin(links["src"]) & pc.field("dst").isin(links["dst"]))
    found = Result({"near": near}, {}, []).to_dict("near")
    ends = zip(links["src"].to_pylist(), links["dst"].to_pylist(), strict=True)
    return pa.array([found[link] for link in ends])
