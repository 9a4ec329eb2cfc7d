"""The page of `whatif`."""

import pyarrow.compute as pc

from topospectra.report.figures import bars
from topospectra.report.page import MOST_ROWS, Page, Section, link_label, on_the_input
from topospectra.results.result import Result

DRAWN_LINKS = 12
_STRESS = "Stress is the traffic that crosses a link, and utilisation its share of the capacity."


def page(result: Result) -> Page:
    reading, findings = on_the_input(result)
    asked = result.run["parameters"]["whatif"]
    verbs = {"cut": "Links cut", "fail": "Nodes that fail", "add": "Links added"}
    changes = [f"{verb}: {'; '.join(asked[name])}." for name, verb in verbs.items() if asked[name]]
    scenario = " ".join([*changes, f"Routing: {result.run['whatif']['routing']}."])
    sections = _each_link(result) if "worst" in result else _one_change(result)
    if "circuits" in result:
        method = "The load on each circuit before and after the change, the fullest first."
        sections.append(Section("Circuits", method, result["circuits"]))
    totals = Section("In all", "A pair is a sender and a receiver.", result["impact"])
    return Page([scenario, *findings], [*sections, totals, reading])


def _one_change(result: Result) -> list[Section]:
    changes = result["changes"].drop_columns(["forward_after", "backward_after"])
    sides = {
        "gain": changes[:MOST_ROWS].filter(pc.field("change") > 0),
        "lose": changes[-MOST_ROWS:].filter(pc.field("change") < 0).sort_by("change"),
    }
    sections = []
    for verb, table in sides.items():
        if top := table[:DRAWN_LINKS]:
            series = {side: top[side] for side in ("before", "after")}
            figure = bars([*map(link_label, top.to_pylist())], series, "stress")
            method = f"Each link's stress before and after the change. {_STRESS}"
            sections.append(
                Section(f"Links that {verb} load", method, table, figure, f"changes-{verb}")
            )
    if result["affected"]:
        method = "For each node, the routes that are lost, gained, lengthened and shortened."
        sections.append(Section("Nodes affected", method, result["affected"]))
    return sections


def _each_link(result: Result) -> list[Section]:
    top = result["worst"][:DRAWN_LINKS]
    name = "utilisation" if "utilisation" in top.column_names else "stress"
    series = {"all links up": top[name], "worst failure": top[f"worst_{name}"]}
    figure = bars([*map(link_label, top.to_pylist())], series, name)
    method = f"Each link fails in turn. The cause is the failure that loads a link most. {_STRESS}"
    return [
        Section("Worst loads", method, result["worst"], figure, "worst"),
        Section("Failures", "What the loss of each link does to the whole.", result["failures"]),
    ]
