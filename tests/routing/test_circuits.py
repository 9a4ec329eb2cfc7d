"""Parallel links, and lengths and capacities by direction, through every routing and what-if."""

import itertools
import random
from collections import Counter, defaultdict

import networkx as nx
import pytest

import topospectra as ts
from tests import naive_circuits as naive
from tests.graphs import by_link, by_name, by_node
from topospectra.routing import load_changes

ROUTINGS = ["shortest", "single", "ecmp"]


def create_case(write, seed, **options):
    """Return the circuits, their graph, the demand and the options for that demand."""
    circuits, rng = naive.create_circuits(seed), random.Random(seed)
    graph = ts.read(write(naive.format_csv(circuits)), partitions=2, **options)
    pairs = list(itertools.permutations(graph.ids.to_pylist(), 2))
    if seed % 4 < 2:
        return circuits, graph, dict.fromkeys(pairs, 1), {}
    demand = {pair: rng.choice([1, 2.5, 30]) for pair in rng.sample(pairs, len(pairs) // 2)}
    text = "".join(f"{src},{dst},{volume}\n" for (src, dst), volume in demand.items())
    return circuits, graph, demand, {"demand": write("src,dst,demand\n" + text)}


def get_arc_loads(table, suffix=""):
    loads = Counter()
    for row in table.to_pylist():
        loads[row["link_id"], row["src"], row["dst"]] = row[f"forward{suffix}"] or 0
        loads[row["link_id"], row["dst"], row["src"]] = row[f"backward{suffix}"] or 0
    return {arc: load for arc, load in loads.items() if load > 1e-9}


def get_link_maxima(circuits, utilisations):
    maxima = defaultdict(float)
    for circuit in circuits:
        link = tuple(sorted(circuit[1:3]))
        maxima[link] = max(maxima[link], utilisations.get(circuit.link_id, 0))
    return dict(maxima)


def check_stress(circuits, graph, demand, options, routing):
    expected = naive.route_circuits(circuits, demand, routing)
    result = ts.stress(graph, routing=routing, **options)
    assert get_arc_loads(result["circuits"]) == pytest.approx(+expected.loads)
    utilisations = result.to_dict("circuits", "utilisation")
    assert utilisations == pytest.approx(expected.utilisations)
    assert list(utilisations.values()) == sorted(utilisations.values(), reverse=True)
    forward, backward = (
        by_link(result["stress"], f"{way}_utilisation") for way in ("forward", "backward")
    )
    assert {link: max(forward[link], backward[link]) for link in forward} == pytest.approx(
        get_link_maxima(circuits, expected.utilisations)
    )


@pytest.mark.parametrize("routing", ROUTINGS)
def test_stress_matches_brute_force(write, routing):
    for seed in range(24):
        check_stress(*create_case(write, seed), routing)


@pytest.mark.parametrize("routing", ROUTINGS)
def test_failure_sweep_matches_brute_force(write, routing):
    for seed in range(8):
        check_sweep(*create_case(write, seed), routing)


def check_sweep(circuits, graph, demand, options, routing):
    normal = naive.route_circuits(circuits, demand, routing)
    states = {
        failed.link_id: naive.route_circuits(set(circuits) - {failed}, demand, routing)
        for failed in circuits
    }
    result = ts.whatif(graph, routing=routing, each_link=True, **options)
    failures = result["failures"].to_pylist()
    assert sorted(row["link_id"] for row in failures) == sorted(states)
    for row in failures:
        state = states[row["link_id"]]
        lost_pairs = normal.distances.keys() - state.distances.keys()
        assert row["pairs_lost"] == len(lost_pairs)
        assert row["traffic_lost"] == pytest.approx(sum(demand[pair] for pair in lost_pairs))
        assert row["max_utilisation"] == pytest.approx(max(state.utilisations.values()))
    keys = [(round(row["traffic_lost"], 6), round(row["max_utilisation"], 6)) for row in failures]
    assert keys == sorted(keys, reverse=True)

    states[None] = normal
    maxima = {
        cause: get_link_maxima(circuits, state.utilisations) for cause, state in states.items()
    }
    for row in result["worst"].to_pylist():
        link = row["src"], row["dst"]
        assert row["utilisation"] == pytest.approx(maxima[None][link])
        assert row["worst_utilisation"] == pytest.approx(
            max(by_ends[link] for by_ends in maxima.values())
        )
        cause = states[row["utilisation_cause_link_id"]]
        assert row["worst_utilisation"] == pytest.approx(cause.utilisations[row["link_id"]])


def apply_random_changes(circuits, nodes, rng):
    """Return the changed circuits, and the options for the same changes."""
    cut, failed = rng.sample(circuits, rng.randint(0, 2)), rng.sample(nodes, rng.random() < 0.3)
    options = {"cut": [circuit.link_id for circuit in cut], "fail": failed, "add": []}
    changed = [
        circuit for circuit in circuits if circuit not in cut and not {*circuit[1:3]} & {*failed}
    ]
    if not cut or rng.random() < 0.5:
        src, dst = rng.sample([node for node in nodes if node not in failed], 2)
        length, reverse_length = rng.choice([(1, 1), (2, 2), (1, 3)])
        text = f"{src},{dst},length={length},reverse_length={reverse_length},capacity=20"
        options["add"].append(text)
        changed.append(naive.Circuit(f"added {text}", src, dst, length, reverse_length, 20, 20, ""))
    return changed, options


def check_whatif(circuits, graph, demand, options, routing, seed):
    changed, changes = apply_random_changes(circuits, graph.ids.to_pylist(), random.Random(seed))
    before, after = (naive.route_circuits(rows, demand, routing) for rows in (circuits, changed))
    result = ts.whatif(graph, routing=routing, **changes, **options)
    assert get_arc_loads(result["circuits"], "_before") == pytest.approx(+before.loads)
    assert get_arc_loads(result["circuits"], "_after") == pytest.approx(+after.loads)
    impact = by_name(result["impact"])
    assert impact["max_utilisation_after"] == pytest.approx(max(after.utilisations.values()))
    old, new = before.distances, after.distances
    pairs = [pair for pair in demand if not {*pair} & {*changes["fail"]}]
    expected = {
        "lost": [pair for pair in pairs if pair in old and pair not in new],
        "gained": [pair for pair in pairs if pair in new and pair not in old],
        "lengthened": [pair for pair in pairs if pair in old and new.get(pair, 0) > old[pair]],
        "shortened": [pair for pair in pairs if pair in new and old.get(pair, 0) > new[pair]],
    }
    for name, outcome_pairs in expected.items():
        assert +Counter(by_node(result["affected"], name)) == Counter(
            src for src, _ in outcome_pairs
        )


@pytest.mark.parametrize("routing", ROUTINGS)
def test_whatif_matches_brute_force(write, monkeypatch, routing):
    # Graphs this small would otherwise always be routed twice in full.
    monkeypatch.setattr(load_changes, "MAX_FEW_ENDS", 1)
    for seed in range(40):
        check_whatif(*create_case(write, seed), routing, seed)


def test_circuits_match_brute_force_on_each_engine(write, running):
    placement = {"placement": "partitioned"} if running["engine"] == "spark" else {}
    case = create_case(write, 2, **running, **placement)
    check_stress(*case, "ecmp")
    check_sweep(*case, "ecmp")
    check_whatif(*case, "ecmp", seed=1)


def get_max_utilisation(write, links, demand, **options):
    result = ts.stress(write(links), routing="ecmp", demand=write(demand), **options)
    return result.run["stress"]["max_utilisation"]


@pytest.mark.parametrize(
    ("second_circuit", "expected"), [("x,y,7,800", 0.6), ("x,y,5,20", 3.0), ("x,y,5,200", 0.3)]
)
def test_only_shortest_circuits_carry_equal_shares(write, second_circuit, expected):
    links = f"src,dst,length,capacity\nx,y,5,200\n{second_circuit}\n"
    assert get_max_utilisation(write, links, "x,y,120\n") == pytest.approx(expected)


BACKUP = "src,dst,length,capacity\nx,y,2,80\nx,y,30,80\nx,z,2,20\nz,y,2,20\n"


def test_failure_prefers_detour_to_longer_parallel_circuit(write):
    options = {"routing": "ecmp", "demand": write("x,y,60\n")}
    result = ts.whatif(write(BACKUP), each_link=True, **options)
    assert by_name(result["impact"])["worst_utilisation"] == 3
    assert result["failures"]["link_id"][0].as_py() == "x-y#1"
    for cut in ("x-y#1", "y,x,x-y#1"):
        impact = by_name(ts.whatif(write(BACKUP), cut=cut, **options)["impact"])
        assert impact["max_utilisation_after"] == 3


@pytest.mark.parametrize(
    ("cut", "cause"),
    [("x,y,1", "parallel links differ.*x-y#1, x-y#2"), ("L9", "no link has this link_id")],
)
def test_ambiguous_or_unknown_circuit_is_refused(write, cut, cause):
    with pytest.raises(ts.UsageError, match=cause):
        ts.whatif(write(BACKUP), cut=cut)


def test_cutting_one_circuit_lists_link_whose_load_stays(write):
    links = write("src,dst,capacity\nx,y,10G\nx,y,10G\n")
    options = {"routing": "ecmp", "demand": write("x,y,8\n")}
    [row] = ts.whatif(links, cut="x,y,1", **options)["changes"].to_pylist()
    assert (row["change"], row["utilisation_before"], row["utilisation_after"]) == (0, 0.4, 0.8)
    impact = by_name(ts.whatif(links, add="y,x,capacity=2000M", **options)["impact"])
    assert impact["max_utilisation_after"] == pytest.approx(8 / 3 / 2)


def test_lengths_listed_by_direction_route_by_direction(write):
    links = "src,dst,metric\nx,y,1\ny,x,9\nx,z,2\nz,x,2\ny,z,2\nz,y,2\n"
    table = ts.stress(write(links), routing="ecmp", demand=write("y,x,5\nx,y,3\n"))["stress"]
    assert by_link(table, "forward") == {("x", "y"): 3, ("x", "z"): 0, ("y", "z"): 5}
    assert by_link(table, "backward") == {("x", "y"): 0, ("x", "z"): 5, ("y", "z"): 0}


def test_directed_file_with_unequal_lengths_routes_on_arcs(tmp_path):
    network = nx.complete_graph("xyz", nx.DiGraph)
    nx.set_edge_attributes(network, 1, "length")
    network.edges["y", "x"]["length"] = 50
    nx.write_graphml(network, tmp_path / "graph.graphml")
    loads = by_link(ts.stress(tmp_path / "graph.graphml")["stress"])
    assert (len(loads), loads["y", "x"], loads["x", "y"]) == (6, 0, 1)


@pytest.mark.parametrize("last_line", ["z,w,4\n", ""])
def test_one_odd_direction_changes_no_other_link(write, last_line):
    links = write(f"src,dst,capacity\nx,y,8\ny,x,8\ny,z,8\nz,y,8\nw,z,8\n{last_line}")
    result = ts.whatif(links, each_link=True, routing="ecmp")
    assert by_name(result["impact"])["links_that_disconnect"] == 3
    assert by_link(result["worst"], "utilisation") == {
        ("x", "y"): 3 / 8,
        ("y", "z"): 4 / 8,
        ("w", "z"): 3 / 4 if last_line else 3 / 8,
    }


def test_opposite_arcs_with_one_link_id_fail_together(write):
    links = write("link_id,src,dst\nA,x,y\nA,y,x\nB,y,z\nC,z,y\n")
    failures = ts.whatif(links, directed=True, each_link=True)["failures"]
    assert dict(
        zip(*failures.select(["link_id", "pairs_lost"]).to_pydict().values(), strict=True)
    ) == {
        "A": 4,
        "B": 2,
        "C": 2,
    }
    assert by_name(ts.whatif(links, directed=True, cut="x,y")["impact"])["pairs_lost"] == 4


@pytest.mark.parametrize(
    ("demand", "expected"),
    [
        ("y,z,70\nx,y,5\n", "The busiest link has no capacity: y - z"),
        ("x,y,9\nx,z,1\n", "no capacity for y - z"),
    ],
)
def test_missing_capacity_is_an_assumption(write, demand, expected):
    links, options = write("src,dst,capacity\nx,y,50\ny,z,\n"), {"demand": write(demand)}
    for result in (ts.stress(links, **options), ts.whatif(links, each_link=True, **options)):
        assert any(expected in sentence for sentence in result.assumptions)


def test_backup_without_capacity_is_an_assumption_of_the_sweep(write):
    links = write("src,dst,length,capacity\nx,y,1,50\nx,y,2,\n")
    assert "no capacity" not in " ".join(ts.stress(links).assumptions)
    assert "no capacity: x - y (x-y#2)" in " ".join(ts.whatif(links, each_link=True).assumptions)


def test_policy_loads_are_shared_among_circuits(write):
    links = write(
        "link_id,provider,customer,relationship,capacity\nA,1,2,-1,4\nB,1,2,-1,1\nC,1,3,-1,4\n"
    )
    utilisations = ts.stress(links, routing="policy").to_dict("circuits", "utilisation")
    assert utilisations == {"A": 1 / 4, "B": 1, "C": 2 / 4}


@pytest.mark.parametrize("labels", ["abcd", "dcba", "bdac"])
def test_length_below_tie_tolerance_is_refused(write, running, labels):
    a, b, c, d = labels
    links = write(f"src,dst,length\n{a},{b},1\n{b},{c},1e-23\n{c},{d},1\n{d},{a},2\n")
    with pytest.raises(ts.DataError, match="the length 1e-23 is too small beside a path"):
        ts.stress(links, **running)


def test_lengths_whose_sum_overflows_are_refused(write):
    with pytest.raises(ts.DataError, match=r"the length 1e\+308 is too large"):
        ts.stress(write("src,dst,length\na,b,1e308\nb,c,1e308\n"), directed=True)
