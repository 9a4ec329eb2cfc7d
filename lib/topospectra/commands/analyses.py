"""The analyses. Each takes a graph from `read`, or whatever `read` takes."""

from collections.abc import Sequence
from typing import Any, Unpack

from topospectra.commands.personalization import split_personalization
from topospectra.commands.routing_settings import OtherStress, ReportedStress, Routes
from topospectra.commands.settings import (
    NO_GRAPH,
    SEED,
    Analysis,
    CoreMap,
    Degrees,
    Hierarchy,
    PageRank,
    SimilarityGroups,
    Spectrum,
)
from topospectra.commands.validation import require_count, require_fraction, validate_arguments
from topospectra.options import (
    Common,
    Matrix,
    Options,
    Personalization,
    RoutedOptions,
    Sources,
    Vectors,
    as_texts,
    convert_value,
)
from topospectra.results.result import Result
lazy from topospectra.commands.running import run_analyses
lazy from topospectra.graph.graph import Graph

# Any stands for the tables, matrices and graphs of libraries that need not be installed.
type GraphLike = Graph | Sources | Any


@validate_arguments
def analyze(
    graph: GraphLike,
    *,
    damping: float = PageRank.damping,
    personalize: Personalization = PageRank.personalize,
    k: int | None = Spectrum.k,
    matrix: Matrix = Spectrum.matrix,
    residual: float = Spectrum.tolerance,
    seed: int = SEED,
    **options: Unpack[RoutedOptions],
) -> Result:
    """Find degrees, PageRank, eigenvectors and link stress from one read, and make report.html.

    Args:
        damping: PageRank's chance of following an arc.
        personalize: The nodes that PageRank jumps to, optionally with weights, as for pagerank.
        k: How many eigenpairs. By default 50, or all of a smaller graph's.
        matrix: The matrix of the spectrum.
        residual: The tolerance of the spectrum.
        seed: Fixes every random choice.

    Examples:
        >>> "Top links" in ts.analyze(nx.karate_club_graph()).pages["report.html"]
        True
    """
    require_fraction("--residual", residual)
    nodes, weights = split_personalization(personalize)
    analyses: list[Analysis] = [
        Degrees(),
        PageRank(damping, nodes, personalize_weights=weights),
        Spectrum(k, matrix, tolerance=residual),
        *[SimilarityGroups()] * (matrix != "similarity"),
        CoreMap(),
        ReportedStress(routes := Routes.taken_from(options)),
        OtherStress(routes),
    ]
    return run_on("analyze", graph, analyses, seed, options)


