"""Real files, as their publishers ship them."""

import numpy as np
import pytest

import topospectra as ts
from tests.graphs import by_node, links_of

COUNTS = {
    "caida/19980101.as-rel.txt.bz2": (3233, 5773, {"format": "caida"}),
    "caida/19980201.as-rel.txt": (3348, 6093, {}),
    "caida/20000101.as-rel.txt": (6518, 12_741, {}),
    "caida/20050101.as-rel.txt": (18_962, 48_378, {}),
    "caida/20100101.as-rel.txt": (33_486, 94_797, {}),
    "caida/20150101.as-rel.txt": (46_172, 176_994, {"repeats": 6}),
    "caida/20230101.as-rel.txt.bz2": (74_859, 380_537, {}),
    "caida/20250901.as-rel.txt.bz2": (78_638, 493_350, {}),
    "ark/caida_aslinks.txt": (None, None, {"direct_lines": 1915, "indirect_lines": 1085}),
    "mrt/bview.20020722.2337.gz": (None, None, {"format": "bgp"}),
    "snap/as19971108.txt": (3015, 5156, {"both_ways": True}),
    "snap/as20000102.txt": (6474, 12_572, {"self_loops": 1323}),
    "snap/as-caida20070917.txt": (8020, 18_203, {"both_ways": True}),
    "newman/internet_routers-22july06.gml.zip": (22_963, 48_436, {"format": "gml"}),
    "metis/as-22july06.graph": (22_963, 48_436, {"format": "metis"}),
    "metis/karate.graph": (34, 78, {}),
    "konect/download.tsv.as-caida20071105.tar.bz2": (26_475, 53_381, {"format": "konect"}),
    "konect/out.opsahl-powergrid": (4941, 6594, {}),
    "konect/foodweb-baydry.konect": (128, 2137, {"columns": {"src": 1, "dst": 2, "weight": 3}}),
    "large/download.tsv.com-dblp.tar.bz2": (317_080, 1_049_866, {}),
    "topozoo/Abilene.graphml": (11, 14, {"format": "graphml"}),
    "topozoo/Geant2012.graphml": (40, 61, {}),
    "topozoo/Geant2012.gml": (40, 61, {}),
    "classics/karate.gml.zip": (34, 78, {}),
    "classics/lesmiserables.gml.zip": (77, 254, {}),
    "classics/power.gml.zip": (4941, 6594, {}),
    "classics/celegansneural.gml": (297, 2345, {}),
    "classics/football.gml": (115, 613, {}),
    "classics/email-Eu-core.txt": (1005, 16_064, {}),
    "pajek/us-air97.net.zip": (332, 2126, {"format": "pajek"}),
    "mtx/chesapeake.mtx": (39, 170, {"format": "matrix-market"}),
    "contacts/workplace_InVS15_tij.dat.gz": (217, None, {"format": "contacts", "rows": 78_249}),
    "graphalytics/example/example-directed.e": (10, 17, {"format": "graphalytics"}),
    "graphalytics/example/example-undirected.v": (9, 12, {}),
}


@pytest.mark.parametrize("name", COUNTS)
def test_reads_to_its_counts(data, running, name):
    nodes, links, reading = COUNTS[name]
    with ts.read(data / name, **running) as graph:
        assert (graph.node_count, graph.link_count) == (
            nodes or graph.node_count,
            links or graph.link_count,
        )
        assert reading.items() <= graph.origin.reading.items()
        assert graph.directed == any(word in name for word in ("foodweb", "celegans", "-directed"))


def test_the_truncated_table_is_refused(data, running):
    with pytest.raises(ts.DataError, match="truncated"):
        ts.read(data / "mrt/rib.20140523.0600_firstMB.bz2", **running)


def test_an_adjacency_list_is_not_misread(data):
    with pytest.raises(ts.DataError, match=r", line \d+"):
        ts.read(data / "graphalytics/pr/dir-input")


def test_the_two_copies_of_the_2006_graph_are_one_graph(data):
    names = ("newman/internet_routers-22july06.gml.zip", "metis/as-22july06.graph")
    gml, metis = (ts.read(data / name) for name in names)
    degrees = [ts.degrees(graph)["degrees"] for graph in (gml, metis)]
    assert degrees[0]["degree"] == degrees[1]["degree"]
    assert degrees[0]["node"][0].as_py() == 701  # the label, not the id
    for matrix in ("adjacency", "normalized"):
        spectra = [ts.spectrum(g, k=20, matrix=matrix)["eigenvalues"][1] for g in (gml, metis)]
        assert np.allclose(*spectra, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "options"),
    [("bview.20020722.2337.gz", {}), ("bview.ipv4_unicast_add_path.gz", {"keep_reserved": True})],
)
def test_mrt_equals_its_text(data, name, options):
    binary, text = (ts.read(data / "mrt" / file, **options) for file in (name, f"{name}.bgp.gz"))
    assert links_of(binary) == links_of(text)
    counts = [text.origin.reading[kind] for kind in ("routes", "looping_routes", "other_ip_routes")]
    assert options or sum(counts) == 115_521
    assert options == {} or (65010, 65011) in links_of(text)


def test_snaps_reversed_codes_leave_the_largest_ases_almost_no_providers(data):
    top = ts.degrees(data / "snap/as-caida20070917.txt")["degrees"][:3].to_pylist()
    assert all(row["customers"] > 20 * row["providers"] for row in top)


@pytest.mark.parametrize("name", ["example-directed", "example-undirected"])
def test_graphalytics_pagerank_ignores_the_weights(data, name):
    folder = data / "graphalytics/example"
    wanted = dict(np.loadtxt(folder / f"{name}-PR"))
    ranks = ts.pagerank(folder / f"{name}.e", iterations=2)["pagerank"]
    assert by_node(ranks, "pagerank") == pytest.approx(wanted, rel=1e-4)


def test_registries_name_the_ases(data):
    graph = data / "caida/20250901.as-rel.txt.bz2"
    tables = [
        data / "asmeta/delegated-afrinic-extended-latest",
        data / "asmeta/20260101.as-org2info.txt.gz",
    ]
    result = ts.degrees(graph, node_data=tables)
    assert by_node(result["degrees"], "name")[3356] == "LEVEL3"
    assert result.run["node_data"][1]["date"] == "2026-01-01"
    assert "registration" in " ".join(result.summary)
    namibia = ts.read(graph, node_data=tables[0], where="country=NA").nodes
    assert set(namibia["continent"].to_pylist()) == {"Africa"}


def test_the_organisations_table_reads_to_its_counts(data, tmp_path):
    stored = ts.ingest(data / "asmeta/20260101.as-org2info.txt.gz", store=tmp_path)
    assert stored.run["manifest"]["table"] == {"nodes": 120_055, "format": "as-org2info"}
    assert (
        ts.ingest(data / "asmeta/delegated-afrinic-extended-latest", store=tmp_path)
        .run["snapshot"]
        .endswith("@2024-01-05")
    )
