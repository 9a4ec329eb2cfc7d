"""Sentences on the link data that a graph has and an analysis does not use.

Routing analyses state their own, which depend on the routing.
"""

from collections.abc import Mapping
from typing import Any

from topospectra.graph.graph import Graph

# By analysis: its sentence, and the kinds of link data that it ignores.
_IGNORED_DATA = {
    "degrees": ("Degrees ignore {}.", ("weights",)),
    "spectrum": ("The spectrum ignores {}.", ("directions", "AS relationships")),
    "cluster": ("Clustering ignores {}.", ("directions", "AS relationships")),
    "measure": (
        "Most measures ignore {}.",
        ("directions", "AS relationships", "weights", "lengths"),
    ),
    "simulate": ("The simulation ignores {}.", ("directions", "AS relationships", "weights")),
}


def describe_ignored_data(analysis: str, parameters: Mapping[str, Any], graph: Graph) -> list[str]:
    # Unlike the other matrices, the similarity matrix is built from directions or relationships.
    if analysis not in _IGNORED_DATA or parameters.get("matrix") == "similarity":
        return []
    sentence, kinds = _IGNORED_DATA[analysis]
    is_present = {
        "directions": graph.directed,
        "AS relationships": graph.has_relationships,
        "weights": graph.weighted,
        "lengths": "length" in graph.attributes,
    }
    ignored = [kind for kind in kinds if is_present[kind]]
    return [sentence.format(" and ".join(ignored))] if ignored else []
