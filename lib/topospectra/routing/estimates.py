"""Estimates of link stress whose largest values are right.

A sample of sources measures an arc well if many sources use it. It fails on the arcs next to a
source: they show nothing unless that source is drawn, and then all its traffic times n / k. A
sample of destinations measures those arcs well, and fails next to a destination instead. So half
of the roots are sources and half are destinations, and each arc weighs the two estimates by the
inverse square of their mean squared errors.

The blocks of an estimate also have `unbiased_stress`, `stderr` and a `WAY_stderr` for each way.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from topospectra.engine import Arrays, Ref
from topospectra.engine.depot import Depot
from topospectra.engine.exchange import concatenate
from topospectra.graph.components import components
from topospectra.graph.graph import Graph
from topospectra.graph.sampling import RootSample
from topospectra.kernels.jit import Floats
from topospectra.routing.demand import Demand
from topospectra.routing.loads import (
    Estimate,
    Loads,
    derive_symmetric_transit,
    get_directed_loads,
    open_checkpoint,
    run_pass,
    sum_inflow,
)
from topospectra.routing.network import WAYS
from topospectra.routing.request import Request, Shape
from topospectra.routing.samples import Sample
from topospectra.routing.tally import Totals

# An estimate less this many standard errors is taken as a lower bound on the load.
LOWER_BOUND_ERRORS = 1.5
# Sorting favours overestimates. Subtracting this many standard errors centres the top rows.
SHRINKAGE_ERRORS = 0.25
# Both samples miss pairs with few like them. For the error, these arrive in groups of this size.
MISSED_GROUP_PAIRS = 8
# Transit from the links' loads is robust but low, so the unbiased value may raise it this far.
MAX_TRANSIT_CORRECTION = 1.2
# Combining takes some thirty temporary arrays, so it goes by chunks that stay in the cache.
CHUNK_ROWS = 2**15


class _Design(NamedTuple):
    """What the errors of one pass depend on, beside its sums."""

    centering: float
    min_variance: float  # what one more root would add, had it one pair on the arc
    sender_volume: float | None = None  # see `_infer_source_squares`


class _Side(NamedTuple):
    """One pass's estimate, by link, for one way."""

    load: Floats
    squares: Floats
    variance: Floats
    min_variance: float


class _Combination(NamedTuple):
    routing: str
    is_symmetric: bool
    designs: Sequence[_Design]  # of the primary pass, then of the opposite one
    unbiased_weights: Sequence[float]
    min_load: float
    max_adjustment: float | None


def estimate_loads(graph: Graph, request: Request, sample: Sample) -> Loads:
    engine = graph.engine
    passes, combination = _run_passes(graph, request, sample)
    by_block = list(zip(*(loads.blocks for loads in passes), strict=True))
    results = list(engine.map(partial(_combine_block, engine.depot, combination), by_block))
    blocks = [ref for ref, _ in results]
    if combination.is_symmetric:
        transit = derive_symmetric_transit(graph, blocks)
    else:
        transit = _estimate_transit(graph, request, passes, blocks)
    transit = np.clip(passes[0].transit, transit, MAX_TRANSIT_CORRECTION * transit)
    engine.depot.drop([ref for loads in passes for ref in loads.blocks])
    totals, errors = _estimate_totals(graph, request, passes, combination, sample)
    return Loads(
        blocks=blocks,
        max_stress=max(max_stress for _, max_stress in results),
        transit=transit,
        totals=totals,
        shards=sum(loads.shards for loads in passes),
        resumed=sum(loads.resumed for loads in passes),
        estimate=Estimate(sample.root_count, sample.primary.population, errors),
    )


def compute_pass_factors(graph: Graph, request: Request, sample: Sample) -> Floats:
    """Return the factors, by pass, way and link, with which the passes add up to the estimate."""
    passes, combination = _run_passes(graph, request, sample)
    arrays, factors = [loads.gather(graph) for loads in passes], []
    for way in WAYS[: 2 - graph.directed]:
        primary, opposite = _load_sides(arrays, combination, way)
        weight, load, _ = _combine_sides(primary, opposite)
        mixture = weight * primary.load + (1 - weight) * opposite.load
        factors.append(np.array([weight, 1 - weight]) * _divide(load, mixture))
    by_pass = np.stack(factors, axis=1)
    return by_pass if sample.opposite else by_pass.sum(axis=0, keepdims=True)


