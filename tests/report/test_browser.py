import csv
import shutil
from xml.etree import ElementTree

import networkx as nx
import pytest
from playwright.sync_api import sync_playwright

import topospectra as ts

NAMES = {
    0: "<img src=x onerror=alert(1)>",
    33: "$\\frac{a$ \"b\" 'c'",
    32: "=1+1",
    2: "</svg>{{7*7}}\x1b",
    31: "_東京",
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out, karate = tmp_path_factory.mktemp("pages"), nx.karate_club_graph()
    nx.set_node_attributes(karate, NAMES, "name")
    options = {"format": "csv", "out": out}
    for date in ("2025-08-01", "2025-09-01"):
        ts.ingest(karate, store=out / "store", dataset="club", date=date)
    ts.analyze(karate, **options)
    ts.trend(out / "store/club", **options)
    ts.whatif(karate, cut=(0, 31), **options)
    ts.cluster(karate, method=["leiden", "average"], k=[2, 4], **options)
    ts.compare(karate, models="gnm", seeds=2, k=5, format="csv", out=out / "compare")
    return out


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize("name", ["report", "trend", "whatif", "cluster", "compare/compare"])
def test_pages_open_offline_without_errors(out, browser, name):
    page, url, events = browser.new_page(), (out / f"{name}.html").as_uri(), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: events.append(request.url))
    page.goto(url)
    assert page.locator("figure svg").count() > 0
    assert page.locator("img").count() == 0
    assert events == [url]


def test_tables_sort_and_search(out, browser):
    page = browser.new_page()
    page.goto((out / "report.html").as_uri())
    section = page.locator("section", has=page.get_by_role("heading", name="Top nodes"))

    def column(name):
        position = section.locator("th").all_inner_texts().index(name) + 1
        return section.locator(f"tbody tr:visible td:nth-child({position})").all_inner_texts()

    degrees = sorted(degree for _, degree in nx.karate_club_graph().degree)
    for expected in (degrees, degrees[::-1]):
        section.get_by_role("button", name="degree").click()
        assert list(map(int, column("degree"))) == expected
    section.get_by_role("searchbox").fill("<IMG")
    assert column("name") == [NAMES[0]]


def test_names_stay_text_in_figures_and_spreadsheets(out):
    texts = {
        file.stem: "".join(ElementTree.parse(file).getroot().itertext())
        for file in out.glob("*.svg")
    }
    for node in (33, 32, 31):
        assert NAMES[node] in texts["stress"]
    assert NAMES[33] in texts["trend"]
    with open(out / "pagerank.csv", newline="") as file:
        names = {row["node"]: row["name"] for row in csv.DictReader(file)}
    assert (names["32"], names["33"]) == ("'=1+1", NAMES[33])
