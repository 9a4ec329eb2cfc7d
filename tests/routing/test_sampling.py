"""Estimates: their top rows, their unbiased column and their errors."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

import topospectra as ts
from tests.graphs import awkward, by_link, by_name, by_node, rows_of
from topospectra.graph import sampling
from topospectra.routing import load_changes, pairs, router

BY_LINK = [("src", "ascending"), ("dst", "ascending")]
ROUTINGS = ["shortest", "single", "ecmp", "policy"]


def get_column(table, name):
    return table.sort_by(BY_LINK)[name].to_numpy()


def check_top_values(estimate, exact, row_count=100, min_mass=0.93):
    top = np.argsort(-estimate)[:row_count]
    ratios = estimate[top] / exact[top]
    assert exact[top].sum() >= min_mass * np.sort(exact)[-row_count:].sum()
    assert np.median(ratios) == pytest.approx(1, abs=0.15)
    assert 1 / 2.5 <= ratios.min() <= ratios.max() <= 2.5
    return top


def check_top_links(graph, root_count, seed_count, row_count=100, **options):
    exact = get_column(ts.stress(graph, exact=True, **options)["stress"], "stress")
    for seed in range(seed_count):
        table = ts.stress(graph, samples=root_count, seed=seed, **options)["stress"]
        estimate, errors = get_column(table, "stress"), get_column(table, "stderr")
        top = check_top_values(estimate, exact, row_count)
        is_covered = np.abs(estimate - exact) <= 1.96 * errors + 1e-9 * exact
        assert is_covered[top].mean() >= 0.9
        assert is_covered.mean() >= 0.7
        assert is_covered[errors == 0].all()


@pytest.fixture(scope="module")
def rmat_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("rmat") / "rmat.txt"
    ts.generate("rmat", nodes=2**13, degree=6, out=path)
    return path


@pytest.mark.parametrize("direction", ["directed", "undirected"])
@pytest.mark.parametrize("routing", ROUTINGS[:3])
def test_top_links_of_rmat_are_right(rmat_path, routing, direction):
    graph = ts.read(rmat_path, **{direction: True})
    check_top_links(graph, 1024, 2, routing=routing)


@pytest.mark.parametrize("demand", ["uniform", "gravity"])
@pytest.mark.parametrize("routing", ROUTINGS)
def test_top_links_of_as_graph_are_right(sample, routing, demand):
    check_top_links(ts.read(sample), 300, 3, row_count=30, routing=routing, demand=demand)


@pytest.mark.parametrize("routing", ROUTINGS[:3])
def test_top_links_by_lengths_that_differ_by_direction(sample, routing):
    links = ts.to_arrow(ts.read(sample, undirected=True)).select(["src", "dst"])
    for name, seed in (("length", 1), ("reverse_length", 2)):
        lengths = np.random.default_rng(seed).integers(1, 4, len(links))
        links = links.append_column(name, pa.array(lengths))
    check_top_links(ts.read(links), 300, 2, row_count=30, routing=routing)


@pytest.mark.parametrize("as_arcs", [False, True])
def test_top_links_of_snapshot_are_right(data, as_arcs):
    rows = np.loadtxt(data / "caida/20150101.as-rel.txt", int, delimiter="|", usecols=(0, 1))
    rows = np.vstack([rows, rows[:, ::-1]]) if as_arcs else rows
    graph = ts.read(pa.table({"src": rows[:, 0], "dst": rows[:, 1]}), directed=as_arcs)
    check_top_links(graph, 1024, 2)


def test_top_transit_nodes_are_right(rmat_path):
    graph = ts.read(rmat_path, directed=True)
    exact, estimate = (
        ts.stress(graph, **options)["transit"].sort_by("node")["transit"].to_numpy()
        for options in ({}, {"samples": 512})
    )
    check_top_values(estimate, exact)


def test_estimate_is_same_on_each_engine(sample, running):
    for routing in ROUTINGS:
        options = {"routing": routing, "samples": 100}
        expected = ts.stress(sample, threads=1, **options)["stress"]
        placement = {"placement": "partitioned"} if running["engine"] == "spark" else {}
        actual = ts.stress(sample, partitions=3, **options, **running, **placement)["stress"]
        for name in ("stress", "unbiased_stress", "stderr"):
            assert get_column(actual, name) == pytest.approx(get_column(expected, name), abs=1e-3)


@pytest.mark.parametrize("demand", ["uniform", "gravity"])
@pytest.mark.parametrize("routing", ROUTINGS)
def test_unbiased_stress_averages_to_exact_stress(case_here, write, routing, demand):
    case = case_here(routing, "twins" if demand == "uniform" else "directed", 0)
    options, _ = case.demand(demand, write)
    case.graph = ts.read(case.graph, node_data=options.pop("node_data", None))
    exact = get_column(case.stress(**options)["stress"], "stress")
    tables = [case.stress(**options, samples=10, seed=seed)["stress"] for seed in range(200)]
    loads = np.array([get_column(table, "unbiased_stress") for table in tables])
    assert np.all(np.abs(loads.mean(axis=0) - exact) <= 4.5 * loads.std(axis=0) / 200**0.5 + 1e-9)


@pytest.mark.parametrize("sample_size", [1, 3, 6, 7])
def test_roots_are_drawn_with_their_stated_probabilities(sample_size):
    sizes, rng = np.array([1, 0, 2, 40, 1, 5, 3, 2.5]), np.random.default_rng(0)
    counts, probabilities = np.zeros((2, len(sizes)))
    for _ in range(4000):
        sample = sampling.draw_roots(sizes, np.arange(len(sizes)) // 3, sample_size, rng)
        assert len(set(sample.nodes)) == sample_size
        counts[sample.nodes] += 1
        probabilities[sample.nodes] = sample.probabilities
    assert probabilities.sum() == pytest.approx(sample_size)
    assert counts / 4000 == pytest.approx(probabilities, abs=0.03)


def test_tree_links_are_exact_from_one_source(read):
    table = ts.stress(read("1-2 2-3 3-4"), samples=1)["stress"]
    for column in ("stress", "unbiased_stress"):
        assert by_link(table, column) == {(1, 2): 6, (2, 3): 8, (3, 4): 6}
    assert set(table["stderr"].to_pylist()) == {0}


def test_estimate_is_first_assumption(read):
    graph = read(rows_of(awkward("grid", 0)))
    result = ts.stress(graph, samples=10, seed=3)
    assert result.run["stress"] == result.run["stress"] | {"exact": False, "sources": 10}
    assert any("estimate from 10 sources" in sentence for sentence in result.assumptions)
    assert min(result["stress"]["stderr"].to_pylist()) > 0
    assert result["stress"] == ts.stress(graph, samples=10, seed=3)["stress"]
    assert result["stress"] != ts.stress(graph, samples=10, seed=4)["stress"]
    assert ts.stress(graph, samples=1000)["stress"] == ts.stress(graph)["stress"]


def test_all_commands_sample_only_past_one_work_limit(write, monkeypatch):
    path = write("".join(f"{a} {b}\n" for a, b in rows_of(awkward("grid", 0))))

    def list_exact_flags(**options):
        return [
            ts.stress(path, **options).run["stress"]["exact"],
            ts.whatif(path, fail=ts.read(path).ids[5].as_py(), **options).run["whatif"]["exact"],
            ts.traffic(path, **options).run["traffic"]["exact"],
            ts.analyze(path, k=2, **options).run["stress"]["exact"],
        ]

    assert all(list_exact_flags())
    monkeypatch.setattr(router, "MAX_EXACT_WORK", 1000)
    monkeypatch.setattr(sampling, "DEFAULT_SAMPLE_SIZE", 12)
    assert not any(list_exact_flags())
    assert all(list_exact_flags(exact=True))


def test_unreachable_pairs_are_exact_on_undirected_graph(case_here):
    case = case_here("ecmp", "disconnected", 0)
    exact, estimate = (case.stress(samples=samples)["routes"] for samples in (None, 6))
    assert estimate["pairs"] == exact["pairs"]


def select_changes(graph, kind, routing):
    top = ts.stress(graph, routing=routing)["stress"][:3].to_pylist()
    if kind == "cut":
        return {"cut": [(row["src"], row["dst"]) for row in top]}
    return {"fail": ts.degrees(graph)["degrees"]["node"][0].as_py()}


@pytest.mark.parametrize("kind", ["cut", "fail"])
@pytest.mark.parametrize("routing", [*ROUTINGS, "directed"])
def test_whatif_estimate_matches_exact_result(sample, monkeypatch, routing, kind):
    graph = ts.read(sample)
    if routing == "directed":
        links = ts.to_arrow(graph).select(["src", "dst"])
        reverse = links.rename_columns(["dst", "src"]).select(["src", "dst"])[::2]
        graph, routing = ts.read(pa.concat_tables([links, reverse]), directed=True), "shortest"
    options = select_changes(graph, kind, routing) | {"routing": routing}
    exact = ts.whatif(graph, **options)
    # Sample the counts of pairs too, as a larger graph would.
    monkeypatch.setattr(pairs, "SAMPLED_WORK_SHARE", 0)
    monkeypatch.setattr(load_changes, "MAX_BLOCK_SHARE", 0.999 if kind == "cut" else 0)
    estimate = ts.whatif(graph, samples=300, **options)
    assert (exact.run["whatif"]["exact"], estimate.run["whatif"]["exact"]) == (True, False)

    expected, actual = by_name(exact["impact"]), by_name(estimate["impact"])
    for name, value in expected.items():
        assert actual[name] == pytest.approx(value, abs=4 * actual.get(f"{name}_stderr", 1e-6)), (
            name
        )
    if routing != "policy":
        assert "pairs_lost_stderr" not in actual
        lost, expected_lost = (by_node(result["affected"], "lost") for result in (estimate, exact))
        assert {node: count for node, count in lost.items() if count} == {
            node: count for node, count in expected_lost.items() if count
        }
    changes = by_link(exact["changes"], "change")
    top_rows = estimate["changes"][:10].to_pylist()
    assert sum(changes[row["src"], row["dst"]] for row in top_rows) >= 0.9 * sum(
        exact["changes"]["change"][:10].to_pylist()
    )
    for row in top_rows:
        error = 3 * row["stderr"] + 1e-6
        assert row["change"] == pytest.approx(changes[row["src"], row["dst"]], abs=error)


@pytest.mark.parametrize(
    ("routing", "family"), [("ecmp", "core with trees"), ("shortest", "directed"), ("policy", None)]
)
def test_sampled_sweep_has_errors_and_exact_losses(case_here, routing, family):
    case = case_here(routing, family, 0)
    exact, estimate = (
        ts.whatif(case.graph, each_link=True, samples=samples, **case.options)
        for samples in (None, 12)
    )
    for column in ("pairs_lost", "traffic_lost"):
        expected = by_link(exact["failures"], column)
        assert by_link(estimate["failures"], column) == pytest.approx(expected)
    assert min(estimate["failures"]["max_stress_stderr"].to_pylist()) > 0
    assert min(estimate["worst"]["worst_stress_stderr"].to_pylist()) > 0
    assert by_name(estimate["impact"])["worst_stress_stderr"] > 0


def test_traffic_estimate_matches_exact_maxima(rmat_path):
    graph = ts.read(rmat_path, directed=True)
    nodes = graph.ids.to_numpy()
    partition = rmat_path.with_name("clusters.csv")
    partition.write_text("node,cluster\n" + "".join(f"{node},{node % 4}\n" for node in nodes))
    exact, estimate = (
        ts.traffic(graph, partition=partition, samples=samples)["traffic"]
        for samples in (None, 512)
    )
    assert estimate["max_stress"].to_numpy() == pytest.approx(exact["max_stress"].to_numpy(), 0.25)
    assert estimate["mean_hops"].to_numpy() == pytest.approx(exact["mean_hops"].to_numpy(), 0.03)
    assert min(estimate["stderr"].to_pylist()) > 0


def test_traffic_pattern_without_volume_is_not_sampled(write):
    options = {"partition": write("node,cluster\n1,a\n2,a\n3,a\n4,a\n"), "percents": 100}
    table = ts.traffic(write("1 2\n2 3\n3 4\n4 1\n"), samples=2, **options)["traffic"]
    assert table["max_stress"][1].as_py() == 0


@pytest.mark.parametrize("direction", ["directed", "undirected"])
def test_linkrank_estimate_finds_top_links(tmp_path, direction):
    ts.generate("rmat", nodes=2**12, degree=6, out=tmp_path / "rmat.txt")
    graph = ts.read(tmp_path / "rmat.txt", **{direction: True})
    exact, estimate = (ts.linkrank(graph, k=1, samples=samples) for samples in (None, 256))
    vectors = [get_column(result["links"], "v1") for result in (exact, estimate)]
    assert vectors[0] @ vectors[1] > 0.9
    assert stats.spearmanr(*vectors).statistic > 0.7
    values = [
        result["singular_values"]["singular_value"][0].as_py() for result in (exact, estimate)
    ]
    assert values[1] == pytest.approx(values[0], rel=0.15)
    check_top_values(
        *(get_column(result["links"], "load") for result in (estimate, exact)), 30, 0.9
    )
