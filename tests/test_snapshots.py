"""The whole job on two real CAIDA snapshots, against reference values from other tools."""

import pytest

import topospectra as ts
from tests.graphs import by_link, by_name, by_node

SMALL, LARGE = "caida/20020101.as-rel.txt", "caida/20250901.as-rel2.txt.bz2"


@pytest.mark.parametrize(
    ("running", "name"),
    [
        ("local", SMALL),
        ("local", LARGE),
        pytest.param("spark", SMALL, marks=pytest.mark.spark),
        pytest.param("spark", LARGE, marks=[pytest.mark.spark, pytest.mark.slow]),
    ],
    indirect=["running"],
)
def test_matches_the_reference(data, expected, running, name):
    wanted = expected[name]
    with ts.read(data / name, **running) as graph:
        assert (graph.node_count, graph.link_count) == (wanted["nodes"], wanted["links"])
        result = ts.analyze(graph, k=10, routing="policy")

        degrees = result["degrees"]
        assert by_node(degrees[:3], "degree") == dict(wanted["top_degree"])
        assert sum(degrees["customers"].to_pylist()) == wanted["provider_links"]
        assert sum(degrees["peers"].to_pylist()) == 2 * wanted["peer_links"]

        for damping, ranked in ((0.85, result), (0.95, ts.pagerank(graph, damping=0.95))):
            top = dict(wanted[f"pagerank_{damping}"])
            assert by_node(ranked["pagerank"][:5], "pagerank") == pytest.approx(top, abs=2e-10)

        spectra = {m: ts.spectrum(graph, k=10, matrix=m) for m in ("adjacency", "similarity")}
        for matrix, spectrum in (spectra | {"normalized": result}).items():
            values = spectrum["eigenvalues"]["eigenvalue"].to_pylist()
            assert values == pytest.approx(wanted[matrix], abs=1e-9)
        assert len(spectra["similarity"]["eigenvectors"]) == wanted["similarity_nodes"]

        top = {(src, dst): load for src, dst, load in wanted["stress_top"]}
        assert result.run["stress"]["exact"]
        assert result.run["other_stress"]["exact"]
        stress = result["shortest_stress"]
        assert by_link(stress[:5]) == pytest.approx(top, abs=1e-3)
        assert stress["stress"].to_numpy().sum() == pytest.approx(wanted["stress_total"], abs=0.1)

        routes, counts = result["routes"], wanted["policy"]
        kinds = ("via_customer", "via_peer", "via_provider", "unreachable")
        assert routes["pairs"].to_pylist() == [counts[kind] for kind in kinds]
        assert sum(routes["hops"].to_pylist()) == counts["total_hops"]

    assert ts.read(data / name, core=3).node_count == wanted["core3_nodes"]


def test_the_rank_exponent_of_2002(data):
    fits = by_name(ts.degrees(data / "caida/20020101.as-rel.txt")["fits"])
    assert fits["rank_exponent"] == pytest.approx(-0.7527, abs=5e-5)
