"""Every routing under every kind of demand."""

from collections import Counter
from importlib import resources

import igraph
import numpy as np
import pytest
import topohub

import topospectra as ts
from tests import naive_routing as naive
from tests.graphs import by_link, by_node

ROUTINGS = ["shortest", "single", "ecmp", "policy"]
DEMANDS = ["uniform", "matrix", "gravity", "few sources", "few targets"]
SHAPES = [("twins", None), ("disconnected", None), ("directed", None), ("grid", [0.1, 0.2, 0.3])]
SNDLIB = sorted(
    file.name.removesuffix(".json") for file in (resources.files(topohub) / "data/sndlib").iterdir()
)


def check(case, options, demand):
    paths, result = case.paths(), case.stress(**options)
    on_arcs, through = naive.loads(paths, demand)
    assert naive.arcs_of(result["stress"]) == pytest.approx(on_arcs)
    assert by_node(result["transit"], "transit") == pytest.approx(
        {n: through[n] for n in case.nodes}, abs=1e-9
    )
    *routed, lost = result["routes"].to_pylist()
    wanted = [pair for pair, volume in demand.items() if volume]
    traffic = sum(demand[pair] for pair in wanted if pair in paths)
    assert (sum(row["pairs"] for row in routed), lost["pairs"]) == (
        len(paths.keys() & wanted),
        len(wanted - paths.keys()),
    )
    assert sum(row["traffic"] for row in routed) == pytest.approx(traffic)
    assert sum(row["hops"] for row in routed) == pytest.approx(on_arcs.total())
    assert sum(result["stress"]["share"].to_pylist()) * traffic == pytest.approx(on_arcs.total())


@pytest.mark.parametrize("demand", DEMANDS)
@pytest.mark.parametrize("routing", ROUTINGS)
def test_equals_routing_each_pair(case_here, write, routing, demand):
    for seed, (family, lengths) in enumerate(SHAPES * (5 if routing == "policy" else 1)):
        case = case_here(routing, family, seed, lengths)
        check(case, *case.demand(demand, write))


@pytest.mark.parametrize(("routing", "demand"), list(zip(ROUTINGS, DEMANDS[1:], strict=True)))
def test_on_each_engine(case, write, routing, demand):
    case = case(routing, "core with trees", 1)
    check(case, *case.demand(demand, write))


def test_ecmp_splits_at_each_hop(read):
    graph = read("s-a s-b a-c a-d b-e c-t d-t e-t")
    loads = {
        r: by_link(ts.stress(graph, routing=r, sources="s", targets="t")["stress"])
        for r in ("shortest", "ecmp")
    }
    assert loads["shortest"]["a", "s"] == pytest.approx(2 / 3)
    assert (loads["ecmp"]["a", "s"], loads["ecmp"]["a", "c"]) == (1 / 2, 1 / 4)


@pytest.mark.parametrize("name", SNDLIB)
def test_ecmp_equals_topohubs(write, name):
    links = topohub.get(f"sndlib/{name}")["edges"]
    graph = write("".join(f"{link['source']} {link['target']}\n" for link in links))
    loads = naive.arcs_of(ts.stress(graph, routing="ecmp")["stress"])
    wanted = {(link["source"], link["target"]): link["ecmp_fwd"]["uni"] for link in links}
    wanted |= {(link["target"], link["source"]): link["ecmp_bwd"]["uni"] for link in links}
    assert {arc: 100 * load / max(loads.values()) for arc, load in loads.items()} == pytest.approx(
        wanted, abs=0.0051
    )


def test_lengths_equal_igraph_on_a_snapshot(data, write):
    rows = np.loadtxt(data / "caida/19980201.as-rel.txt", int, delimiter="|", usecols=(0, 1))
    lengths = np.random.default_rng(0).integers(1, 9, len(rows))
    text = "a b km\n" + "".join(
        f"{a} {b} {km / 10}\n" for (a, b), km in zip(rows, lengths, strict=True)
    )
    wanted = igraph.Graph.TupleList(rows.tolist()).edge_betweenness(weights=lengths.tolist())
    loads = by_link(ts.stress(write(text), length="km")["stress"])
    assert [loads[tuple(sorted(row))] for row in rows.tolist()] == pytest.approx(
        2 * np.array(wanted)
    )


def test_utilisation_is_by_direction_over_the_parallel_links(write):
    graph = write("src,dst,capacity\na,b,10\na,b,10\nb,c,\n")
    table = ts.stress(graph, demand=write("a,c,5\nb,a,1\n"))["stress"]
    assert by_link(table, "forward_utilisation") == {("a", "b"): 0.25, ("b", "c"): None}
    assert by_link(table, "backward_utilisation")["a", "b"] == 0.05


