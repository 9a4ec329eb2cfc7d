"""Assumptions lead every view of a result, and trivia stays in run.json."""

import html
import json
import os
import re
import subprocess
import sys

import networkx as nx
import pytest

import topospectra as ts
from topospectra.cli import main
from topospectra.commands.running import add_findings
from topospectra.report.page import on_the_input
from topospectra.results.findings import Findings

# A triangle with a tail, a self-loop, a malformed line and a column that has no role.
LINKS = "Site survey\nsrc,dst,<b>note\na,b,x\nb,c,x\nc,a,x\nc,d,x\nd,d,x\ne\n"
OPTIONS = {"core": 2, "max_rejects": 1}
ARGUMENTS = ["--core", "2", "--max-rejects", "1"]
EXPECTED = [
    "All results are for the subgraph selected by --core 2.",
    "Columns not used: <b>note.",
    "Left out 1 malformed line (--max-rejects).",
    "Dropped 1 self-loop.",
]
DESCRIPTION = "3 nodes and 3 links, read as an edge list (src, dst) from 1 file."


@pytest.fixture
def path(write):
    return write(LINKS, "links.csv")


def test_assumptions_lead_summary_and_trivia_stays_in_run_json(path, tmp_path):
    result = ts.pagerank(path, out=tmp_path / "out", **OPTIONS)
    assert result.assumptions == EXPECTED
    assert result.summary[:-1] == [*EXPECTED, DESCRIPTION]
    run = json.loads((tmp_path / "out/run.json").read_text())
    assert run["assumptions"] == EXPECTED
    assert run["reading"]["skipped_lines"] > 0
    assert run["graph"]["ids"] == "text"


def test_clean_input_shows_no_assumptions(write, capsys):
    path = write("a b\nb c\n")
    result = ts.pagerank(path)
    assert result.assumptions == result.run["assumptions"] == []
    assert main(["pagerank", str(path)]) == 0
    assert "Assumptions" not in capsys.readouterr().out + repr(result) + result._repr_html_()


def test_later_assumptions_precede_earlier_findings_without_duplicates(path, write):
    result = ts.pagerank(path, node_data=write("node,name\na,A\n", "names.csv"), **OPTIONS)
    *description, finding = result.summary[len(EXPECTED) :]
    add_findings(result, "first", Findings({}, {}, ["One.", "Estimated."], ["Routed."]))
    add_findings(result, "second", Findings({}, {}, ["One.", "Two."], ["Routed.", "Estimated."]))
    assert result.assumptions == [*EXPECTED, "Routed.", "Estimated."]
    assert result.summary == [*result.assumptions, *description, finding, "One.", "Two."]
    section, findings = on_the_input(result)
    assert section.method == f"{DESCRIPTION} names.csv describes 1 node."
    assert findings == [finding, "One.", "Two."]


def test_piped_output_and_repr_mark_assumptions(path, capsys):
    expected = ["Assumptions:", *(f"! {sentence}" for sentence in EXPECTED), "", DESCRIPTION]
    assert main(["pagerank", str(path), *ARGUMENTS]) == 0
    stdout = capsys.readouterr().out
    representation = repr(ts.pagerank(path, **OPTIONS))
    assert stdout.splitlines()[: len(expected)] == expected
    assert representation.splitlines()[1 : len(expected) + 1] == expected
    assert stdout.count(EXPECTED[0]) == representation.count(EXPECTED[0]) == 1


def test_terminal_shows_assumptions_in_bold_and_escapes_control_characters(write):
    path = write("src,dst,[red]\x1b[2J\na,b,x\n")
    command = [sys.executable, "-m", "topospectra", "pagerank", path]
    environment = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    stdout = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    assert "\x1b[1mColumns not used: [red]\\x1b[2J.\x1b[0m" in stdout
    assert "\x1b" not in repr(ts.pagerank(path))


