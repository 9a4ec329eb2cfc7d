"""The analyses that route traffic."""

from collections.abc import Sequence
from typing import Unpack

from topospectra.commands.analyses import GraphLike, run_on
from topospectra.commands.routing_settings import LinkRank, Reach, Routes, Stress, Traffic, WhatIf
from topospectra.commands.settings import SEED
from topospectra.commands.validation import validate_arguments
from topospectra.options import (
    Links,
    Nodes,
    PathLike,
    RoutedOptions,
    as_link_texts,
    as_list,
    as_texts,
)
from topospectra.results.result import Result


@validate_arguments
def stress(
    graph: GraphLike,
    *,
    error: float | None = Stress.error,
    confidence: float = Stress.confidence,
    seed: int = SEED,
    **options: Unpack[RoutedOptions],
) -> Result:
    """Find the traffic on each link and through each node.

    By default every ordered pair sends one unit, split evenly over its shortest paths, so on an
    undirected graph stress is twice the usual edge betweenness. It is exact where that is
    affordable, and otherwise an estimate with a standard error for each link. Sort an estimate by
    stress, and add up unbiased_stress.

    Args:
        error: Sample until no link's stress is off by more than this share of all the demand.
        confidence: The chance that this holds for all links at once.
        seed: Fixes the sample.

    Examples:
        >>> ts.stress(nx.path_graph(4)).to_dict("stress")
        {(1, 2): 8.0, (0, 1): 6.0, (2, 3): 6.0}
    """
    settings = Stress(Routes.taken_from(options), error, confidence)
    settings.routes.validate_policy_options(settings.routes.routing)
    return run_on("stress", graph, [settings], seed, options)


@validate_arguments
def whatif(
    graph: GraphLike,
    *,
    cut: Links = (),
    fail: Nodes = (),
    add: Links = (),
    each_link: bool = False,
    seed: int = SEED,
    **options: Unpack[RoutedOptions],
) -> Result:
    """Cut links, fail nodes or add links, and find what that does to routes and loads.

    With AS relationships the default routing is policy.

    Args:
        cut: Links, as A,B or by link_id. With A,B,1 only one of several identical parallel links
            is cut.
        fail: Nodes.
        add: Links, as A,B. After the ends may come what A is to B (peer, the default, provider,
            customer or sibling), length=NUMBER and capacity=NUMBER, and reverse_length and
            reverse_capacity from B to A.
        each_link: After any other changes, fail each circuit in turn, and give each link's worst
            load and its cause.
        seed: Fixes the sample, if there is one.

    Examples:
        >>> ts.whatif(nx.path_graph(4), cut=(1, 2)).to_dict("impact")["pairs_lost"]
        8.0
    """
    changes = as_link_texts(cut), as_texts(fail), as_link_texts(add)
    settings = WhatIf(Routes.taken_from(options, routing=None), *changes, each_link)
    return run_on("whatif", graph, [settings], seed, options)


@validate_arguments
def reach(
    graph: GraphLike,
    *,
    node: str | int,
    to: str | int | None = None,
    candidates: Nodes | PathLike = (),
    seed: int = SEED,
    **options: Unpack[RoutedOptions],
) -> Result:
    """Show one AS's routes under BGP policy, whom they depend on, and its best new peers.

    Args:
        node: The AS, by number or by name.
        to: Also give the route to this AS.
        candidates: The ASes to weigh as peers, or a file of them. By default all.
        seed: Has no effect: nothing here is random.

    Examples:
        >>> links = pa.table({"provider": [1, 1], "customer": [2, 3], "relationship": [-1, -1]})
        >>> ts.reach(links, node=2, to=3)["route"]["node"].to_pylist()
        [2, 1, 3]
    """
    routes = Routes.taken_from(options, routing="policy")
    settings = Reach(routes, str(node), None if to is None else str(to), as_texts(candidates))
    return run_on("reach", graph, [settings], seed, options)


@validate_arguments
def traffic(
    graph: GraphLike,
    *,
    partition: PathLike | None = None,
    percents: Sequence[float] = Traffic.percents,
    export: str | None = None,
    max_vectors: int = Traffic.max_vectors,
    seed: int = SEED,
    **options: Unpack[RoutedOptions],
) -> Result:
    """Find the largest link stress as traffic shifts from uniform to within or between clusters.

    Args:
        partition: A table of nodes and their clusters. By default the clusters come from the ends
            of the normalized matrix's eigenvectors.
        percents: How much of each node's traffic is shifted.
        export: Also write one pattern, such as intracluster:60, as a table for --demand.
        max_vectors: Leave a node in no cluster if this many eigenvectors have not placed it.
        seed: Fixes the starting vectors, and the sample if there is one.
    """
    file = None if partition is None else str(partition)
    settings = Traffic(
        Routes.taken_from(options), file, tuple(as_list(percents)), export, max_vectors
    )
    return run_on("traffic", graph, [settings], seed, options)


@validate_arguments
def linkrank(
    graph: GraphLike,
    *,
    k: int | None = LinkRank.k,
    tolerance: float = LinkRank.tolerance,
    seed: int = SEED,
    **options: Unpack[RoutedOptions],
) -> Result:
    """Rank the links by the singular vectors of the matrix of links and the pairs that use them.

    The first vector ranks links, and the ends of later ones are stressed cuts. Each pair takes one
    shortest path. Where all sources would cost too much they are sampled, and the result says so.

    Args:
        k: How many vectors. By default 5.
        tolerance: The largest residual, relative to its squared singular value.
        seed: Fixes the starting vector, the random demands and the sample.
    """
    settings = LinkRank(Routes.taken_from(options, routing="single"), k, tolerance)
    return run_on("linkrank", graph, [settings], seed, options)