def find_maximum(values: Floats, errors: Floats) -> tuple[float, float]:
    """Return the largest value, ignoring NaN, and an error that allows for another being larger."""
    maximum = np.fmax.reduce(values, axis=None)
    return maximum, (np.fmax.reduce(values + 3 * errors, axis=None) - maximum) / 3


def create_pass_requests(request: Request, sample: Sample) -> list[Request]:
    """Return the primary pass and, if the sample has one, the opposite pass."""
    requests = [request._replace(sample=sample.primary, from_destinations=request.is_reversed)]
    if sample.opposite:
        is_reversed = not request.is_reversed
        requests.append(request._replace(sample=sample.opposite, from_destinations=is_reversed))
    return requests


def _run_passes(graph: Graph, request: Request, sample: Sample) -> tuple[list[Loads], _Combination]:
    """ECMP and policy routes cannot be searched from a source, so their opposite passes differ."""
    requests, demand = create_pass_requests(request, sample), request.get_demand(graph.node_count)
    pair_volume = float(demand.volumes().sum() / demand.as_pairs().volumes().sum())
    samples = [root_sample for root_sample in sample if root_sample]
    designs = [_create_design(root_sample, pair_volume) for root_sample in samples]
    root_counts = [len(root_sample.nodes) for root_sample in samples]
    if request.routing in ("ecmp", "policy") or request.max_adjustment is not None:
        root_counts = root_counts[:1]
    if request.routing == "ecmp" and sample.opposite:
        # The shortest paths are a control variate: see `_correct_for_ecmp`.
        controls = [
            pass_request._replace(routing="shortest", allows_reduction=False)
            for pass_request in requests
        ]
        requests = [requests[0], controls[1], controls[0]]
    elif request.routing == "policy" and sample.opposite:
        weights = np.zeros(graph.node_count)
        weights[sample.opposite.nodes] = 1 / sample.opposite.probabilities
        requests[1] = request._replace(demand=demand.among(weights, 1.0), counts_detours=False)
        sender_volume = _compute_sender_volume(demand.among(weights, 1.0), sample.opposite)
        designs[1] = designs[1]._replace(sender_volume=sender_volume)
    with open_checkpoint(graph, requests) as checkpoint:
        passes = [
            run_pass(
                graph,
                pass_request,
                checkpoint.depot,
                f"pass-{index}",
                squares_by_volume=not pass_request.sample,
            )
            for index, pass_request in enumerate(requests)
        ]
    is_direct = request.routing != "policy" and "length" not in graph.attributes
    return passes, _Combination(
        routing=request.routing,
        is_symmetric=request.is_symmetric(Shape.of(graph)),
        designs=designs,
        unbiased_weights=[count / sum(root_counts) for count in root_counts],
        min_load=float(is_direct and request.demand is None),  # between the link's own ends
        max_adjustment=request.max_adjustment,
    )


def _create_design(sample: RootSample, pair_volume: float) -> _Design:
    fraction = len(sample.nodes) / sample.population
    return _Design(sample.centering, (pair_volume / fraction) ** 2 * (1 - fraction))


def _compute_sender_volume(weighted: Demand, sample: RootSample) -> float:
    """Return the typical volume of one drawn sender, for a unit of a destination's weight."""
    undrawn = np.zeros(len(weighted.sends))
    undrawn[sample.nodes] = 1 - sample.probabilities
    squared = Demand(
        sends=weighted.sends**2 * undrawn,
        receives=weighted.receives,
        groups=weighted.groups,
        table=weighted.table if weighted.offset else weighted.table.power(2),
        offset=weighted.offset,
    )
    return float(squared.volumes().sum() / weighted.volumes().sum())


