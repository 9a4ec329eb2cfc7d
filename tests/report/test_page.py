import re

import networkx as nx
import numpy as np
import pytest

import topospectra as ts
from tests.graphs import FAMILIES, awkward, rows_of


def test_the_report_of_an_as_graph(tmp_path):
    ts.generate("internet", nodes=500, out=tmp_path / "sample.txt")
    result = ts.analyze(tmp_path / "sample.txt", out=tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    headings = {"Degrees", "Spectrum", "Groups", "Map of the core", "Top ASes"}
    assert headings | {"Top links by BGP policy"} < set(re.findall("<h2>(.*)</h2>", page))
    top = result["stress"].to_pylist()[0]
    policy = ts.stress(tmp_path / "sample.txt", routing="policy").to_dict("stress")
    cells = [
        1,
        top["src"],
        top["dst"],
        f"{top['stress']:,.6g}",
        f"{policy[top['src'], top['dst']]:,.6g}",
    ]
    assert "".join(f"<td>{cell}</td>" for cell in cells) in page
    figures = list(tmp_path.glob("out/*.svg"))
    assert len(figures) == page.count("<svg") >= 4
    for figure in figures:
        assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert figure.with_suffix(".parquet").exists()


def test_the_map_is_the_walks_second_and_third_vectors():
    network = nx.karate_club_graph()
    matrix, table = nx.to_numpy_array(network, weight=None), ts.analyze(network)["map"]
    walk = matrix / matrix.sum(axis=1, keepdims=True)
    for name, value in zip("xy", np.sort(np.linalg.eigvals(walk).real)[[-2, -3]], strict=True):
        assert walk @ table[name].to_numpy() == pytest.approx(value * table[name].to_numpy())


@pytest.mark.parametrize("family", list(FAMILIES)[:11])
def test_awkward_graphs_show_no_nan(write, family):
    network = awkward(family, 0)
    path = write("".join(f"{a} {b}\n" for a, b in rows_of(network)))
    page = ts.analyze(path, directed=network.is_directed(), samples=1).pages["report.html"]
    assert "Top links (estimated)" in page
    page += ts.cluster(path).pages["cluster.html"]
    if network.number_of_edges() > 1:
        page += ts.whatif(path, cut=rows_of(network)[0]).pages["whatif.html"]
    assert not re.search(r"\b(nan|inf|None)\b", page)


def test_a_page_names_no_folder(write, tmp_path):
    names = write("node,name\n1,One\n", "names.csv")
    page = ts.cluster(write("1 2\n2 3\n"), node_data=names).pages["cluster.html"]
    assert "names.csv" in page
    assert tmp_path.name not in page
