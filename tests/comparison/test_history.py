import datetime
import random

import igraph
import numpy as np
import pytest

import topospectra as ts
from tests.graphs import by_link, by_name, by_node, links_of, seeds
from topospectra.report.trend import page

NAMES = {-1: "provider", 0: "peer", 1: "customer", 2: "sibling"}


def test_diff_equals_the_difference_of_sets(write, running):
    for seed in seeds(running):
        rng, paths, links = random.Random(seed), [], []
        for low in (1, 4):
            pairs = {tuple(sorted(rng.sample(range(low, low + 15), 2))) for _ in range(70)}
            rows = [(*rng.sample(pair, 2), rng.choice([-1, 0, 2])) for pair in pairs]
            paths.append(write("".join("{}|{}|{}\n".format(*row) for row in rows)))
            links.append(
                {(a, b): NAMES[k] for a, b, k in links_of(ts.read(paths[-1]), "relationship")}
            )
        old, new = links
        result = ts.diff(*paths, partitions=3, **running)
        wanted = {
            link: (
                "added" if link not in old else "relabelled" if link in new else "removed",
                old.get(link),
                new.get(link),
            )
            for link in old | new
            if old.get(link) != new.get(link)
        }
        found = {
            (r["src"], r["dst"]): (r["change"], r["before"], r["after"])
            for r in result["links"].to_pylist()
        }
        assert found == wanted
        assert by_name(result["changes"])["nodes_added"] == 3


def test_the_largest_move_comes_first_and_ids_of_two_types_meet(write):
    result = ts.diff(write("1 2\n1 3\n1 10\n3 10\n"), write("2 1\n2 3\n2 10\n2 x\n3 10\n"))
    assert (
        result["moves"].to_pylist()[0].items()
        >= {"node": "1", "rank_before": 1, "rank_after": 4, "move": -3}.items()
    )
    assert by_node(result["moves"], "rank_after") == {"1": 4, "2": 1, "3": 2, "10": 2}
    assert by_link(result["links"], "change") == {
        **dict.fromkeys([("10", "2"), ("2", "3"), ("2", "x")], "added"),
        **dict.fromkeys([("1", "10"), ("1", "3")], "removed"),
    }


def test_trend_equals_igraph_and_shows_gaps(tmp_path):
    graphs = []
    for at, date in enumerate(["20200101", "20200201", "20200501"]):
        path = tmp_path / f"{date}.sample.txt"
        ts.generate("internet", nodes=200 + 100 * at, out=path)
        ts.ingest(path, store=tmp_path / "store")
        graphs.append(igraph.Graph([(a - 1, b - 1) for a, b in links_of(ts.read(path))]))
    result = ts.trend(tmp_path / "store/sample", nodes=["AS1", 350], out=tmp_path / "out")
    trend = result["trend"].to_pydict()
    assert trend["missing_before"] == [0, 0, 2]
    assert trend["max_core"] == [max(graph.coreness()) for graph in graphs]
    assert trend["adjacency_2"] == pytest.approx(
        [np.linalg.eigvalsh(g.get_adjacency().data)[-2] for g in graphs]
    )
    assert [rank is None for rank in result["ranks"]["rank"].to_pylist()] == [False] * 3 + [
        True,
        True,
        False,
    ]
    line = page(result).sections[0].figure.axes[0].lines[0]
    assert np.array_equal(line.get_ydata(), [200, 300, np.nan, 400], equal_nan=True)
    assert (tmp_path / "out/trend.svg").read_text().startswith("<svg")

    files = ts.trend(sorted(tmp_path.glob("*.txt")), from_="2020-02", to=datetime.date(2020, 4, 1))
    assert files["trend"]["nodes"].to_pylist() == [300]
    with pytest.raises(ts.UsageError, match="no snapshot has the node '999'"):
        ts.trend(tmp_path / "store/sample", nodes=999)
