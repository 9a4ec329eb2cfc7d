"""From a graph to other libraries' tables, matrices and graphs, all of which `read` takes back."""

from typing import Any

lazy import numpy as np
lazy import polars
lazy import pyarrow as pa
lazy from scipy import sparse

lazy from topospectra.graph.gathering import LINK_BYTES, gathered
lazy from topospectra.graph.graph import Graph
lazy from topospectra.results.export import as_networkx, iterate_circuit_tables, link_tables


def to_arrow(graph: Graph, *, circuits: bool = False) -> pa.Table:
    """Return a row for each link: src, dst and the attributes. A provider comes first.

    Args:
        circuits: Return a row for each parallel link, with any link_id, srlg, reverse values and
            capacity_unit, as `export` writes them.

    Examples:
        >>> ts.to_arrow(ts.read(nx.path_graph(3))).to_pydict()
        {'src': [0, 1], 'dst': [1, 2]}
    """
    row_count = graph.circuit_count if circuits else graph.link_count
    graph.engine.require_memory("the table of links", LINK_BYTES * row_count)
    tables = iterate_circuit_tables(graph) if circuits else link_tables(graph, graph.attributes)
    table = pa.concat_tables(tables)
    return table.replace_schema_metadata({"directed": str(graph.directed).lower()})


def to_pandas(graph: Graph, *, circuits: bool = False) -> Any:
    """Return the table of `to_arrow` as a pandas DataFrame, which keeps no direction."""
    return to_arrow(graph, circuits=circuits).to_pandas()


def to_polars(graph: Graph, *, circuits: bool = False) -> Any:
    """Return the table of `to_arrow` as a Polars DataFrame, which keeps no direction."""
    return polars.from_arrow(to_arrow(graph, circuits=circuits))


def to_scipy(graph: Graph) -> sparse.csr_array:
    """Return the matrix of weights, in which row i is the node `graph.ids[i]`.

    Examples:
        >>> ts.to_scipy(ts.read(nx.DiGraph([("a", "b")]))).toarray().tolist()
        [[0.0, 1.0], [0.0, 0.0]]
    """
    links = gathered(graph, "the matrix")
    weights = links.get("weight", np.ones(graph.link_count))
    matrix = sparse.csr_array((weights, (links["src"], links["dst"])), (graph.node_count,) * 2)
    return matrix if graph.directed else (matrix + matrix.T).tocsr()


def to_networkx(graph: Graph, *, circuits: bool = False) -> Any:
    """Return a Graph or DiGraph with all data on nodes and links.

    AS relationships give a DiGraph with one arc for each link, from provider to customer.

    Args:
        circuits: Return a MultiGraph or MultiDiGraph with an edge for each parallel link. If
            values differ by direction, an undirected edge's `source` names its first end.

    Examples:
        >>> ts.to_networkx(ts.read(nx.karate_club_graph(), core=4)).nodes[0]
        {'club': 'Mr. Hi'}
    """
    return as_networkx(graph, "a NetworkX graph", circuits=circuits, multigraph=circuits)
