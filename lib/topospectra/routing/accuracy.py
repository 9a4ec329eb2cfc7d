"""Drawing enough roots that every link's estimate is within a bound at once.

Scaled to the total demand, one root's estimate of a link lies between 0 and some R, so its variance
is at most R times the link's share. Bernstein's inequality, which also holds without replacement,
then bounds each link, and a union bound all of them. A first sample says how large a share can be.
The bound holds for `unbiased_stress`, and a margin of it is left for `stress` to differ from that.
"""

import math
from typing import NamedTuple

from topospectra.graph.graph import Graph
from topospectra.routing.loads import Loads
from topospectra.routing.request import Request, Shape
from topospectra.routing.router import route

MARGIN_SHARE = 0.2


class Bound(NamedTuple):
    """With this confidence, no link's stress is off by more than `error` times the demand."""

    error: float
    confidence: float
    demand: float


def route_within(
    graph: Graph, request: Request, error: float, confidence: float
) -> tuple[Loads, Bound]:
    total = float(request.get_demand(graph.node_count).volumes().sum())
    request = request._replace(max_adjustment=MARGIN_SHARE * error * total)
    sampling_error = (1 - MARGIN_SHARE) * error
    # Only the primary roots enter `unbiased_stress`.
    side_count = 1 if request.is_symmetric(Shape.of(graph)) else 2
    # Roots are drawn in proportion to their traffic, so R is 1. The chance of failing is shared by
    # two samples, each link and both tails.
    span = math.log(4 * graph.link_count / (1 - confidence))

    def count_roots(share: float) -> int:
        return math.ceil(span * (2 * min(share, 1) + 2 * sampling_error / 3) / sampling_error**2)

    first_count = count_roots(sampling_error)
    first = route(graph, request._replace(samples=side_count * first_count))
    if not first.estimate:
        return first, Bound(error, confidence, total)
    slack = span / first_count / 2
    max_share = (math.sqrt(first.max_stress / total + slack) + math.sqrt(slack)) ** 2
    graph.engine.depot.drop(first.blocks)
    second = request._replace(
        samples=side_count * count_roots(max_share), seed=request.seed + 2**32
    )
    return route(graph, second), Bound(error, confidence, total)