@pytest.mark.parametrize("seed", range(12))
def test_policy_paths_equal_a_simulation_of_bgp(case_here, seed):
    case = case_here("policy", None, seed)
    preference = case.options["preference"]
    routes = {target: naive.bgp(case.rows, target, seed, preference) for target in case.nodes}
    result = case.stress()
    kinds = Counter(kind for t, own in routes.items() for s, (kind, _) in own.items() if s != t)
    assert result["routes"]["pairs"].to_pylist()[:3] == [kinds[kind] for kind in naive.KINDS]

    plain = igraph.Graph.TupleList((str(a), str(b)) for a, b, _ in case.rows)
    extra = Counter(
        len(path) - 1 - plain.distances(str(s), str(t))[0][0]
        for (s, t), [(path, _), *_] in case.paths().items()
    )
    assert dict(zip(*result["detours"].select([0, 1]).to_pydict().values(), strict=True)) == extra
    for source in case.rng.sample(case.nodes, 3):
        for target in set(case.nodes) - {source}:
            route = ts.reach(case.graph, node=source, to=target, **case.options)["route"]
            route = route["node"].to_pylist()
            assert tuple(route) == routes[target].get(source, (None, ()))[1]


def test_the_cases_of_policy(write):
    graph = ts.read(write("1|3|-1\n2|4|-1\n3|5|-1\n4|6|-1\n3|7|-1\n4|7|-1\n1|2|0\n5|6|0\n"))
    assert ts.reach(graph, node=3, to=4)["route"]["node"].to_pylist() == [3, 1, 2, 4]
    impact = dict(
        zip(
            *ts.whatif(graph, routing="policy", cut="1,2")["impact"].to_pydict().values(),
            strict=True,
        )
    )
    assert impact["routed_pairs_after"] == 42 - 16

    graph = ts.read(write("1|2|-1\n2|3|-1\n3|4|-1\n1|4|0\n"))
    assert [
        by_node(ts.reach(graph, node=a)["destinations"], "hops")[b] for a, b in ((1, 4), (4, 1))
    ] == [3, 1]

    result = ts.stress(write("1|2|-1\n2|3|-1\n3|1|-1\n"), routing="policy")
    assert result["routes"]["pairs"].to_pylist() == [6, 0, 0, 0]
    assert "1 > 2 > 3 > 1" in result.summary[-1]


@pytest.mark.parametrize(
    "text",
    [
        "1,2,1.5\n3,1,2\n",
        "\ufeffTraffic, May\r\n\r\nOrigin;Destination;Gbps;Note\r\n"
        "AS1;2;1,5;x\r\n3;1;1\r\n3;1;1;\r\n2;2;9\r\n",
        "a\tb\tmbps\n1\t2\t1.5\n3.0\t1\t2\n",
        ",1,2,3\n1,,1.5,0\n2,0,-,0\n3,2,0,\n",
        "from/to;3;2;1\n3;0;0;2\n1;0;1,5;0\n2;0;0;0\n",
        "1 2 3\n1 0 1.5 0\n2 0 0 0\n3 2 0 0\n",
    ],
)
def test_a_demand_file_as_people_save_it(write, text):
    table = ts.stress(write("1 2\n2 3\n"), demand=write(text))["stress"]
    assert naive.arcs_of(table) == {(1, 2): 1.5, (3, 2): 2, (2, 1): 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,1\n1,9,1\n", "line 2: the graph has no node '9'"),
        ("1,2,1\n1,3,\n", "line 2: expected a source, a destination and a demand"),
        ("1,2,1\n1,3,-1\n", "line 2: the demand -1.0 is negative"),
        ('1,2,1\n1,3,"1,234"\n', "line 2: the demand '1,234' is not a plain number"),
        ("1,2,1,5\n", "found 4 fields"),
        ("src,dst,peak,mean\n1,2,3,4\n", "name its columns"),
    ],
)
def test_an_unclear_demand_file_is_refused(write, text, cause):
    with pytest.raises(ts.DataError, match=cause):
        ts.stress(write("1 2\n2 3\n"), demand=write(text))


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        (ts.stress, {"routing": "policy"}, "needs AS relationships"),
        (ts.reach, {"node": 1}, "needs AS relationships"),
        (ts.stress, {"sources": 9}, "--sources: the graph has no node '9'"),
        (ts.stress, {"sources": 1, "targets": 1}, "no two nodes"),
        (ts.stress, {"demand": "gravty"}, "is not uniform, gravity"),
        (ts.stress, {"demand": "gravity:people"}, "give --node-data"),
        (ts.stress, {"error": 0.1, "exact": True}, "--error excludes"),
        (ts.whatif, {"cut": (1, 3)}, "--cut 1,3: the graph has no such link"),
        (ts.whatif, {"cut": "1,2,2"}, "how many of its parallel links"),
        (ts.whatif, {"add": "1,3,peer"}, "takes nothing"),
        (ts.whatif, {}, "say what changes"),
    ],
)
def test_bad_requests(write, command, options, cause):
    with pytest.raises(ts.UsageError, match=cause):
        command(write("1 2\n2 3\n"), **options)


def test_the_bound_holds_for_all_links_at_once(tmp_path):
    ts.generate("barabasi-albert", nodes=1500, out=tmp_path / "graph.txt")
    graph, order = ts.read(tmp_path / "graph.txt"), [("src", "ascending"), ("dst", "ascending")]
    exact, held = np.array(ts.stress(graph)["stress"].sort_by(order)["stress"]), 0
    for seed in range(200):
        result = ts.stress(graph, error=0.1, confidence=0.9, seed=seed)
        details = result.run["stress"]
        assert details["sources"] < 1500
        held += (
            np.abs(result["stress"].sort_by(order)["stress"] - exact).max()
            <= 0.1 * details["bound"]["demand"]
        )
    assert held >= 180
