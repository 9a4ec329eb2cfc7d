"""Sentences on how traffic was routed."""

from topospectra.graph.graph import Graph
from topospectra.routing.loads import Estimate
from topospectra.routing.request import Request, Shape

_PATHS = {
    "shortest": "on shortest paths by {}",
    "single": "on one shortest path each, by {}",
    "ecmp": "on shortest paths by {}, split evenly at each hop",
    "policy": "on the routes that BGP policy chooses",
}
_PREFERENCES = {
    "relationship": "customer, then peer, then provider routes, and then fewer hops",
    "length": "fewer hops, and then customer, peer and provider routes",
}
_TIES = {"split": "ties split evenly", "lowest": "ties go to the lowest AS number"}


def get_cost_name(graph: Graph, request: Request) -> str:
    return "length" if "length" in graph.attributes and request.routing != "policy" else "hops"


def describe_paths(graph: Graph, request: Request) -> str:
    return _PATHS[request.routing].format(get_cost_name(graph, request))


def describe_policy(request: Request) -> str:
    return (
        f"Policy routes are a model: each AS prefers {_PREFERENCES[request.preference]} "
        f"(--preference), and {_TIES[request.ties]} (--ties)."
    )


def list_routing_assumptions(graph: Graph, request: Request) -> list[str]:
    """Return the routing, the link data that it ignores and, if it is the default, the demand."""
    if request.routing == "policy":
        sentence = describe_policy(request)
        ignored = {"lengths": "length" in graph.attributes}
    else:
        sentence = f"Pairs are routed {describe_paths(graph, request)} (--routing)."
        ignored = {"AS relationships": graph.has_relationships}
    ignored["weights"] = graph.weighted
    if names := [name for name, is_present in ignored.items() if is_present]:
        sentence += f" This routing ignores {' and '.join(names)}."
    if request.demand:
        return [sentence]
    unit = "ASes" if graph.has_as_numbers else "nodes"
    return [sentence, f"Loads count ordered pairs of {unit}, not measured traffic (--demand)."]


def describe_estimate(graph: Graph, request: Request, estimate: Estimate, subject: str) -> str:
    roots = "sources" if request.is_symmetric(Shape.of(graph)) else "sources and destinations"
    return (
        f"{subject} is an estimate from {estimate.root_count:,} {roots}, of "
        f"{estimate.population:,} (--samples, --exact)."
    )