def _load_side(arrays: Arrays, design: _Design, way: str) -> _Side:
    searched, squares = arrays[f"{way}_searched"], arrays[f"{way}_squares"]
    if design.sender_volume is not None:
        squares = _infer_source_squares(searched, squares, design.sender_volume)
    variance = np.maximum(squares - design.centering * searched**2, 0)
    load = get_directed_loads(arrays)[WAYS.index(way)]
    return _Side(load, squares, variance, design.min_variance)


def _infer_source_squares(searched: Floats, squares: Floats, sender_volume: float) -> Floats:
    """A policy search adds up the senders, so it cannot square each one's flow.

    `squares / searched` is an arc's typical flow to one destination. That over `sender_volume` is
    the number of senders who share the arc, and their flows are taken as equal.
    """
    return np.asarray(searched**2 * np.minimum(sender_volume * _divide(searched, squares), 1))


def _load_sides(
    passes: Sequence[Arrays], combination: _Combination, way: str
) -> tuple[_Side, _Side]:
    designs = combination.designs
    if combination.is_symmetric:
        # Flows from the roots in one direction mirror the flows to the roots in the other.
        forward, backward = (_load_side(passes[0], designs[0], name) for name in WAYS)
        return forward, backward
    primary = _load_side(
        passes[-1] if combination.routing == "ecmp" else passes[0], designs[0], way
    )
    return primary, _load_side(passes[1], designs[1], way) if len(passes) > 1 else primary


def _combine_sides(primary: _Side, opposite: _Side) -> tuple[Floats, Floats, Floats]:
    """Return the weight of `primary`, the load, and its mean squared error.

    A side's squares reveal the roots that dominate it, but not those that it missed. These show
    as a shortfall against the other side's lower bound.
    """
    sides = (primary, opposite)
    lower_bound = np.maximum(*(s.load - LOWER_BOUND_ERRORS * np.sqrt(s.squares) for s in sides))
    errors = [
        side.squares + side.min_variance + np.maximum(lower_bound - side.load, 0) ** 2
        for side in sides
    ]
    share = _divide(errors[1], errors[0] + errors[1])
    weight = share**2 / (share**2 + (1 - share) ** 2)
    variance = weight**2 * primary.variance + (1 - weight) ** 2 * opposite.variance
    mixture = weight * primary.load + (1 - weight) * opposite.load
    # If one root dominates each side, it stands for few others, so drop one root's worth.
    outliers = sum(
        w * _divide(s.variance, s.load) for w, s in ((weight, primary), (1 - weight, opposite))
    )
    load = np.maximum(mixture - np.maximum(SHRINKAGE_ERRORS * np.sqrt(variance), outliers), 0)
    min_variance = weight**2 * primary.min_variance + (1 - weight) ** 2 * opposite.min_variance
    missed_variance = min_variance + MISSED_GROUP_PAIRS * np.sqrt(min_variance) * mixture
    return weight, load, variance + missed_variance + (mixture - load) ** 2


def _correct_for_ecmp(load: Floats, ecmp: _Side, shortest: _Side) -> tuple[Floats, Floats]:
    """Return what to add to the shortest paths' `load`, and to its mean squared error.

    That is the difference between the two routings toward the same destinations, scaled down
    where a few of them dominate it.
    """
    difference = (ecmp.load - shortest.load) * np.minimum(_divide(load, shortest.load), 1)
    relative_error = np.minimum(_divide(np.sqrt(ecmp.squares + ecmp.min_variance), ecmp.load), 1)
    reliability = np.maximum(1 - (LOWER_BOUND_ERRORS * relative_error) ** 2, 0)
    return difference * reliability, 2 * (difference * relative_error) ** 2


