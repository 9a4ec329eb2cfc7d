"""Selecting nodes by id, name, file or condition."""

from collections.abc import Sequence

import numpy as np

from topospectra.files import Location
from topospectra.formats.node_list import read_node_list
from topospectra.graph.attributes import matching
from topospectra.graph.graph import Graph
from topospectra.graph.names import get_name_index


def select_nodes(graph: Graph, items: Sequence[str], option: str) -> np.ndarray:
    """Mark the nodes that some ids, names, files of them or conditions such as country=GR name."""
    marked = np.zeros(graph.node_count, bool)
    names: list[str] = []
    for item, node in zip(items, graph.find(items).tolist(), strict=True):
        if node >= 0:
            marked[node] = True
        elif "://" in item or Location.of(item).is_file():
            with graph.engine.driver.scratch() as scratch:
                names += read_node_list(item, scratch, graph.has_node)
        elif "=" in item:
            marked |= matching(graph, item, option)
        elif "," in item and item not in get_name_index(graph):
            names += item.split(",")
        else:
            names.append(item)
    marked[graph.require_nodes(names, option)] = True
    return marked
