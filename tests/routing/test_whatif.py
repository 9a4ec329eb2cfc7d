import itertools
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

import topospectra as ts
from tests import naive_routing as naive
from tests.graphs import by_link, by_name, by_node
from topospectra.routing import affected, load_changes

SHAPES = [
    ("twins", None),
    ("disconnected", None),
    ("directed", None),
    ("core with trees", [0.1, 0.2, 0.3]),
]
CHANGES = [("cut",), ("add",), ("fail",), ("cut", "cut", "add", "fail")]


def change(case, kinds):
    """Make the changes to the naive graph, and return the options for the same."""
    rng, options, is_policy = case.rng, {"cut": [], "add": [], "fail": []}, case.routing == "policy"
    used = set()
    for kind in kinds:
        links = [row[:2] for row in case.rows] if is_policy else list(case.network.edges)
        if kind == "add":
            free = [
                pair
                for pair in itertools.permutations(case.nodes, 2)
                if not {pair, pair[::-1]} & {*links, *options["cut"]}
            ]
            pair, code = rng.choice(free), rng.choice([-1, 0])
            if is_policy:
                case.rows.append((*pair, code))
                options[kind].append((*pair, "peer" if code == 0 else "provider"))
            else:
                by_length = "length" in case.graph.attributes
                case.network.add_edge(*pair, **{"value": 0.2} if by_length else {})
                options[kind].append((*pair, *["length=0.2"] * by_length))
            used.update(pair)
            continue
        options[kind].append(
            chosen := rng.choice(links if kind == "cut" else sorted({*case.nodes} - used))
        )
        gone = [link for link in links if chosen == link or chosen in link]
        if is_policy:
            case.rows = [row for row in case.rows if row[:2] not in gone]
        else:
            case.network.remove_edges_from(gone)
    return options


def costs(case, paths):
    is_policy = case.routing == "policy"
    return {
        pair: len(own[0][0]) if is_policy else naive.length(case.network, own[0][0])
        for pair, own in paths.items()
    }


def check(case, kinds, options, demand):
    old_paths = case.paths()
    old = costs(case, old_paths)
    changes = change(case, kinds)
    new_paths = case.paths()
    new = costs(case, new_paths)
    result = ts.whatif(case.graph, **case.options, **changes, **options)

    (before, _), (after, _) = naive.loads(old_paths, demand), naive.loads(new_paths, demand)
    listed = {(row["src"], row["dst"]): row for row in result["changes"].to_pylist()}
    for a, b in before | after:
        row = listed.get((a, b) if case.graph.directed else tuple(sorted((a, b))))
        found = (
            row["forward_after" if row["src"] == a else "backward_after"] if row else before[a, b]
        )
        assert found == pytest.approx(after[a, b], abs=1e-9)
    for (a, b), row in listed.items():
        assert row["before"] == pytest.approx(
            before[a, b] + before[b, a] * (not case.graph.directed), abs=1e-9
        )

    pairs = [pair for pair, volume in demand.items() if volume and not {*pair} & {*changes["fail"]}]
    outcomes = {
        "lost": [p for p in pairs if p in old and p not in new],
        "gained": [p for p in pairs if p in new and p not in old],
        "lengthened": [p for p in pairs if p in old and new.get(p, 0) > old[p]],
        "shortened": [p for p in pairs if p in new and old.get(p, 0) > new[p]],
    }
    impact = by_name(result["impact"])
    for name, own in outcomes.items():
        assert +Counter(by_node(result["affected"], name)) == Counter(source for source, _ in own)
        assert impact[f"pairs_{name}"] == len(own)
    assert impact["routed_pairs_after"] == sum(demand.get(pair, 0) > 0 for pair in new)
    assert impact["routed_traffic_after"] == pytest.approx(sum(demand.get(pair, 0) for pair in new))