def _combine_block(
    depot: Depot, combination: _Combination, refs: Sequence[Ref]
) -> tuple[Ref, float]:
    """Return the block of the estimate, and its largest unbiased stress."""
    passes, chunks = [ref.get() for ref in refs], []
    for start in range(0, len(passes[0]["src"]), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        chunk = [{name: column[rows] for name, column in block.items()} for block in passes]
        chunks.append(_combine_rows(combination, chunk))
    arrays = concatenate(chunks)
    return depot.put(arrays), float(arrays["unbiased_stress"].max())


def _combine_rows(combination: _Combination, passes: Sequence[Arrays]) -> Arrays:
    weighted = zip(combination.unbiased_weights, passes, strict=False)
    unbiased = np.asarray(sum(weight * get_directed_loads(block) for weight, block in weighted))
    loads, errors = np.zeros((2, *unbiased.shape))
    for index, way in enumerate(WAYS):
        if f"{way}_searched" not in passes[0] or (index and combination.is_symmetric):
            break
        primary, opposite = _load_sides(passes, combination, way)
        _, loads[index], errors[index] = _combine_sides(primary, opposite)
        if combination.routing == "ecmp":
            ecmp = _load_side(passes[0], combination.designs[0], way)
            correction, error = _correct_for_ecmp(loads[index], ecmp, primary)
            loads[index] += correction
            # The control's error is 0 if every source was drawn, but the difference is sampled.
            errors[index] += error + ecmp.min_variance
        np.maximum(loads[index], combination.min_load, out=loads[index])
    if combination.is_symmetric:
        unbiased[:], loads[1], errors[1] = unbiased.mean(axis=0), loads[0], errors[0]
    if "is_exact" in passes[0]:
        errors[:, passes[0]["is_exact"] > 0] = 0
    if (margin := combination.max_adjustment) is not None:
        np.clip(loads, unbiased - margin / 2, unbiased + margin / 2, out=loads)
    arrays = {
        "src": passes[0]["src"],
        "dst": passes[0]["dst"],
        "stress": loads.sum(axis=0),
        "forward": loads[0],
        "unbiased_stress": unbiased.sum(axis=0),
        "stderr": np.sqrt(errors.sum(axis=0) * (1 + combination.is_symmetric)),
    }
    return arrays | {
        f"{way}_stderr": np.sqrt(error) for way, error in zip(WAYS, errors, strict=True)
    }


def _estimate_transit(
    graph: Graph, request: Request, passes: Sequence[Loads], blocks: Sequence[Ref]
) -> Floats:
    """Transit is inflow less what the node receives, which the sampled sources measure well."""
    from_sources = passes[int(request.is_reversed and len(passes) > 1)]
    received = sum_inflow(graph, from_sources.blocks) - from_sources.transit
    is_transit = np.any([loads.transit > 0 for loads in passes], axis=0)
    return np.asarray(np.maximum(sum_inflow(graph, blocks) - received, 0) * is_transit)


def _estimate_totals(
    graph: Graph,
    request: Request,
    passes: Sequence[Loads],
    combination: _Combination,
    sample: Sample,
) -> tuple[Totals, Floats]:
    """Return unbiased totals, and the standard errors of their pairs, traffic and hops."""
    demand = request.get_demand(graph.node_count)
    # Even if all drawn roots agree, one more could differ by its whole demand.
    demanded = [demand.as_pairs().volumes().sum(), *[demand.volumes().sum()] * 2]
    values = Totals.zeros().to_array()
    variances = (np.array(demanded) / sample.root_count) ** 2
    for weight, loads, design in zip(
        combination.unbiased_weights, passes, combination.designs, strict=False
    ):
        sums, squares = loads.totals.moments
        values += weight * loads.totals.to_array()
        variances += weight**2 * np.maximum(squares - design.centering * sums**2, 0)
    totals = Totals.from_array(values)
    if request.routing != "policy" and not graph.directed:
        labels = components(graph)
        totals.by_kind[0, :2] = [part.volumes(labels).sum() for part in (demand.as_pairs(), demand)]
        variances[:2] = 0
    return totals, np.sqrt(variances)


def _divide(dividend: Floats, divisor: Floats) -> Floats:
    """Return the quotient, with 0 where `divisor` is 0."""
    return np.divide(dividend, divisor, out=np.zeros(np.shape(dividend)), where=divisor > 0)
