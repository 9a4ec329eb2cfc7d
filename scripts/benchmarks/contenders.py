"""One contender on one case. This runs in the contender's own Python, so it imports little.

A contender loads the graph, untimed, and returns the ways in which it can do the work (the
fastest counts) and a function that turns what they return into an array.
"""

import json
import os
import re
import resource
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

EIGENPAIRS, RESIDUAL = 100, 1e-8
DAMPING, TOLERANCE = 0.85, 1e-10
# After this long, and one try of each way, a repeat would change little.
ENOUGH_SECONDS = 25


def our_graph(folder, engine="local", threads=None):
    import topospectra as ts

    return ts, ts.read(f"{folder}/graph@latest", engine=engine, threads=threads)


def drawn(nodes, settings):
    """Return the peer's sources. Unless we take the same, its time is scaled up to all."""
    count = settings.get("peer_sources", nodes)
    settings["time_scale"] = 1 if settings.get("same_sources") else nodes / count
    return np.random.default_rng(0).choice(nodes, count, replace=False)


def our_stress(folder, settings, **running):
    ts, graph = our_graph(folder, **running)
    options = {"exact": True}
    if settings.get("same_sources"):
        options["sources"] = graph.ids.take(drawn(graph.node_count, settings)).to_pylist()
    order = [("src", "ascending"), ("dst", "ascending")]
    return [lambda: ts.stress(graph, **options)], lambda r: r["stress"].sort_by(order)["stress"]


def our_command(folder, settings, key="command"):
    """Any command, or several in a row, for work that has no peer to compare answers with."""
    ts, graph = our_graph(folder)
    calls = [partial(getattr(ts, name), graph, **options) for name, options in settings[key]]
    return [lambda: [call() for call in calls]], lambda _: 0


def our_policy(folder, settings):
    ts, graph = our_graph(folder)
    return [lambda: ts.stress(graph, routing="policy")], lambda r: r["routes"]["pairs"][:3]


def bgpsim_policy(folder, settings):
    """It finds the routes, but no loads. Its kinds are counted afterwards, untimed."""
    from matrix_bgpsim import RMatrix

    saved = np.load(folder / "links.npz")
    with open(folder / "as-rel.txt", "w") as file:
        for a, b, code in zip(saved["src"], saved["dst"], saved["relationship"], strict=True):
            print(*((b, a, -1) if code == 1 else (a, b, code)), sep="|", file=file)

    def work():
        routes = RMatrix(input_rels=folder / "as-rel.txt")
        routes.run(n_jobs=len(os.sched_getaffinity(0)), max_iter=32, save_next_hop=True)
        return routes

    def kinds(routes):
        names = list(map(str, range(saved["nodes"])))
        found = Counter(routes.get_state(a, b)[0] for a in names for b in names if a != b)
        return [found[-1], found[0], found[1]]

    return [work], kinds


def our_spectrum(folder, settings):
    ts, graph = our_graph(folder)
    options = {
        "k": settings.get("k", EIGENPAIRS),
        "tolerance": RESIDUAL,
        "matrix": settings.get("matrix", "normalized"),
    }
    return [lambda: ts.spectrum(graph, **options)], lambda r: r["eigenvalues"]["eigenvalue"]


def our_pagerank(folder, settings):
    ts, graph = our_graph(folder)
    options = {"damping": DAMPING, "tolerance": TOLERANCE}
    return [lambda: ts.pagerank(graph, **options)], lambda r: r["pagerank"].sort_by("node")[1]


def links(folder):
    saved = np.load(folder / "links.npz")
    return int(saved["nodes"]), saved["src"], saved["dst"]


def arcs(folder):
    """Return the arcs that PageRank follows."""
    saved, (nodes, src, dst) = np.load(folder / "links.npz"), links(folder)
    if saved["directed"]:
        return nodes, src, dst
    kinds = saved.get("relationship", np.zeros(len(src)))
    up, down = kinds != -1, kinds != 1
    return nodes, np.append(src[up], dst[down]), np.append(dst[up], src[down])


