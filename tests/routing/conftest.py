import random

import pytest

import topospectra as ts
from tests import naive_routing as naive
from tests.graphs import awkward, rows_of

RELATIONSHIPS = "src,dst,relationship"


class Case:
    """A graph, and the options and naive paths for one routing on it."""

    def __init__(self, read, routing, family, seed, lengths=None):
        self.routing, self.rng = routing, random.Random(seed)
        self.options = {"routing": routing}
        if routing == "policy":
            # Odd seeds have siblings and cycles, so each rule gets both kinds of graph.
            self.options["ties"] = ("split", "lowest")[seed // 2 % 3 == 1]
            self.options["preference"] = ("relationship", "length")[seed // 4 % 2]
            self.rows = naive.as_graph(seed)
            self.graph = read(self.rows, columns=RELATIONSHIPS)
        else:
            self.network = awkward(family, seed, lengths)
            rows = rows_of(self.network)
            for row in self.rng.sample(rows[: len(self.network.edges)], 1):
                self.network.edges[row[:2]]["parallel"] = 2
                rows.append(row)
            columns = "src,dst,length" if lengths else None
            self.graph = read(rows, directed=self.network.is_directed(), columns=columns)
        self.nodes = self.graph.ids.to_pylist()

    def paths(self):
        if self.routing == "policy":
            return naive.policy_paths(self.rows, self.options["ties"], self.options["preference"])
        return naive.paths_of(self.network, self.routing)

    def demand(self, kind, write):
        """Return the options for a kind of demand, and what each pair then sends."""
        rng, pairs = self.rng, [(a, b) for a in self.nodes for b in self.nodes if a != b]
        if kind == "uniform":
            return {}, dict.fromkeys(pairs, 1)
        if kind == "matrix":
            volumes = {pair: rng.choice([0.5, 1, 7]) for pair in rng.sample(pairs, len(pairs) // 2)}
            return {
                "demand": write("".join(f"{a},{b},{v}\n" for (a, b), v in volumes.items()))
            }, volumes
        if kind == "gravity":
            mass = {node: rng.choice([0, 1, 1, 1, 2.5, 9]) for node in self.nodes} | dict.fromkeys(
                self.nodes[:2], 3
            )
            table = write(
                "node,mass\n" + "".join(f"{node},{value}\n" for node, value in mass.items())
            )
            volumes = {(a, b): mass[a] * mass[b] / sum(mass.values()) for a, b in pairs}
            return {"demand": "gravity:mass", "node_data": table}, volumes
        few, many = (rng.sample(self.nodes, count) for count in (2, max(2, len(self.nodes) - 2)))
        sources, targets = (few, many) if kind == "few sources" else (many, few)
        return {"sources": sources, "targets": targets}, {
            (a, b): 1 for a, b in pairs if a in sources and b in targets
        }

    def stress(self, **options):
        return ts.stress(self.graph, **self.options | options)


@pytest.fixture
def case(read):
    return lambda *arguments: Case(read, *arguments)


@pytest.fixture
def case_here(write):
    """The same, on the local engine alone."""

    def read(rows, **options):
        return ts.read(
            write("".join(" ".join(map(str, row)) + "\n" for row in rows)), partitions=2, **options
        )

    return lambda *arguments: Case(read, *arguments)
