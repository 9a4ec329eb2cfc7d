"""What to route, and how."""

import hashlib
import pickle
from typing import NamedTuple

import numpy as np

from topospectra.graph.graph import Graph
from topospectra.graph.sampling import RootSample
from topospectra.kernels.jit import Integers
from topospectra.routing.circuits import has_asymmetric_lengths
from topospectra.routing.demand import Demand

# These choose the next hop by the destination, so their searches start there.
FROM_DESTINATIONS = ("ecmp", "policy")


class Shape(NamedTuple):
    """What a task must know of the graph beside its blocks."""

    node_count: int
    directed: bool
    has_parallel_links: bool
    has_symmetric_distances: bool

    @classmethod
    def of(cls, graph: Graph) -> Shape:
        is_symmetric = not graph.directed and not has_asymmetric_lengths(graph)
        return cls(graph.node_count, graph.directed, graph.has_parallel_links, is_symmetric)


class SearchRules(NamedTuple):
    """The part of a request that a search needs."""

    routing: str
    is_reversed: bool = False
    ties: str = "split"
    preference: str = "relationship"


class Request(NamedTuple):
    """A *root* is the node that a search starts from: a source, or else a destination."""

    routing: str = "shortest"
    demand: Demand | None = None  # None is one unit for each ordered pair
    exact: bool = False
    samples: int | None = None
    seed: int = 0
    ties: str = "split"
    preference: str = "relationship"
    max_adjustment: float | None = None  # how far `stress` may be from `unbiased_stress`
    sample: RootSample | None = None  # the roots of one pass of an estimate
    roots: np.ndarray | None = None  # marks the only roots to search from
    pinned: Integers | None = None  # nodes that no reduction may fold or merge
    allows_reduction: bool = True
    counts_detours: bool = False  # under policy
    watched: Integers | None = None  # under policy, senders whose routes' hops are kept
    from_destinations: bool | None = None  # for shortest and single; None takes the fewer

    def digest(self) -> str:
        return hashlib.sha256(pickle.dumps(tuple(self))).hexdigest()

    def is_symmetric(self, shape: Shape) -> bool:
        """Say whether every path has its reverse, with the same traffic."""
        is_plain = self.routing == "shortest" and self.demand is None and self.allows_reduction
        return is_plain and shape.has_symmetric_distances

    @property
    def is_reversed(self) -> bool:
        """Say whether the roots are the destinations."""
        if self.routing in FROM_DESTINATIONS:
            return True
        if self.from_destinations is not None or not self.demand:
            return bool(self.from_destinations)
        return bool(np.count_nonzero(self.demand.receives) < np.count_nonzero(self.demand.sends))

    @property
    def rules(self) -> SearchRules:
        return SearchRules(self.routing, self.is_reversed, self.ties, self.preference)

    def get_demand(self, node_count: int) -> Demand:
        return self.demand or Demand.uniform(node_count)

    def from_roots(self, node_count: int) -> Demand:
        """Return the demand as if the roots sent it all."""
        demand = self.get_demand(node_count)
        demand = demand.transposed() if self.is_reversed else demand
        return demand if self.roots is None else demand.among(self.roots, 1.0)
