"""What changed from one graph to another: its links, and its nodes' ranks."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate, exchange
from topospectra.errors import require
from topospectra.formats.layout import RELATIONSHIP_NAMES
from topospectra.graph import numbering
from topospectra.graph.graph import Graph
from topospectra.graph.merging import key_boundaries, key_ends, keyed_rows
from topospectra.kernels.jit import Integers
from topospectra.results.findings import Findings, counted, ranked
from topospectra.results.labels import with_names

CHANGES = ("added", "removed", "relabelled")
ABSENT, UNLABELLED = 3, 4
_LABELS = pa.array([*map(RELATIONSHIP_NAMES.get, range(-1, 3)), None, None])


def compute_difference(before: Graph, after: Graph, ranks: Sequence[pa.Table]) -> Findings:
    """Both graphs are on one engine. `ranks` has each one's node, rank and pagerank."""
    require(
        before.directed == after.directed, "one graph is directed: add --directed or --undirected"
    )
    graphs = (before, after)
    distinct, positions = numbering.encode([numbering.from_arrow(graph.ids) for graph in graphs])
    ids = numbering.as_arrow(distinct)
    rows = _changed_links(graphs, np.split(positions, [before.node_count]))
    kinds = np.where(rows["before"] == ABSENT, 0, np.where(rows["after"] == ABSENT, 1, 2))
    src, dst = map(ids.take, key_ends(rows["key"]))
    links = {"src": src, "dst": dst, "change": pa.array(CHANGES).take(kinds)}
    if before.has_relationships or after.has_relationships:
        links |= {side: _LABELS.take(rows[side] + 1) for side in ("before", "after")}
    counts = dict(zip(CHANGES, np.bincount(kinds, minlength=3).tolist(), strict=True))
    totals = {f"links_{name}": count for name, count in counts.items()}
    totals["nodes_added"] = len(ids) - before.node_count
    totals["nodes_removed"] = len(ids) - after.node_count
    tables = {
        "changes": pa.table({"name": list(totals), "value": list(totals.values())}),
        "links": with_names(pa.table(links).take(np.argsort(kinds, kind="stable")), after, before),
        "moves": with_names(_moves(ids, *ranks), after, before),
    }
    summary = (
        f"{counted(counts['added'], 'link')} came, {counts['removed']:,} went and "
        f"{counts['relabelled']:,} changed relationship. {counted(totals['nodes_added'], 'node')} "
        f"came and {totals['nodes_removed']:,} went."
    )
    return Findings(tables, totals, [summary], _list_assumptions(before, after))


def _list_assumptions(before: Graph, after: Graph) -> list[str]:
    ignored = sorted({*before.attributes, *after.attributes} - {"relationship"})
    assumptions = []
    if ignored:
        assumptions.append(f"These link attributes are not compared: {', '.join(ignored)}.")
    if before.has_relationships != after.has_relationships:
        assumptions.append("Only one graph has AS relationships, so they are not compared.")
    return assumptions


def _changed_links(graphs: Sequence[Graph], numbers: Sequence[Integers]) -> Arrays:
    engine, directed = graphs[0].engine, graphs[0].directed
    parts: list[Ref] = []
    for side, graph in enumerate(graphs):
        parts += engine.map(
            partial(_in_common_numbers, engine.depot, side, numbers[side]), graph.blocks
        )
    boundaries = key_boundaries(engine, parts, sum(graph.link_count for graph in graphs), directed)
    labelled = [graph.has_relationships for graph in graphs]
    emit, collect = partial(keyed_rows, directed), partial(_compare, labelled)
    changed = concatenate(exchange(engine, parts, emit, boundaries, collect))
    engine.depot.drop(parts)
    return changed


def _in_common_numbers(depot: Depot, side: int, numbers: Integers, block: Ref) -> Ref:
    links = block.get()
    rows = {end: numbers.take(links[end]) for end in ("src", "dst")}
    sides = np.full(len(links["src"]), side, np.int8)
    return depot.put(rows | {"side": sides, "relationship": links.get("relationship", sides)})


def _compare(labelled: Sequence[bool], _: int, rows: Arrays) -> Arrays:
    keys, positions = np.unique(rows["key"] >> 1, return_inverse=True)
    labels = np.full((2, len(keys)), ABSENT, np.int8)
    labels[rows["side"], positions] = np.where(
        np.take(labelled, rows["side"]), rows["relationship"], UNLABELLED
    )
    changed = (labels[0] != labels[1]) & ((labels == ABSENT).any(axis=0) | all(labelled))
    return {"key": keys[changed], "before": labels[0, changed], "after": labels[1, changed]}


def _moves(ids: pa.Array, before: pa.Table, after: pa.Table) -> pa.Table:
    """A move counts by its ratio, so that 20th to 2nd is more than 9,000th to 8,000th."""
    nodes = [table["node"].cast(ids.type) for table in (before, after)]
    common = ids.filter(pc.and_(*(pc.is_in(ids, column) for column in nodes)))
    before, after = (
        t.take(pc.index_in(common, n)) for t, n in zip((before, after), nodes, strict=True)
    )
    old, new = before["rank"].to_numpy(), after["rank"].to_numpy()
    columns = {"node": common, "rank_before": old, "rank_after": new, "move": old - new}
    columns |= {"pagerank_before": before["pagerank"], "pagerank_after": after["pagerank"]}
    return ranked(columns | {"size": np.abs(np.log(old / new))}, "size").drop_columns("size")
