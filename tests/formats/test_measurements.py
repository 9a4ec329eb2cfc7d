"""BGP paths, Ark's links and contact traces."""

import gzip
import itertools
import random

import pytest

import topospectra as ts
from tests.graphs import links_of, routes


@pytest.mark.parametrize(
    ("paths", "links"),
    [
        (["10 20 {30,40}"], [(10, 20)]),
        (["10 20 {30} 40 50"], [(10, 20), (40, 50)]),
        (["(1 2) 10 20", "[1,2] 10"], [(10, 20)]),
        (["10 23456 30", "10 64512 30", "10 4200000000 30", "1 2"], [(1, 2)]),
        (["10 20 20 20 30", "30 20 10"], [(10, 20), (20, 30)]),
        (["10 20 30 20 40", "1 2"], [(1, 2)]),
        (["10 23456 20 23456 30 40"], [(30, 40)]),
        (["3.10 7", ""], [(7, 196618)]),
    ],
)
def test_links_along_paths(write, paths, links):
    graph = ts.read(write(routes(paths)))
    assert links_of(graph, "multiplicity") == [(*link, 1) for link in links]


MIXED = """BGP4MP|1|A|::1|10|2001:db8::/32|10 60|IGP
BGP4MP|1|W|10.0.0.1|10|10.0.0.0/8
BGP4MP|1|STATE|10.0.0.1|10|1|2
TABLE_DUMP2_AP|1|B|10.0.0.1|10|10.0.0.0/8|36|10 99 20 64512|IGP
"""


def test_kinds_of_line_and_the_options(write, running):
    def links(**options):
        with ts.read(write(MIXED), **options, **running) as graph:
            return links_of(graph)

    assert links() == [(10, 99), (20, 99)]
    assert links(ip_version=6) == [(10, 60)]
    assert links(route_servers=[99], keep_reserved=True) == [(10, 20), (20, 64512)]
    assert links(route_servers=write("# IXP ASes: 5 99\n1|2|0\n")) == [(10, 20)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (routes(["64512 64513"]), "--keep-reserved"),
        (MIXED.splitlines()[0], "no IPv4 routes"),
        (
            routes(["1 2"]) + "TABLE_DUMP2|1|B|10.0.0.1|1|10.0.0.0/8|1 33",
            "line 2: .* no whole line",
        ),
        (routes(["1 x"]), "'1 x' is not an AS path"),
    ],
)
def test_bad_routes(write, text, cause):
    with pytest.raises(ts.DataError, match=cause):
        ts.read(write(text))


def test_mrt_that_is_cut_before_compression_is_refused(data, write):
    whole = gzip.decompress((data / "mrt/bview.20020722.2337.gz").read_bytes())
    with pytest.raises(ts.DataError, match="truncated"):
        ts.read(write(whole[:10_001]))


def test_an_option_for_another_format_is_refused(write):
    with pytest.raises(ts.UsageError, match="--keep-reserved applies to --input-format bgp"):
        ts.read(write("1 2"), keep_reserved=True)


def test_ark(write):
    lines = ["T 1483297860 1484009832", "M 10.0.0.1 UNKNOWN 0", "D 1 2 0 5", "D 2 1 3", "D 1 3_4 0"]
    path = write("\n".join([*lines, "D 5,6 1 0", "I 2 7 1 0"]).replace(" ", "\t"))
    assert links_of(ts.read(path), "multiplicity") == [(1, 2, 1)]
    assert links_of(ts.read(path, indirect_links=True)) == [(1, 2), (2, 7)]


@pytest.mark.parametrize("seed", range(4))
def test_contact_thresholds(write, seed):
    rng = random.Random(seed)
    rows = sorted(
        {(20 * rng.randrange(500, 540), *sorted(rng.sample(range(12), 2))) for _ in range(500)}
    )
    times = {}
    for time, *pair in rows:
        times.setdefault(tuple(pair), []).append(time)
    wanted = [
        pair
        for pair, met in sorted(times.items())
        if len(met) * 20 >= 160 and 1 + sum(b - a > 20 for a, b in itertools.pairwise(met)) >= 7
    ]
    parts = [write("".join("{} {} {}\n".format(*row) for row in rows[at::2])) for at in (0, 1)]
    assert links_of(ts.read(parts)) == sorted(times)
    assert links_of(ts.read(parts, min_encounters=7, min_duration=160)) == wanted


def test_a_header_marks_a_contact_trace(write):
    graph = ts.read(write("t,i,j\n1,5,6\n2,5,7\n"))
    assert (links_of(graph), graph.attributes) == ([(5, 6), (5, 7)], ())