@pytest.mark.parametrize("kinds", CHANGES, ids="+".join)
@pytest.mark.parametrize("routing", ["shortest", "single", "ecmp", "policy"])
def test_equals_the_difference_of_two_naive_runs(case_here, write, monkeypatch, routing, kinds):
    # On graphs this small, the shortcuts would otherwise rarely be worth taking.
    monkeypatch.setattr(load_changes, "MAX_FEW_ENDS", 2)
    demands = itertools.cycle(
        ["uniform", "uniform", "gravity", "matrix", "few targets", "uniform", "few sources"]
    )
    for seed, (family, lengths) in enumerate(SHAPES * {"policy": 7, "shortest": 3}.get(routing, 1)):
        monkeypatch.setattr(affected, "BLOCK_COST", seed // 4 % 2 * 100)
        case = case_here(routing, family, seed, lengths)
        check(case, kinds, *case.demand(next(demands), write))


@pytest.mark.parametrize("routing", ["shortest", "policy"])
def test_on_each_engine(case, write, routing):
    case = case(routing, "core with trees", 1)
    check(case, CHANGES[-1], *case.demand("uniform", write))


def test_relationships_default_to_policy_routing(write):
    # Node 8 is a customer of both 6 and 7, and does not carry traffic between them.
    path = write("5|6|-1\n5|7|-1\n6|8|-1\n7|8|-1\n")
    by_policy, by_hops = (
        ts.whatif(path, fail=5, routing=routing) for routing in (None, "shortest")
    )
    assert by_policy.run["whatif"]["routing"] == "policy"
    assert [by_name(result["impact"])["pairs_lost"] for result in (by_policy, by_hops)] == [2, 0]
    assert any("ignores AS relationships" in sentence for sentence in by_hops.assumptions)


@pytest.mark.parametrize("routing", ["shortest", "single", "ecmp", "policy"])
def test_failing_hub_of_star_loses_every_pair(write, running, routing):
    path = write("".join(f"1|{leaf}|-1\n" for leaf in range(2, 102)))
    result = ts.whatif(path, fail=1, routing=routing, **running)
    impact = by_name(result["impact"])
    assert (impact["pairs_lost"], impact["routed_pairs_after"]) == (100 * 99, 0)
    assert set(by_link(result["changes"], "after").values()) == {0}


@pytest.mark.parametrize("cut_node", [509_999, 1])
def test_cut_in_large_tree_is_exact(cut_node):
    nodes = np.arange(1, 510_000)
    result = ts.whatif(
        pa.table({"src": (nodes - 1) // 3, "dst": nodes}), cut=((cut_node - 1) // 3, cut_node)
    )
    subtree, level = [], [cut_node]
    while level:
        subtree += level
        level = [c for node in level for c in range(3 * node + 1, 3 * node + 4) if c < 510_000]
    impact = by_name(result["impact"])
    assert result.run["whatif"]["exact"]
    assert impact["pairs_lost"] == 2 * len(subtree) * (510_000 - len(subtree))
    assert by_node(result["affected"], "lost")[cut_node] == 510_000 - len(subtree)


BACKBONE = "src,dst,capacity\na,b,10\na,b,10\nb,c,10\nc,d,4\na,d,10\nb,d,10\nd,e,50\n"


def test_each_link_equals_cutting_each_in_turn(write, running):
    lines, whole = BACKBONE.splitlines(), ts.stress(write(BACKBONE), routing="ecmp")["stress"]
    states = {(None, None): whole}
    for at, line in enumerate(lines[1:], 1):
        rest = [*lines[:at], *lines[at + 1 :], "e,e,1"]
        states[tuple(line.split(",")[:2])] = ts.stress(write("\n".join(rest)), routing="ecmp")[
            "stress"
        ]
    result = ts.whatif(write(BACKBONE), routing="ecmp", each_link=True, **running)
    for row in result["worst"].to_pylist():
        link = row["src"], row["dst"]
        loads = {cause: by_link(table).get(link, 0) for cause, table in states.items()}
        uses = {
            cause: max(
                by_link(table, f"{way}_utilisation").get(link, 0) for way in ("forward", "backward")
            )
            for cause, table in states.items()
        }
        assert (
            row["worst_stress"]
            == pytest.approx(max(loads.values()))
            == loads[row["cause_src"], row["cause_dst"]]
        )
        assert (
            row["worst_utilisation"]
            == pytest.approx(max(uses.values()))
            == uses[row["utilisation_cause_src"], row["utilisation_cause_dst"]]
        )
    assert +Counter(by_link(result["failures"], "pairs_lost")) == {("d", "e"): 8}

    one = ts.whatif(write(BACKBONE), routing="ecmp", cut="a,b,1")["changes"]
    assert by_link(one, "after").items() <= by_link(states["a", "b"]).items()


@pytest.mark.parametrize("seed", range(10))
def test_reach_equals_a_simulation_of_bgp(case_here, write, seed):
    case = case_here("policy", None, seed)
    options, demand = case.demand("gravity", write)
    options |= case.options
    roles, node = naive.roles_in(case.rows), case.nodes[seed % 2]

    def routes(rows):
        found = {
            target: naive.bgp(rows, target, 0, options["preference"]).get(node)
            for target in case.nodes
            if target != node
        }
        return {target: route for target, route in found.items() if route}

    own, result = routes(case.rows), ts.reach(case.graph, node=node, **options)
    listed = {
        row["node"]: (row["kind"], row["hops"], row["next_hop"])
        for row in result["destinations"].to_pylist()
        if row["hops"]
    }
    assert listed == {
        target: (kind, len(path) - 1, path[1]) for target, (kind, path) in own.items()
    }
    assert by_node(result["neighbours"], "relationship") == roles[node]
    paths = {pair: routed for pair, routed in case.paths().items() if pair[0] == node}
    for table, hops in (("neighbours", slice(1, 2)), ("dependencies", slice(1, -1))):
        expected_counts, expected_traffic = Counter(), Counter()
        for pair, pair_paths in paths.items():
            expected_counts.update({hop for path, _ in pair_paths for hop in path[hops]})
            for path, share in pair_paths:
                expected_traffic.update(dict.fromkeys(path[hops], share * demand[pair]))
        assert +Counter(by_node(result[table], "destinations")) == expected_counts
        assert +Counter(by_node(result[table], "traffic")) == pytest.approx(+expected_traffic)
    assert result["captives"]["node"].to_pylist() == sorted(
        other
        for other, role in roles[node].items()
        if role == "customer" and [*roles[other].values()].count("provider") == 1
    )
    strangers = sorted({*case.nodes} - {node, *roles[node]})
    found = by_node(
        ts.reach(case.graph, node=node, candidates=strangers, **options)["candidates"], "traffic"
    )
    for peer in strangers:
        then = routes([*case.rows, (node, peer, 0)])
        moved = [
            target for target, (kind, _) in own.items() if kind == "provider" != then[target][0]
        ]
        assert found[peer] == pytest.approx(sum(demand[node, target] for target in moved))


def test_reach_by_name(write, running):
    graph, names = write("1|2|-1\n1|3|-1\n"), write("asn,name\n2,GRNET\n3,Other\n")
    result = ts.reach(graph, node="grnet", to="AS3", node_data=names, **running)
    assert result["route"].select(["node", "relationship", "name"]).to_pydict() == {
        "node": [2, 1, 3],
        "relationship": [None, "provider", "customer"],
        "name": ["GRNET", None, "Other"],
    }
    with pytest.raises(ts.UsageError, match="no node 'GRNT'; did you mean 'GRNET'"):
        ts.reach(graph, node="GRNT", node_data=names)