def in_graph_tool(nodes, src, dst, directed, work):
    """Offer `work` under each OpenMP schedule, since the best one depends on the graph."""
    import graph_tool

    graph = graph_tool.Graph(nodes, directed=directed)
    graph.add_edge_list(np.column_stack([src, dst]))

    def under(schedule, chunk):
        graph_tool.openmp_set_schedule(schedule, chunk)
        return work(graph)

    return [lambda: under("static", 0), lambda: under("dynamic", max(1, nodes // 10_000 * 8))]


def graph_tool_stress(folder, settings):
    from graph_tool.centrality import betweenness

    nodes, src, dst = links(folder)
    pivots = drawn(nodes, settings)
    lengths = np.load(folder / "links.npz").get("length")

    def work(graph):
        weight = None if lengths is None else graph.new_ep("double", vals=lengths)
        return betweenness(graph, pivots, weight=weight, norm=False)

    ways = in_graph_tool(nodes, src, dst, False, work)
    return ways, lambda maps: 2 * maps[1].a * settings["time_scale"]


def graph_tool_pagerank(folder, settings):
    from graph_tool.centrality import pagerank

    # Both peers stop when the last change is under the tolerance, sooner than our bound allows.
    ways = in_graph_tool(*arcs(folder), True, lambda g: pagerank(g, DAMPING, epsilon=TOLERANCE))
    return ways, lambda scores: scores.a


def networkit_pagerank(folder, settings):
    import networkit
    from networkit.centrality import Norm, PageRank, SinkHandling

    nodes, src, dst = arcs(folder)
    graph = networkit.Graph(nodes, directed=True)
    graph.addEdges((src.astype(np.uint64), dst.astype(np.uint64)))

    def work():
        ranks = PageRank(graph, DAMPING, TOLERANCE, distributeSinks=SinkHandling.DistributeSinks)
        ranks.norm = Norm.L1_NORM
        return ranks.run()

    return [work], lambda ranks: ranks.scores()


def symmetric_matrix(folder, settings):
    from scipy import sparse

    nodes, src, dst = links(folder)
    matrix = sparse.csr_array((np.ones(len(src)), (src, dst)), shape=(nodes, nodes))
    matrix += matrix.T
    if settings.get("matrix") == "adjacency":
        return matrix
    scales = sparse.diags_array(matrix.sum(axis=1) ** -0.5)
    return (scales @ matrix @ scales).tocsr()


def eigsh_spectrum(folder, settings):
    from scipy.sparse.linalg import eigsh

    k = settings.get("k", EIGENPAIRS)
    solve = partial(eigsh, symmetric_matrix(folder, settings), k, which="LA", tol=RESIDUAL, rng=0)
    ways = [partial(solve, ncv=ncv) for ncv in (max(3 * k // 2, 80), None)]
    return ways, lambda pairs: pairs[0][::-1]


def primme_spectrum(folder, settings):
    from primme import eigsh

    solve = partial(eigsh, symmetric_matrix(folder, settings), EIGENPAIRS, which="LA", tol=RESIDUAL)
    ways = [partial(solve, method=f"PRIMME_{name}") for name in ("DYNAMIC", "DEFAULT_MIN_TIME")]
    return ways, lambda pairs: np.sort(pairs[0])[::-1]


def our_reading(folder, settings, name="links.txt"):
    import topospectra as ts

    options = {"directed": True} if name == "links.txt" else {}
    return [lambda: ts.read(f"{folder}/{name}", **options)], lambda graph: graph.link_count


def networkit_reading(folder, settings):
    """Its fastest form: ids that are already positions."""
    from networkit.graphio import EdgeListReader

    reader = EdgeListReader(" ", 0, continuous=True, directed=True)
    return [lambda: reader.read(f"{folder}/links.txt")], lambda graph: graph.numberOfEdges()


def igraph_reading(folder, settings):
    from igraph import Graph

    return [lambda: Graph.Read_Edgelist(f"{folder}/links.txt")], lambda graph: graph.ecount()


CONTENDERS = {
    ("policy", "topospectra"): our_policy,
    ("policy", "matrix-bgpsim"): bgpsim_policy,
    ("command", "topospectra"): our_command,
    ("command", "graph-tool"): graph_tool_stress,
    ("command", "full runs"): partial(our_command, key="full runs"),
    ("read", "topospectra"): our_reading,
    ("read", "NetworKit"): networkit_reading,
    ("read", "igraph"): igraph_reading,
    ("open", "topospectra"): partial(our_reading, name="graph@latest"),
    ("open", "parsing the text"): our_reading,
    ("stress", "topospectra"): our_stress,
    ("stress", "graph-tool"): graph_tool_stress,
    ("stress-on-spark", "topospectra"): partial(our_stress, engine="spark"),
    ("stress-on-spark", "local engine"): our_stress,
    ("spectrum", "topospectra"): our_spectrum,
    ("spectrum", "eigsh"): eigsh_spectrum,
    ("spectrum", "PRIMME"): primme_spectrum,
    ("stress", "one thread"): partial(our_stress, threads=1),
    ("pagerank", "topospectra"): our_pagerank,
    ("pagerank", "graph-tool"): graph_tool_pagerank,
    ("pagerank", "NetworKit"): networkit_pagerank,
}


def peak_megabytes():
    """getrusage would count the parent's memory at the fork too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main(work, name, folder, settings):
    from library_contenders import LIBRARY_CONTENDERS
    from study_contenders import STUDY_CONTENDERS
    from whole_contenders import WHOLE_CONTENDERS

    CONTENDERS.update(STUDY_CONTENDERS | LIBRARY_CONTENDERS | WHOLE_CONTENDERS)
    if work.startswith("spark"):
        from spark_contenders import SPARK_CONTENDERS

        CONTENDERS.update(SPARK_CONTENDERS)
    ways, as_array = CONTENDERS[work, name](folder, settings)
    times, began = [], time.perf_counter()
    for way in ways * settings["repeats"]:
        if len(times) >= len(ways) and time.perf_counter() - began > ENOUGH_SECONDS:
            break
        started = time.perf_counter()
        outcome = way()
        times.append((time.perf_counter() - started) * settings.get("time_scale", 1))
        if work == "spark-iteration":
            times[-1], outcome = outcome
    answer = np.asarray(as_array(outcome))
    is_whole = work.startswith("whole")
    peak = (
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        if is_whole
        else peak_megabytes()
    )
    figures = {"seconds": min(times), "first": times[0], "megabytes": peak}
    np.savez(folder / "outcome.npz", answer=answer, **figures)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), json.loads(sys.argv[4]))
