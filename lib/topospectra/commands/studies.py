"""The commands that measure a graph, run processes on it, or find its communities."""

from collections.abc import Sequence
from typing import Unpack

from topospectra.commands.analyses import GraphLike, run_on
from topospectra.commands.settings import SEED
from topospectra.commands.study_settings import Cluster, Measures, Simulation
from topospectra.commands.validation import validate_arguments
from topospectra.options import (
    ClusterChoice,
    Measure,
    Nodes,
    Options,
    PathLike,
    Process,
    as_list,
    as_texts,
)
from topospectra.results.result import Result


@validate_arguments
def measure(
    graph: GraphLike,
    *,
    only: Sequence[Measure] | Measure = Measures.only,
    also: Sequence[Measure] | Measure = Measures.also,
    exact: bool = Measures.exact,
    samples: int | None = Measures.samples,
    between: Nodes = Measures.between,
    time_limit: float = Measures.time_limit,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Measure components, cuts, cores, clustering, distances, exponents, hubs and more.

    Components are numbered from 0, largest first. Distances are in hops.

    Args:
        only: Take these measures alone. By default all but clique, colouring and spanning_tree.
        also: Take these as well.
        exact: Find the distances of all pairs, whatever it costs.
        samples: Estimate distances from this many sources.
        between: Two nodes, for the minimum cut that parts them.
        time_limit: Seconds for the largest clique, after which its bounds are given.
        seed: Fixes the sample and the starting vectors.

    Examples:
        >>> ts.measure(nx.petersen_graph(), only="girth").to_dict("measures")["girth"]
        5.0
    """
    chosen = tuple(as_list(only)), tuple(as_list(also))
    settings = Measures(*chosen, exact, samples, as_texts(between), time_limit)
    return run_on("measure", graph, [settings], seed, options)


@validate_arguments
def simulate(
    process: Process,
    graph: GraphLike,
    *,
    runs: int = Simulation.runs,
    points: int = Simulation.points,
    infection: float | None = Simulation.infection,
    recovery: float = Simulation.recovery,
    duration: float = Simulation.duration,
    start: Nodes = Simulation.start,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Run attacks, percolation, epidemics or random walks, and give curves and thresholds.

    Directions and weights are ignored.

    Args:
        process: attack removes nodes at random and by degree. percolation keeps a share of the
            nodes or links. epidemic runs SIS and SIR. walk finds mixing and cover times.
        runs: How many seeded runs to average.
        points: How many points on a curve.
        infection: Epidemic: the rate along a link. By default three times the spectral threshold.
        recovery: Epidemic: the rate at which a node recovers.
        duration: Epidemic: the time to run for.
        start: Epidemic: the nodes infected at first. By default a random 1%.
        seed: Fixes every run.

    Examples:
        >>> result = ts.simulate("epidemic", nx.complete_graph(5))
        >>> round(result.to_dict("thresholds")["spectral_threshold"], 6)
        0.25
    """
    settings = Simulation(process, runs, points, infection, recovery, duration, as_texts(start))
    return run_on("simulate", graph, [settings], seed, options)


@validate_arguments
def cluster(
    graph: GraphLike,
    *,
    method: Sequence[ClusterChoice] | ClusterChoice = Cluster.method,
    k: Sequence[int] | int | None = Cluster.k,
    partition: PathLike | None = Cluster.partition,
    labels: PathLike | None = Cluster.labels,
    around: str | int | None = Cluster.around,
    route: Nodes = Cluster.route,
    resolution: float = Cluster.resolution,
    coordinates: Sequence[str] | str = Cluster.coordinates,
    distance: float | None = Cluster.distance,
    regularization: float = Cluster.regularization,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Find communities, their quality, and the bridges between them.

    Clusters are numbered from 0, largest first. Directions are ignored.

    Args:
        method: By default leiden. Several, or all, are ranked, and the best modularity is kept.
        k: How many clusters, or several counts to try. By default the best modularity or the
            eigengap chooses.
        partition: Judge these clusters instead: a file of nodes and clusters, or a column of the
            node data. kernighan-lin refines them.
        labels: Known groups to compare with, given in the same way.
        around: Find only the cluster around this node.
        route: Two nodes, for the route between them over the fewest bridges.
        resolution: For leiden. Higher gives more and smaller clusters.
        coordinates: For kmeans and the linkages: columns of the node data, in place of each node's
            row of hop distances.
        distance: For the linkages: stop merging at this distance.
        regularization: For the spectral methods: how strongly to regularize the Laplacian, as a
            multiple of the mean degree. With 0, only the plain Laplacian is tried.
        seed: Fixes the random choices.

    Examples:
        >>> ts.cluster(nx.barbell_graph(3, 0)).to_dict("clusters")
        {0: 0, 1: 0, 2: 0, 3: 1, 4: 1, 5: 1}
    """
    texts = [None if value is None else str(value) for value in (partition, labels, around)]
    settings = Cluster(
        tuple(as_list(method)),
        () if k is None else tuple(as_list(k)),
        texts[0],
        texts[1],
        texts[2],
        as_texts(route),
        resolution,
        as_texts(coordinates),
        distance,
        regularization,
    )
    return run_on("cluster", graph, [settings], seed, options)
