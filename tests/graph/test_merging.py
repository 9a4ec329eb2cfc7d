import random
from collections import defaultdict

import pytest

import topospectra as ts
from tests.graphs import links_of
from topospectra.graph.merging import undirected

ID_KINDS = {
    "dense": lambda node: node,
    "sparse": lambda node: (node - 20) * 10**15,
    "one text id": lambda node: node or "hub",
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("kind", "partitions"), [("dense", 1), ("sparse", 7), ("one text id", 20)])
def test_equals_a_dictionary(read, directed, kind, partitions):
    rng = random.Random(partitions)
    rows = [
        (*(ID_KINDS[kind](rng.randrange(40)) for _ in "ab"), *(rng.randint(1, 9) for _ in "wlc"))
        for _ in range(900)
    ]
    listings = defaultdict(list)
    for *ends, weight, length, capacity in rows:
        ends = [str(end) for end in ends] if kind == "one text id" else ends
        if ends[0] != ends[1]:
            listings[tuple(ends if directed else sorted(ends))].append((weight, length, capacity))
    wanted = [
        (
            *link,
            len(given),
            *(f(v) for f, v in zip((sum, min, sum), zip(*given, strict=True), strict=True)),
        )
        for link, given in sorted(listings.items())
    ]
    columns = "src,dst,weight,length,capacity"
    graph = read(rows, directed=directed, partitions=partitions, columns=columns)
    assert links_of(graph, "multiplicity", "weight", "length", "capacity") == wanted
    assert graph.origin.reading["self_loops"] == sum(row[0] == row[1] for row in rows)
    assert graph.origin.reading["repeats"] == sum(len(given) - 1 for given in listings.values())


@pytest.mark.parametrize(
    ("sketch", "links"),
    [
        ("1-2:3 2-1:3 2-3:5 3-2:5", [(1, 2, 1, 3), (2, 3, 1, 5)]),
        ("1-2:3 2-1:3 2-3:5", [(1, 2, 2, 6), (2, 3, 1, 5)]),
        ("1-2:3 2-1:4", [(1, 2, 1, 7)]),
        ("1-2:10 1-2:10 2-1:10 2-1:10", [(1, 2, 2, 20)]),
        ("1-2 1-2 2-3:4 2-3", [(1, 2, 2, 1), (2, 3, 2, 4)]),
    ],
)
def test_mirror_images_and_repeats(read, sketch, links):
    assert links_of(read(sketch, columns="src,dst,weight"), "multiplicity", "weight") == links


def test_dropping_directions_equals_reading_without_them(read):
    for sketch in ("1-2:3 2-1:3", "1-2:3 2-1:4 3-2:1 3-2:1"):
        later = undirected(read(sketch, directed=True))
        columns = ("multiplicity", "weight")
        assert links_of(later, *columns) == links_of(read(sketch), *columns)


@pytest.mark.parametrize("second", ["2|1|-1", "2|1|0"])
def test_conflicting_relationships_are_reported(write, running, second):
    with pytest.raises(ts.DataError, match=r"1 is listed as both a provider and a .* of 2"):
        ts.read(write(f"1|2|-1\n{second}\n"), **running)
