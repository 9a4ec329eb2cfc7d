"""Ties and preferences under policy routing."""

import numpy as np
import pyarrow as pa
import pytest

import topospectra as ts
from tests import naive_routing as naive
from tests.graphs import by_node

TWO_PROVIDERS = "".join(f"{provider}|{stub}|-1\n" for provider in (70, 80) for stub in (4, 5, 6))


@pytest.mark.parametrize(
    ("options", "expected"), [({}, {70: 3, 80: 3}), ({"ties": "lowest"}, {70: 6, 80: 0})]
)
def test_tied_providers_share_transit(write, running, options, expected):
    ends = {"sources": [4, 5, 6], "targets": [4, 5, 6]}
    result = ts.stress(write(TWO_PROVIDERS), routing="policy", **ends, **options, **running)
    assert by_node(result["transit"], "transit").items() >= expected.items()


@pytest.mark.parametrize(
    ("preference", "expected"), [("relationship", [1, 2, 3, 4]), ("length", [1, 4])]
)
def test_preference_selects_route(write, preference, expected):
    path = write("1|2|-1\n2|3|-1\n3|4|-1\n1|4|0\n")
    assert (
        ts.reach(path, node=1, to=4, preference=preference)["route"]["node"].to_pylist() == expected
    )


def test_shorter_peer_route_is_not_exported_to_providers(write):
    path = write("9|1|-1\n1|2|-1\n2|3|-1\n1|3|0\n")
    kinds = by_node(ts.reach(path, node=9, preference="length")["destinations"], "kind")
    assert kinds[3] == "unreachable"


@pytest.mark.parametrize("command", [ts.stress, ts.traffic, ts.linkrank])
def test_policy_option_without_policy_routing_is_refused(write, command):
    with pytest.raises(ts.UsageError, match="--preference length applies only to --routing policy"):
        command(write(TWO_PROVIDERS), preference="length")


def compute_renumbered_loads(rows, seed, **options):
    """Route with shuffled AS numbers. Return both ways' loads in the order of `rows`."""
    ids, ends = np.unique(rows[:, :2], return_inverse=True)
    src, dst = np.random.default_rng(seed).permutation(len(ids))[ends].T
    links = pa.table({"provider": src, "customer": dst, "relationship": rows[:, 2]})
    table = ts.stress(links, routing="policy", **options)["stress"]
    table = table.sort_by([("src", "ascending"), ("dst", "ascending")])
    positions = np.argsort(np.lexsort([np.maximum(src, dst), np.minimum(src, dst)]))
    loads = np.array([table["forward"], table["backward"]])[:, positions]
    return np.where(src < dst, loads, loads[::-1])


@pytest.mark.parametrize("preference", ["relationship", "length"])
def test_renumbering_changes_no_load(preference):
    for seed in range(6):
        rows = np.array(naive.as_graph(seed, size=60))
        first, second = (
            compute_renumbered_loads(rows, permutation, preference=preference)
            for permutation in (1, 2)
        )
        assert first == pytest.approx(second, rel=1e-9, abs=1e-9)


def test_renumbering_snapshot_changes_no_load(data):
    path = data / "caida/20100101.as-rel.txt"
    rows = np.loadtxt(path, int, delimiter="|", usecols=(0, 1, 2))
    first, second = (compute_renumbered_loads(rows, seed) for seed in (1, 2))
    np.testing.assert_allclose(first, second, rtol=1e-9, atol=1e-9)


def test_report_headline_holds_under_both_preferences(write):
    # Preferring customers, the stubs of 1 reach those of 5 down the chain 1 > 2 > 3 > 4 > 5.
    rows = ["1|2|-1", "2|3|-1", "3|4|-1", "4|5|-1", "1|5|0", "1|6|-1"]
    for provider, first, count in ((1, 100, 30), (5, 200, 30), (6, 300, 9)):
        rows += [f"{provider}|{first + stub}|-1" for stub in range(count)]
    graph = ts.read(write("\n".join(rows) + "\n"))
    shares = [
        ts.stress(graph, routing="policy", preference=preference).to_dict("stress", "share")
        for preference in ("relationship", "length")
    ]
    expected = max(shares[0], key=lambda link: min(by_link[link] for by_link in shares))
    assert expected != next(iter(shares[0]))
    for routing, run_key in (("shortest", "other_stress"), ("policy", "stress")):
        result = ts.analyze(graph, routing=routing, k=3)
        headline = result.run[run_key]["headline"]
        assert (headline["src"], headline["dst"]) == expected
        assert headline["share_by_length"] == pytest.approx(shares[1][expected])
        assert result.run["other_stress"]["exact"]
    assert "of all routed AS pairs" in result.pages["report.html"]
    assert "of all traffic" not in result.pages["report.html"]
