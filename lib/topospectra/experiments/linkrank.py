"""Ranking links by the left singular vectors of T, the matrix of links by pairs."""

from collections.abc import Callable
from contextlib import ExitStack, closing

import numpy as np
import pyarrow as pa
from scipy.sparse import linalg

from topospectra import progress
from topospectra.errors import ConvergenceError, require
from topospectra.experiments.forest import Forest
from topospectra.experiments.hierarchy import rank_correlation
from topospectra.graph.graph import Graph
from topospectra.graph.sampling import choose_sample_size
from topospectra.kernels.blas import one_blas_thread
from topospectra.kernels.jit import Floats, Integers
from topospectra.results.findings import Findings
from topospectra.routing.assumptions import describe_estimate, list_routing_assumptions
from topospectra.routing.estimates import compute_pass_factors, create_pass_requests
from topospectra.routing.loads import Estimate, plan_for
from topospectra.routing.request import Request
from topospectra.routing.router import get_search_work
from topospectra.routing.samples import Sample, draw_sample
from topospectra.spectral.groups import ENDS, Profile
from topospectra.spectral.pairs import fix_sign_and_length

USUAL_VECTORS = 5
# Sources times arcs, for each of some dozens of products.
MAX_EXACT_WORK = 4e9
FEWEST_SAMPLES = 256
MOST_DENSE_LINKS = 64
MOST_RESTARTS = 300
# More would be wasted on an easy spectrum, and fewer on one that bunches.
SPARE_VECTORS = 12


def compute_linkrank(
    graph: Graph, request: Request, *, k: int | None, tolerance: float
) -> Findings:
    engine, count = graph.engine, graph.link_count
    require((k or 0) <= count, f"-k {k} is more than the graph's {count:,} links")
    k = k or min(USUAL_VECTORS, count)
    engine.require_memory("the singular vectors", 8 * count * (4 * k + 40))
    request = request._replace(routing="single")
    population = int(np.count_nonzero(request.from_roots(graph.node_count).sends))
    work = get_search_work(graph, "single")
    root_count = choose_sample_size(
        population,
        population * work,
        MAX_EXACT_WORK,
        exact=request.exact,
        samples=request.samples,
        default_size=max(int(MAX_EXACT_WORK / work), FEWEST_SAMPLES),
    )
    sample = draw_sample(graph, request, root_count) if root_count < population else None
    products = 0

    def times(vectors: Floats) -> Floats:
        nonlocal products
        products += 1
        progress.advance(products / (products + 4 * k + 10))
        by_link = np.zeros((len(vectors), count))
        by_link[:, used] = vectors
        return np.asarray(sum(forest.times(by_link) for forest in forests)).take(used, axis=1)

    with ExitStack() as stack, one_blas_thread():
        forests = _create_forests(graph, request, sample, stack)
        loads = np.asarray(sum(forest.random_loads(int(request.seed)) for forest in forests))
        require(sample or loads.any(), "none of the sources has a link to send on")
        vectors = np.zeros((k, count))
        # A link that no path takes is a row of zeros in T. In a sample, most may be.
        # Keep enough for Lanczos: a dense solution holds many vectors of all links.
        kept = max(np.count_nonzero(loads), MOST_DENSE_LINKS + 1, 3 * k + 1)
        used = np.sort(np.argsort(loads == 0, kind="stable")[:kept])
        rng = np.random.default_rng(request.seed)
        values, vectors[:, used] = _top_pairs(times, len(used), k, tolerance, rng)
        if sample:
            # The symmetric operator couples two arcs only if one pass measures both. That is
            # enough for the large entries, and one more product restores the small ones.
            nonzero = values > 1e-6 * max(values[0], 1)
            rows = np.asarray(sum(forest.estimate_rows(vectors) for forest in forests))
            vectors[nonzero] = rows[nonzero]
    for vector in vectors:
        fix_sign_and_length(vector)

    links = graph.all_links("src", "dst")
    ends = {end: graph.ids.take(nodes) for end, nodes in links.items()}
    columns = (
        ends | {f"v{number}": vector for number, vector in enumerate(vectors, 1)} | {"load": loads}
    )
    tables = {
        "links": pa.table(columns).take(np.argsort(-vectors[0], kind="stable")),
        "singular_values": pa.table(
            {"index": np.arange(1, k + 1), "singular_value": np.sqrt(np.maximum(values, 0))}
        ),
        "link_groups": _link_groups(ends, vectors, loads),
    }
    correlation, assumptions = (
        rank_correlation(vectors[0], loads),
        list_routing_assumptions(graph, request),
    )
    if sample:
        estimate = Estimate(sample.root_count, population, np.zeros(3))
        assumptions.insert(0, describe_estimate(graph, request, estimate, "The ranking"))
    kind = "an estimate" if sample else "exact, for all sources"
    summary = f"The ranking is {kind}, on one shortest path a pair."
    if correlation is not None:
        summary += f" Its rank correlation with the load under random demands is {correlation:.4f}."
    details = {
        "exact": not sample,
        "sources": sample.root_count if sample else population,
        "products": products,
        "rank_correlation": correlation,
    }
    return Findings(tables, details, [summary], assumptions)


