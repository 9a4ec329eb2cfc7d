import re
from itertools import combinations

import fsspec
import networkx as nx
import numpy as np
import pytest
from scipy import stats

import topospectra as ts
from tests.graphs import by_node, links_of, seeds
from tests.naive_routing import as_graph


def naive_levels(rows):
    arcs = nx.DiGraph([(a, b) for a, b, _ in rows] + [(b, a) for a, b, code in rows if code != -1])
    out_degree, core, levels = dict(arcs.out_degree), arcs.copy(), {}
    while sinks := [node for node, degree in core.out_degree if not degree]:
        levels |= dict.fromkeys(sinks, 4 if levels else 5)
        core.remove_nodes_from(sinks)

    def extend_order(order, nodes, priorities):
        while rest := set(nodes) - set(order):
            scores = {
                n: (len({*nx.all_neighbors(core, n)} & {*order}), priorities[n], -n) for n in rest
            }
            order = [*order, max(scores, key=scores.get)]
        return order, [core.subgraph(order[:size]) for size in range(1, len(order) + 1)]

    down = nx.DiGraph((a, b) for a, b, code in rows if code == -1)
    down.add_nodes_from(arcs)
    transit_free = [n for n in core if nx.ancestors(down, n) <= nx.descendants(down, n)]
    order, prefixes = extend_order([], transit_free, down.out_degree)
    is_dense = [
        all(2 * min(x.in_degree[n], x.out_degree[n]) >= len(x) for n in x) for x in prefixes
    ]
    dense = max([1] + [size for size, found in enumerate(is_dense, 1) if found])
    order, prefixes = extend_order(order[:dense], core, out_degree)
    transit = next(
        len(x) for x in prefixes[dense - 1 :] if 2 * len(core.in_edges(x) - x.edges) < len(x)
    )
    return levels | {node: 1 + (at >= dense) + (at >= transit) for at, node in enumerate(order)}


def test_equals_the_definition(read, running):
    for seed in seeds(running):
        rows = as_graph(seed, 40)
        graph = read(rows, columns="src,dst,relationship")
        result, levels = ts.hierarchy(graph), naive_levels(rows)
        assert by_node(result["hierarchy"], "level") == levels
        down = nx.DiGraph((a, b) for a, b, code in rows if code == -1)
        down.add_nodes_from(levels)
        assert by_node(result["hierarchy"], "cone") == {
            n: 1 + len(nx.descendants(down, n)) for n in down
        }
        ranks = by_node(ts.pagerank(graph, damping=0.95)["pagerank"], "pagerank")
        wanted = stats.spearmanr(
            np.round([ranks[node] for node in levels], 9), [-v for v in levels.values()]
        )
        assert result.run["hierarchy"]["rank_correlation"] == pytest.approx(wanted.statistic)
        assert ts.read(graph, levels="1-3,5").ids.to_pylist() == sorted(
            n for n in levels if levels[n] != 4
        )


def test_level_1_excludes_a_larger_mesh_that_buys_transit(write):
    carriers, members = range(1, 5), range(10, 30)
    rows = [(*pair, 0) for group in (carriers, members) for pair in combinations(group, 2)]
    rows += [(carriers[member % 4], member, -1) for member in members]
    rows += [(99, member, 0) for member in members]  # has no provider, and no customer
    path = write("".join("{}|{}|{}\n".format(*row) for row in rows))
    assert ts.read(path, levels=1).ids.to_pylist() == list(carriers)


@pytest.mark.parametrize(
    "name",
    [
        "19980101.as-rel.txt.bz2",
        "19980201.as-rel.txt",
        "20000101.as-rel.txt",
        "20020101.as-rel.txt",
        "20050101.as-rel.txt",
        "20100101.as-rel.txt",
        "20150101.as-rel.txt",
        "20220801.as-rel.txt.gz",
        "20230101.as-rel.txt.bz2",
        "20230701.as-rel2.txt.gz",
        "20250901.as-rel.txt.bz2",
        "20250901.as-rel2.txt.bz2",
    ],
)
def test_level_1_holds_caidas_clique(data, name):
    path = data / "caida" / name
    with fsspec.open(path, "rt", compression="infer") as lines:
        header = next(line for line in lines if re.match(r"# (input|inferred) clique:", line))
    clique = set(map(int, header.partition(":")[2].split()))
    links = ts.to_arrow(ts.read(path))  # without the file's comments
    level_1 = set(ts.read(links, levels=1).ids.to_pylist())
    assert clique <= level_1
    assert len(level_1) < 2 * len(clique)


