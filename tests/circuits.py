"""Random circuit lists, and a form in which to compare them."""

import csv
import io
import math
import random
from collections import Counter

import pyarrow as pa

from topospectra.graph.circuits import collect_circuits

COLUMNS = (
    "link_id", "src", "dst", "length", "reverse_length", "capacity", "reverse_capacity", "srlg",
)  # fmt: skip


def generate_circuits(seed, node_count=9, circuit_count=40):
    """Return complete rows in random orientation. A capacity is unknown both ways or not at all."""
    rng = random.Random(seed)
    rows = []
    for number in range(circuit_count):
        src, dst = rng.sample(range(node_count), 2)
        lengths = rng.choices([1, 2, 5], k=2)
        capacities = rng.choices([10, 40], k=2) if rng.random() < 0.9 else [None, None]
        groups = ";".join(sorted(rng.sample(["duct", "river", "west 2"], rng.randrange(3))))
        values = (f"c{number}", src, dst, *lengths, *capacities, groups or None)
        rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows


def reverse_row(row):
    opposites = {"src": "dst", "length": "reverse_length", "capacity": "reverse_capacity"}
    opposites |= {second: first for first, second in opposites.items()}
    return {name: row.get(opposites.get(name), row[name]) for name in row}


def split_directions(rows):
    """Return a row for each direction of each circuit."""
    return [
        {name: value for name, value in version.items() if not name.startswith("reverse_")}
        for row in rows
        for version in (row, reverse_row(row))
    ]


def to_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def list_circuits(graph):
    """Return a graph's circuits in its own order, under the user's ids, with None for NaN."""
    circuits = collect_circuits(graph)
    circuits |= {end: graph.ids.take(circuits[end]) for end in ("src", "dst")}
    return [
        {name: None if _is_nan(value) else value for name, value in row.items()}
        for row in pa.table(circuits).to_pylist()
    ]


def count_rows(rows, *, directed=False):
    """Return `rows` as a multiset, whichever way round each undirected one is written."""
    oriented = (row if directed or row["src"] < row["dst"] else reverse_row(row) for row in rows)
    return Counter(frozenset(row.items()) for row in oriented)


def _is_nan(value):
    return isinstance(value, float) and math.isnan(value)