def test_json_has_assumptions(path, capsys):
    assert main(["pagerank", str(path), *ARGUMENTS, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["assumptions"] == printed["run"]["assumptions"] == EXPECTED
    assert printed["summary"][: len(EXPECTED)] == EXPECTED


def test_notebook_lists_assumptions_first_as_text(path):
    markup = ts.pagerank(path, **OPTIONS)._repr_html_()
    assert list(map(html.unescape, re.findall("<li>(.*?)</li>", markup))) == EXPECTED
    assert markup.index(EXPECTED[-1]) < markup.index(DESCRIPTION)
    assert markup.count(EXPECTED[-1]) == 1
    assert "<b>" not in markup


@pytest.mark.parametrize(
    ("command", "options", "page_name"),
    [
        (ts.analyze, {}, "report.html"),
        (ts.whatif, {"cut": ("a", "b")}, "whatif.html"),
        (ts.cluster, {}, "cluster.html"),
        (ts.compare, {"k": 2, "cores": "none"}, "compare.html"),
        (ts.trend, {"k": 1}, "trend.html"),
    ],
)
def test_every_page_starts_with_assumptions(write, command, options, page_name):
    result = command(write(LINKS, "20250101.csv"), **options, **OPTIONS)
    page = result.pages[page_name]
    box = re.search(r'(?s)</h1>\s*<aside class="assumptions"(.*?)</aside>', page)[1]
    assert list(map(html.unescape, re.findall("<li>(.*?)</li>", box))) == result.assumptions
    assert result.assumptions[: len(EXPECTED)] == EXPECTED
    assert page.count(EXPECTED[-1]) == 1
    assert "<b>" not in page


def test_scope_names_each_view_without_its_directory(write):
    graph = nx.path_graph(5)
    nx.set_node_attributes(graph, "GR", "country")
    keep = write("0\n1\n2\n77\n", "private/keep.txt")
    result = ts.pagerank(graph, keep=keep, where="country=GR", largest_component=True)
    assert result.assumptions == [
        "All results are for the subgraph selected by --keep keep.txt --where country=GR "
        "--largest-component.",
        "The graph lacks 1 id that --keep lists.",
    ]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1|2|-1\n2|3|0\n", {"undirected": True}, "AS relationships are ignored."),
        ("1|2|-1\n1|2|-1\n2|3|0\n", {}, "Merged 1 repeated link."),
        ("1 2\n2 1\n", {}, "Every link is listed both ways, and counts once."),
        (
            "1 2\n2 1\n2 3\n3 2\n3 4\n",
            {},
            "A link that is listed both ways counts once. The reverse direction is assumed for "
            "1 link listed one way only.",
        ),
        (
            "src,dst,length\na,b,1\na,b,2\nb,c,1\n",
            {},
            "Routing keeps the input's 3 circuits apart; other analyses merge those that are "
            "parallel.",
        ),
        (
            "src,dst,capacity\na,b,100M\nb,c,10G\n",
            {},
            "Capacities in Mbit/s and Gbit/s are converted to Mbit/s, as are demands.",
        ),
        (
            "1 2 5\n2 3 7\n",
            {"unweighted": True},
            "Any weights in the input are ignored (--unweighted).",
        ),
        (
            "# Directed graph\n1 2\n2 3\n",
            {"undirected": True},
            "Any directions and AS relationships in the input are ignored (--undirected).",
        ),
    ],
)
def test_merged_or_ignored_data_is_an_assumption(write, text, options, expected):
    assert ts.pagerank(write(text), **options).assumptions == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "1 2\n2 1\n2 3\n3 4\n",
            "For 1 pair listed both ways, the lines count as parallel links (--directed).",
        ),
        (
            "src,dst,length\na,b,1\nb,a,2\nb,c,1\nc,d,1\n",
            "For 1 pair listed both ways, the lines count as parallel links (--directed, or a "
            "link_id column).",
        ),
        ("1 2 3\n2 1 4\n", "Merged the two directions' unequal weights of 1 link."),
        (
            "link_id,src,dst\nL1,a,b\nL2,b,a\nL3,b,c\nL4,c,b\n",
            "Kept only the link_id from src to dst of 2 circuits with a different one in each "
            "direction.",
        ),
    ],
)
def test_opposite_lines_are_an_assumption_only_without_directions(write, text, expected):
    assert expected in ts.pagerank(write(text)).assumptions
    assert ts.pagerank(write(text), directed=True).assumptions == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["degrees"], ["Degrees ignore weights."]),
        (["spectrum"], ["The spectrum ignores directions."]),
        (["spectrum", "--matrix", "similarity"], []),
        (["cluster"], ["Clustering ignores directions."]),
        (["measure", "--only", "cores"], ["Most measures ignore directions and weights."]),
        (["simulate", "attack"], ["The simulation ignores directions and weights."]),
        (["pagerank"], []),
    ],
)
def test_analysis_names_only_link_data_that_it_ignores(write, capsys, arguments, expected):
    def list_ignored(text, *options):
        assert main([*arguments, "--json", str(write(text)), *options]) == 0
        assumptions = json.loads(capsys.readouterr().out)["assumptions"]
        return [sentence for sentence in assumptions if "ignore" in sentence]

    assert list_ignored("1 2 5\n2 3 7\n1 3 9\n", "--directed") == expected
    assert list_ignored("1 2\n2 3\n1 3\n") == []


def test_description_names_length_column_and_capacity_unit(write):
    result = ts.pagerank(write("src,dst,metric,capacity\na,b,5,10G\nb,c,7,40G\n"))
    assert result.summary[0].endswith(
        "Lengths are the column metric. Capacities and demands are in Gbit/s."
    )


def test_diff_attributes_each_assumption_to_its_graph(write):
    before, after = write("1 2 5\n2 3 7\n3 3 1\n"), write("1|2|-1\n2|3|0\n")
    result = ts.diff(before, after, largest_component=True)
    assert result.assumptions == [
        "All results are for the subgraph selected by --largest-component.",
        "Before: Dropped 1 self-loop.",
        "These link attributes are not compared: weight.",
        "Only one graph has AS relationships, so they are not compared.",
    ]
    assert [sentence[:14] for sentence in result.summary[4:6]] == [
        "Before: 3 node",
        "After: 3 nodes",
    ]


def test_trend_collapses_assumptions_of_many_snapshots(write):
    paths = [
        write("1 2\n2 3\n3 4\n" + "4 4\n" * (month - 1), f"2025{month:02}01.txt")
        for month in range(1, 6)
    ]
    assert ts.trend(paths, k=1).assumptions == [
        "2025-05-01, and likewise 3 other graphs: Dropped 4 self-loops."
    ]


def test_compare_reports_every_graph_and_omitted_parts(write):
    first, second = write("1 2\n2 3\n", "first.txt"), write("1 2\n3 4\n4 4\n", "second.txt")
    loop, disconnected = ts.compare([first, second], k=2, cores="none").assumptions
    assert loop == "second.txt: Dropped 1 self-loop."
    assert disconnected.startswith("second.txt: The graph is disconnected")
    graph = nx.path_graph(26)
    nx.set_node_attributes(graph, {node: f"site{node // 2}" for node in graph}, "site")
    assert ts.compare(graph, by="site", k=2, cores="none").assumptions == [
        "Only the 12 largest of 13 parts by site are compared."
    ]