@validate_arguments
def degrees(
    graph: GraphLike,
    *,
    xmin: int | None = Degrees.xmin,
    bootstrap: int = Degrees.bootstrap,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Count each node's links, and fit power laws to the counts.

    Weights, self-loops and repeats do not count. On a directed graph, degree is in plus out.

    Args:
        xmin: The degree from which the power law holds. By default the one that fits best.
        bootstrap: Rounds for the fit's p-value. 1000 give about two digits.
        seed: Fixes the bootstrap's samples.

    Examples:
        >>> ts.degrees(nx.star_graph(3)).to_dict("degrees")
        {0: 3, 1: 1, 2: 1, 3: 1}
    """
    return run_on("degrees", graph, [Degrees(xmin, bootstrap)], seed, options)


@validate_arguments
def pagerank(
    graph: GraphLike,
    *,
    damping: float = PageRank.damping,
    personalize: Personalization = PageRank.personalize,
    tolerance: float = PageRank.tolerance,
    max_iterations: int = PageRank.max_iterations,
    iterations: int | None = PageRank.iterations,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Rank the nodes by PageRank.

    Scores sum to 1, and a sink's score follows the jump. With AS relationships the walk goes from
    customer to provider, and both ways between peers.

    Args:
        damping: The chance of following an arc, in proportion to its weight, and not jumping.
        personalize: The nodes to jump to, by default all. Write NODE=WEIGHT to jump in proportion
            to weights. Python also takes a mapping or a pandas Series from node to weight.
        tolerance: A bound on the sum of all the scores' errors.
        max_iterations: Fail if the tolerance is not met after this many.
        iterations: Run exactly this many plain iterations instead, as LDBC Graphalytics does.
        seed: Has no effect: nothing here is random.

    Examples:
        >>> ts.pagerank(nx.karate_club_graph())["pagerank"]["node"][:3].to_pylist()
        [33, 0, 32]
    """
    nodes, weights = split_personalization(personalize)
    settings = PageRank(damping, nodes, tolerance, max_iterations, iterations, weights)
    return run_on("pagerank", graph, [settings], seed, options)


@validate_arguments
def spectrum(
    graph: GraphLike,
    *,
    k: int | None = Spectrum.k,
    matrix: Matrix = Spectrum.matrix,
    vectors: Vectors | None = Spectrum.vectors,
    common: Common = Spectrum.common,
    lazy: bool = Spectrum.lazy,
    unnormalized: bool = Spectrum.unnormalized,
    all_components: bool = Spectrum.all_components,
    inside: Sequence[str] | str = Spectrum.inside,
    stars: bool = Spectrum.stars,
    tolerance: float = Spectrum.tolerance,
    max_iterations: int = Spectrum.max_iterations,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Find the largest eigenvalues, their eigenvectors, and the groups at each vector's two ends.

    Vectors have unit length, and their largest weight is positive.

    Args:
        k: How many eigenpairs. By default 50, or all of a smaller graph's.
        matrix: adjacency is A, and normalized is A with each row divided by its sum. similarity
            relates nodes by their common providers or out-neighbours, and is normalized too.
            Of the normalized laplacian, the smallest eigenvalues are found.
        vectors: Which eigenvectors of a normalized matrix. By default left, and for the laplacian
            its own, which are symmetric.
        common: What similarity relates nodes by. customers also means in-neighbours.
        lazy: Give the eigenvalues of (I + N) / 2. The vectors are the same.
        unnormalized: Take the laplacian D - A.
        all_components: Keep every component of a normalized matrix or laplacian, not only the
            largest. Each adds an eigenvalue 1, or 0.
        inside: Apply the method again inside a group, such as 5:positive. A further one names a
            group found inside that.
        stars: Explain the eigenvalues of A by stars on the k largest degrees.
        tolerance: The largest residual, relative to the largest eigenvalue.
        max_iterations: Fail if the tolerance is not met after this many block products.
        seed: Fixes the starting vectors.

    Examples:
        >>> result = ts.spectrum(nx.petersen_graph(), k=2, matrix="adjacency")
        >>> result["eigenvalues"]["eigenvalue"].to_numpy().round(6).tolist()
        [3.0, 1.0]
    """
    settings = Spectrum(
        k,
        matrix,
        all_components,
        tolerance,
        max_iterations,
        vectors,
        lazy,
        common,
        unnormalized,
        as_texts(inside),
        stars,
    )
    return run_on("spectrum", graph, [settings], seed, options)


@validate_arguments
def hierarchy(
    graph: GraphLike,
    *,
    damping: float = Hierarchy.damping,
    seed: int = SEED,
    **options: Unpack[Options],
) -> Result:
    """Find each AS's level, from 1 (transit-free core) to 5 (customer), and its customer cone.

    The cone is the AS and all that lie below it by provider links.

    Args:
        damping: That of the PageRank which is set against the levels.
        seed: Has no effect: nothing here is random.

    Examples:
        >>> links = pa.table({"provider": [1, 2], "customer": [2, 3], "relationship": [-1, -1]})
        >>> ts.hierarchy(links).to_dict("hierarchy", "cone")
        {1: 3, 2: 2, 3: 1}
    """
    return run_on("hierarchy", graph, [Hierarchy(damping)], seed, options)


def run_on(
    command: str, graph: GraphLike, analyses: Sequence[Analysis], seed: int, options: Options
) -> Result:
    seed = convert_value("seed", seed, int)
    require_count("--seed", seed, minimum=0)
    if graph is NO_GRAPH:
        return Result({}, {}, [])
    return run_analyses(command, graph, analyses, seed, options)
