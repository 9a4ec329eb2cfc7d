"""Capacities and demands with units."""

import pytest

import topospectra as ts
from tests.graphs import links_of
from topospectra.graph.circuits import parse_capacity


def write_chain(write, capacities, header="capacity"):
    lines = [f"{node};{node + 1};{capacity}" for node, capacity in enumerate(capacities)]
    return write("\n".join([f"src;dst;{header}", *lines]))


@pytest.mark.parametrize(
    ("header", "capacities", "expected", "unit"),
    [
        (
            "capacity",
            ["100G", "2.5 Gbps", "10Gb/s", "40gbit/s", "10GE"],
            [100, 2.5, 10, 40, 10],
            "G",
        ),
        ("capacity", ["1T", "400 Mbit/s", "0", "2,5G"], [1e6, 400, 0, 2500], "M"),
        ("Capacity (Gbps)", ["10", "1T"], [10, 1000], "G"),
        ("capacity_mbps", ["10", "1e3"], [10, 1000], "M"),
        ("capacity;capacity_unit", ["10;Gbps", "64;kb/s"], [1e7, 64], "k"),
    ],
)
def test_capacities_take_the_smallest_unit(write, running, header, capacities, expected, unit):
    with ts.read(write_chain(write, capacities, header), partitions=3, **running) as graph:
        assert [link[2] for link in links_of(graph, "capacity")] == expected
        assert graph.origin.reading["capacity_unit"] == f"{unit}bit/s"


def test_parts_share_one_unit(write, running):
    write("src,dst,capacity\n1,2,1T\n", "parts/a.csv")
    directory = write("src,dst,capacity\n2,3,10G\n", "parts/b.csv").parent
    with ts.read(directory, **running) as graph:
        assert links_of(graph, "capacity") == [(1, 2, 1000), (2, 3, 10)]


@pytest.mark.parametrize(
    ("capacity", "message"),
    [
        ("100", "capacity 100 of 1 - 2 has no unit"),
        ("10GB/s", "line 3: the capacity has the unit 'GB/s'"),
        ("10 km", "line 3: the capacity has the unit 'km'"),
        ("2x10G", "line 3: the capacity '2x10G' is not a plain number"),
        ("-1G", "line 3: the capacity -1.0 is negative"),
    ],
)
def test_ambiguous_capacities_are_refused(write, capacity, message):
    with pytest.raises(ts.DataError, match=message):
        ts.read(write_chain(write, ["10G", capacity]))


def compute_load(write, graph, demands):
    return ts.stress(graph, demand=write(demands))["stress"]["forward"].to_pylist()[0]


@pytest.mark.parametrize(
    ("capacities", "demands", "expected"),
    [
        (["10G", "40G"], "src,dst,demand\n0,1,2.5\n", 2.5),
        (["10G", "40G"], "0,1,500M\n0,1,2\n", 2.5),
        (["10G", "40G"], "src,dst,mbps\n0,1,500\n0,1,2G\n", 2.5),
        (["10G", "40G"], ",0,1\n0,-,2500 Mbps\n1,0,\n", 2.5),
        (["10G", "400M"], "src,dst,Traffic (Gbit/s)\n0,1,2.5\n", 2500),
        (["10", "40"], "src,dst,mbps\n0,1,2.5\n", 2.5),
    ],
)
def test_demands_are_converted_to_the_capacity_unit(write, capacities, demands, expected):
    assert compute_load(write, write_chain(write, capacities), demands) == expected


def test_demands_without_capacities_share_the_smallest_unit(write):
    graph = write("0 1\n")
    assert compute_load(write, graph, "0,1,2G\n0,1,500M\n") == 2500
    with pytest.raises(ts.DataError, match="line 2: the demand has no unit"):
        compute_load(write, graph, "0,1,2G\n0,1,500\n")


@pytest.mark.parametrize(
    ("capacities", "demands", "message"),
    [
        (["10G", "400M"], "0,1,5\n", "line 1: the demand has no unit.*Mbit/s and Gbit/s"),
        (["10", "40"], "0,1,5G\n", "line 1: the demand has a unit, and the capacities have none"),
        (["10G", "40G"], "src,dst,MB/s\n0,1,5\n", "bytes per second"),
    ],
)
def test_ambiguous_demands_are_refused(write, capacities, demands, message):
    with pytest.raises(ts.DataError, match=message):
        compute_load(write, write_chain(write, capacities), demands)


def test_parse_capacity_uses_the_graph_unit(write):
    graph = ts.read(write_chain(write, ["10G"]))
    assert [parse_capacity(graph, text) for text in ("7", "1t", " 500 Mbps")] == [7, 1000, 0.5]
    for text in ("", "fast", "-1", "inf", "1e999", "1 mile"):
        with pytest.raises(ts.UsageError, match="the capacity"):
            parse_capacity(graph, text)