def _create_forests(
    graph: Graph, request: Request, sample: Sample | None, stack: ExitStack
) -> list[Forest]:
    """An estimate weighs each arc's trees from sources and to destinations as link stress does."""
    if not sample:
        return [stack.enter_context(closing(Forest(graph, plan_for(graph, request))))]
    factors = compute_pass_factors(graph, request, sample)
    return [
        stack.enter_context(closing(Forest(graph, plan_for(graph, pass_request), pass_factors)))
        for pass_request, pass_factors in zip(
            create_pass_requests(request, sample), factors, strict=True
        )
    ]


def _top_pairs(
    times: Callable[[Floats], Floats], size: int, k: int, tolerance: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the top eigenvalues and, in rows, their vectors.

    Every product costs all the searches, so Lanczos suits better than a block method. It can miss
    a copy of a repeated value, so look again in what is left.
    """
    if size <= max(MOST_DENSE_LINKS, 3 * k):
        values, vectors = np.linalg.eigh(times(np.eye(size)))
        return values[::-1][:k], vectors.T[::-1][:k].copy()

    def solve(count: int, known: Floats, accuracy: float) -> tuple[Floats, Floats]:
        def beside_known(vector: Floats) -> Floats:
            return vector - vector @ known.T @ known if len(known) else vector

        def deflated(vector: Floats) -> Floats:
            product = times(beside_known(vector)[np.newaxis])[0]
            return beside_known(product) + floor * vector

        operator = linalg.LinearOperator((size, size), deflated, dtype=float)
        try:
            found, columns = linalg.eigsh(
                operator,
                count,
                which="LA",
                tol=accuracy,
                ncv=min(2 * count + SPARE_VECTORS, size),
                maxiter=MOST_RESTARTS,
                rng=rng,
            )
        except linalg.ArpackError as error:
            raise ConvergenceError(f"the singular vectors did not converge: {error}") from None
        return found - floor, columns.T

    floor = 1.0  # Lanczos cannot start on a matrix of zeros, and TTᵀ counts whole paths
    values, vectors = solve(k, np.zeros((0, size)), tolerance)
    while solve(1, vectors, 1e-3)[0][0] > values.min() * (1 + 1e-6) + 1e-6:
        value, vector = solve(1, vectors, tolerance)
        values[at := values.argmin()], vectors[at] = value[0], vector[0]
    order = np.argsort(-values)
    return values[order], vectors[order]


def _link_groups(ends: dict[str, pa.Array], vectors: Floats, loads: Floats) -> pa.Table:
    """Cut each end of the later vectors at its sharpest jump."""
    numbers, names, members = [], [], [np.zeros(0, int)]
    for number, vector in enumerate(vectors[1:], 2):
        for end, sign in ENDS.items():
            profile = Profile.of(sign * vector)
            size = max(profile.sharpest(1), default=len(profile.members))
            members.append(profile.members[:size])
            numbers += [number] * size
            names += [end] * size
    links: Integers = np.concatenate(members)
    columns = {"vector": np.array(numbers, int), "end": pa.array(names, pa.string())}
    columns |= {end: ids.take(links) for end, ids in ends.items()}
    return pa.table(
        columns | {"weight": vectors[columns["vector"] - 1, links], "load": loads[links]}
    )
