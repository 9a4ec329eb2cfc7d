"""The docstrings' examples, and the manual's commands that need no network or cluster."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import networkx as nx
import pyarrow as pa
import pytest

import topospectra as ts
from topospectra.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_MORE = r"https?://|sync as-|topospectra run |--models inet|DIR|graphframe"
# The ASes that the manual names, as new customers and peers of a generated graph's first two.
NAMED_ASES = "174|3356|0\n1|174|-1\n2|3356|-1\n1|6939|-1\n174|5408|-1\n3356|15169|-1\n"
FILES = {
    "edges.csv": "from,to\na,b\nb,c\nc,a\nc,d\n",
    "backbone.csv": "a,b,km,gbps\nA,B,5,10\nB,C,5,10\nC,A,9,40\n",
    "backbone.txt": "A B 5\nB C 5\n",
    "demand.csv": "from,to,traffic\nA,C,4\n",
    "flows.csv": "day,from_router,to_router,bytes\nmon,r1,r2,9\n",
    "incoming/20250901.txt": "1 2\n",
}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A folder with a file of each name that the manual uses."""
    folder = tmp_path_factory.mktemp("examples")
    ts.generate("internet", nodes=150, out=folder / "as-rel.txt")
    with open(folder / "as-rel.txt", "a") as file:
        file.write(NAMED_ASES)
    (folder / "incoming").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    nx.write_gml(nx.karate_club_graph(), folder / "karate.gml")
    ts.export(folder / "as-rel.txt", out=folder / "20250901.as-rel2.txt.bz2")
    for date in ("2025-08-01", "2025-09-01"):
        ts.ingest(folder / "as-rel.txt", store=folder / "store", dataset="as-rel", date=date)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "work"))
    names = {}
    for language, block in re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text()):
        if language == "python" and not re.search(NEEDS_MORE, block):
            exec(block, names)
        for line in re.findall(r"(?m)^topospectra [^|\n]*", block):
            if not re.search(NEEDS_MORE, line):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize(
    "name", [name for name in ts.__all__ if ">>>" in (getattr(ts, name).__doc__ or "")]
)
def test_the_docstrings_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, names = doctest.DocTestRunner(verbose=False), {"ts": ts, "nx": nx, "pa": pa}
    for example in doctest.DocTestFinder().find(getattr(ts, name), globs=names):
        runner.run(example)
    assert runner.tries > runner.failures == 0
