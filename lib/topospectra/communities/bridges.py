"""The links between clusters, chains of clusters, and routes along them."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from topospectra.engine import Arrays, Engine, Ref
from topospectra.engine.depot import Depot
from topospectra.graph.gathering import adjacency, as_matrix
from topospectra.graph.graph import Graph
from topospectra.graph.partition import Partition
from topospectra.kernels.distances import ROOTS, UNREACHED, trace
from topospectra.kernels.jit import Integers, read_only
from topospectra.results.findings import Findings, counted
from topospectra.results.links import link_table
from topospectra.routing.rulers import hop_ruler

# Pairs grow with the square, so only this many clusters are paired.
MOST_PAIRED = 200
NO_PATH = "no path"


def find_bridges(graph: Graph, partition: Partition) -> Findings:
    numbers, labels = partition
    task = partial(_bridges_in, graph.engine.depot, numbers)
    parts, keys, counts = zip(*graph.engine.map(task, graph.blocks), strict=True)
    ends = np.divmod(np.concatenate(keys), len(labels))
    between = sparse.coo_array((np.concatenate(counts), ends), (len(labels),) * 2).tocsr()
    bridges = link_table(graph, parts, partial(_columns, labels), by="order", count=between.sum())
    paired = np.sort(np.argsort(-np.bincount(numbers), kind="stable")[:MOST_PAIRED])
    summary = (
        f"{counted(int(between.sum()), 'bridge')} join {counted(between.nnz, 'pair')} of clusters."
    )
    if len(paired) < len(labels):
        summary += f" Paths are listed between the {MOST_PAIRED} largest."
    chains = _chains(graph.engine.driver, between, labels, paired)
    return Findings({"bridges": bridges, "cluster_paths": chains}, {}, [summary])


def _bridges_in(depot: Depot, numbers: Integers, block: Ref) -> tuple[Ref, Integers, Integers]:
    """Each bridge starts in the cluster that comes first."""
    links, count = block.get(), int(numbers.max()) + 1
    crosses = numbers.take(links["src"]) != numbers.take(links["dst"])
    src, dst = (links[end].compress(crosses) for end in ("src", "dst"))
    is_turned = numbers.take(src) > numbers.take(dst)
    src, dst = np.where(is_turned, dst, src), np.where(is_turned, src, dst)
    keys = numbers.take(src) * count + numbers.take(dst)
    part = depot.put({"src": src, "dst": dst, "order": count**2 - 1 - keys})
    return part, *np.unique(keys, return_counts=True)


def _columns(labels: pa.Array, arrays: Arrays) -> Arrays:
    one, other = np.divmod(len(labels) ** 2 - 1 - arrays["order"], len(labels))
    return {"src_cluster": labels.take(one), "dst_cluster": labels.take(other)}


def _chains(
    threads: Engine, between: sparse.csr_array, labels: pa.Array, paired: Integers
) -> pa.Table:
    """Of the shortest chains, each is the first in the order of the clusters."""
    linked = (between + between.T).sorted_indices()
    arcs = read_only(linked.indptr.astype(int)), read_only(linked.indices.astype(np.int32))

    def traced(starts: Sequence[int]) -> list[tuple[Integers, Integers]]:
        ruler, found = hop_ruler(*arcs), []
        for start in starts:
            for at, hops in enumerate(ruler(paired[start : start + ROOTS]), start):
                sizes = np.where(hops[paired[:at]] == UNREACHED, 0, hops[paired[:at]] + 1)
                found.append((sizes, np.empty(sizes.sum(), np.int64)))
                trace(*arcs, hops, paired[:at], found[-1][1])
        return found

    shares = threads.map(traced, threads.share_out(range(0, len(paired), ROOTS)))
    sizes, chains = zip(*chain.from_iterable(shares), strict=True)
    other, one = (paired[side] for side in np.tril_indices(len(paired), -1))
    lengths, names = np.concatenate(sizes), pa.array(map(str, labels.to_pylist()), pa.string())
    lists = pa.ListArray.from_arrays(
        np.append(0, lengths.cumsum()), names.take(np.concatenate(chains))
    )
    columns = {"src_cluster": labels.take(one), "dst_cluster": labels.take(other)}
    columns["bridges"] = between[one, other] if len(one) else one
    columns["hops"] = pa.array(lengths - 1, pa.int64(), mask=lengths == 0)
    columns["path"] = pc.if_else(lengths == 0, NO_PATH, pc.binary_join(lists, " > "))
    return pa.table(columns).take(np.lexsort([other, one]))


def _path(previous: Integers, first: int, last: int) -> list[int]:
    path = [last]
    while path[-1] != first:
        if (step := int(previous[path[-1]])) < 0:
            return []
        path.append(step)
    return path[::-1]


def find_route(graph: Graph, partition: Partition, ends: Sequence[str]) -> Findings:
    """Cross the fewest bridges, and then take the fewest hops."""
    first, last = graph.require_nodes(ends, "--route").tolist()
    rows, numbers = adjacency(graph, "--route"), partition.numbers
    costs = np.where(numbers[rows.tails] == numbers[rows.heads], 1.0, rows.size)
    previous = sparse.csgraph.dijkstra(as_matrix(rows, costs), True, first, True)[1]
    path = np.array(_path(previous, first, last), np.int64)
    table = pa.table({"node": graph.ids.take(path), "cluster": partition.by_node().take(path)})
    subject = f"from {graph.ids[first]} to {graph.ids[last]}"
    summary = f"There is no route {subject}."
    if len(path):
        crossed = counted(int(np.count_nonzero(np.diff(numbers[path]))), "bridge")
        summary = f"The route {subject} takes {counted(len(path) - 1, 'hop')}, over {crossed}."
    return Findings({"route": table}, {}, [summary])