def test_cones_of_a_diamond_and_of_a_cycle(write):
    result = ts.hierarchy(write("10|20|-1\n20|30|-1\n20|40|-1\n30|50|-1\n40|50|-1\n"))
    assert by_node(result["hierarchy"], "cone") == {10: 5, 20: 4, 30: 2, 40: 2, 50: 1}
    result = ts.hierarchy(write("1|2|-1\n2|3|-1\n3|1|-1\n"))
    assert result["hierarchy"]["cone"].to_pylist() == [3, 3, 3]
    assert "1 > 2 > 3 > 1" in result.summary[-1]


@pytest.mark.parametrize("name", ["caida/20020101.as-rel.txt", "caida/20250901.as-rel2.txt.bz2"])
def test_the_largest_cones(data, expected, name):
    table = ts.hierarchy(data / name)["hierarchy"].sort_by([("cone", "descending")])
    assert by_node(table[:3], "cone") == dict(expected[name]["cone_top"])


def test_stars_and_their_remainder(read):
    # Only node 9 has a choice of hubs, and either leaves the same remainder.
    graph = read("1-2 1-3 1-4 1-5 1-9 2-6 2-7 2-9 6-7")
    result = ts.spectrum(graph, matrix="adjacency", k=2, stars=True)
    stars = result["stars"].to_pydict()
    assert (stars["node"], stars["degree"]) == ([1, 2], [5, 4])
    assert stars["star_size"] in ([4, 2], [3, 3])
    assert stars["remainder_eigenvalue"] == pytest.approx([2**0.5, 1])


def test_a_node_picks_its_hub_in_proportion_to_degree(write):
    links = [(hub, leaf) for hub in (1, 2) for leaf in range(10, 1010)] + [
        (1, n) for n in range(2000, 4000)
    ]
    graph = write("".join(f"{a} {b}\n" for a, b in links))
    sizes = ts.spectrum(graph, matrix="adjacency", k=2, stars=True)["stars"][
        "star_size"
    ].to_pylist()
    assert sizes[1] == pytest.approx(250, abs=45)
    assert sum(sizes) == 3000


def test_spectra_side_by_side(sample, write, tmp_path):
    halves = write(
        "node,half\n" + "".join(f"{node},{'ab'[node > 1000]}\n" for node in range(1, 1501))
    )
    result = ts.compare(sample, models=["plrg", "waxman"], k=4, out=tmp_path / "out")
    rows = result["spectra"].to_pylist()
    assert list(dict.fromkeys(row["graph"] for row in rows)) == ["sample.txt", "plrg", "waxman"]
    core = [
        row["eigenvalue"] for row in rows if (row["graph"], row["part"]) == ("sample.txt", "core")
    ]
    assert core == pytest.approx(
        ts.spectrum(sample, core=3, k=4)["eigenvalues"]["eigenvalue"].to_pylist()
    )
    assert (tmp_path / "out/spectra.svg").exists()
    split = ts.compare(sample, by="half", node_data=halves, cores="none", k=2)["graphs"]
    assert split["links"][0].as_py() == sum(b <= 1000 for _, b in links_of(ts.read(sample)))


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        (ts.spectrum, {"k": 9}, "-k 9 is more than the graph's 3 nodes"),
        (ts.linkrank, {"k": 9}, "-k 9 is more than the graph's 2 links"),
        (ts.spectrum, {"core": 3}, "no link is left after --core"),
        (ts.spectrum, {"levels": "1-4"}, "--levels needs AS relationships"),
        (ts.hierarchy, {}, "needs AS relationships"),
        (ts.spectrum, {"lazy": True, "matrix": "adjacency"}, "--lazy needs --matrix"),
        (ts.spectrum, {"inside": "9:positive"}, "no such group"),
        (ts.traffic, {"demand": "gravity"}, "takes no --demand"),
    ],
)
def test_bad_requests(write, command, options, cause):
    with pytest.raises(ts.TopospectraError, match=cause):
        command(write("1 2\n2 3\n"), **options)
