"""Looking nodes up by name.

An AS's name is a registry handle, which is seldom what its operator is called: CLOUDFLARE is an AS
with one link, and the operator's backbone is CLOUDFLARENET. So among ASes, an exact match is
accepted only if no AS with a partial match has more links.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from topospectra.errors import UsageError
from topospectra.graph.arcs import degrees_of
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Integers
from topospectra.options import suggestion

MAX_LISTED_MATCHES = 10
# Runs of letters or of digits. A partial match starts where one of them does.
_TOKEN = re.compile(r"[^\W\d_]+|\d+")


def get_name_index(graph: Graph) -> NameIndex:
    return graph.derived("name index", lambda: NameIndex(graph))


class NameIndex:
    """Case-insensitive lookup, in time that does not grow linearly with the node count."""

    def __init__(self, graph: Graph) -> None:
        # A copy has its own cache. A reference cycle would delay the release of the blocks.
        self._graph = replace(graph)
        self._names = _read_text_column(graph, "name")
        self._organisations = _read_text_column(graph, "organisation")
        self._has_registry_names = graph.has_as_numbers or bool(self._organisations)
        self._nodes_by_name: dict[str, list[int]] = defaultdict(list)
        for node, name in self._names.items():
            self._nodes_by_name[name.lower()].append(node)

    def __contains__(self, name: str) -> bool:
        return name.strip().lower() in self._nodes_by_name

    def resolve_name(self, name: str, option: str) -> int:
        """Return the index of the node called `name`, or raise UsageError with the candidates."""
        name = name.strip()
        exact = self._nodes_by_name.get(name.lower(), [])
        if len(exact) == 1 and not self._has_registry_names:
            return exact[0]
        matches = {*exact, *self._find_partial_matches(name.lower())}
        if not matches:
            hint = suggestion(name, list(self._names.values()))
            raise UsageError(f"{option}: the graph has no node {name!r}{hint}")
        if len(exact) == 1 and all(self._degrees[n] <= self._degrees[exact[0]] for n in matches):
            return exact[0]
        if not exact:
            cause = f"the graph has no node {name!r}, but these match in part"
        elif len(exact) == len(matches):
            cause = f"several nodes are called {name!r}"
        else:
            cause = f"several nodes match {name!r}"
        raise UsageError(f"{option}: {cause}: {self._format_matches(matches)}. Give one by its id")

    @cached_property
    def _degrees(self) -> Integers:
        return degrees_of(self._graph)

    @cached_property
    def _suffixes(self) -> list[tuple[str, int]]:
        """Each name and organisation from each of its tokens onward, sorted, with its node."""
        return sorted(
            (text[token.start() :], node)
            for column in (self._names, self._organisations)
            for node, text in zip(column, map(str.lower, column.values()), strict=True)
            for token in _TOKEN.finditer(text)
        )

    def _find_partial_matches(self, query: str) -> list[int]:
        if not query:
            return []
        # A number matches only as a whole: "net1" matches "net1-eu", and not "net10".
        ranges = [("", "0"), (":", "\U0010ffff")] if query[-1].isdigit() else [("", "\U0010ffff")]
        matches = []
        for bounds in ranges:
            start, end = (bisect_left(self._suffixes, (query + bound,)) for bound in bounds)
            matches += [node for _, node in self._suffixes[start:end]]
        return matches

    def _format_matches(self, matches: set[int]) -> str:
        nodes = sorted(matches, key=lambda node: (-self._degrees[node], node))
        entries = []
        for node in nodes[:MAX_LISTED_MATCHES]:
            labels = [self._names.get(node), self._organisations.get(node)]
            description = "; ".join([*filter(None, labels), f"degree {self._degrees[node]:,}"])
            entries.append(f"{self._graph.ids[node]} ({description})")
        if len(nodes) > MAX_LISTED_MATCHES:
            entries.append(f"and {len(nodes) - MAX_LISTED_MATCHES:,} more")
        return ", ".join(entries)


def _read_text_column(graph: Graph, column: str) -> dict[int, str]:
    """Return the non-empty values of a column of the node data, by node index."""
    if not graph.nodes or column not in graph.nodes.column_names:
        return {}
    texts = graph.nodes[column].cast(pa.string()).to_pylist()
    return {node: text for node, text in enumerate(texts) if text}
