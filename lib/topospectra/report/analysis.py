"""The page of `analyze`."""

from topospectra.report import nodes, spectra, stress
from topospectra.report.page import Page, Section, on_the_input
from topospectra.results.result import Result


def first_parts(result: Result) -> list[Page]:
    """Draw all that does not depend on the link stress."""
    makers = (nodes.degrees, spectra.spectrum, spectra.groups, spectra.core_map, nodes.ranks)
    parts = (make(result) for make in makers)
    return [part._replace(sections=[*map(Section.drawn, part.sections)]) for part in parts]


def page(result: Result, first: list[Page] | None = None) -> Page:
    parts = [*(first or first_parts(result)), stress.top_links(result)]
    reading, checks = on_the_input(result)
    return Page(
        [finding for part in parts for finding in part.findings],
        [
            *(section for part in parts for section in part.sections),
            reading,
            Section("How exact the figures are", "\n".join(checks)),
        ],
    )
