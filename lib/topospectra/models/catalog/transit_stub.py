"""GT-ITM's Transit-Stub, of Zegura, Calvert and Bhattacharjee (1996)."""

import math
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field
from scipy import sparse

from topospectra.errors import UsageError
from topospectra.kernels.jit import Integers
from topospectra.models.base import (
    Chance,
    Count,
    Lengths,
    Links,
    Model,
    Parameters,
    Random,
    Target,
    as_table,
)
from topospectra.models.pairs import (
    MOST_REDRAWS,
    connected_blocks,
    first_listings,
    member_of,
    starts_of,
)


class TransitStub(Model):
    """Connected random transit domains, with stub domains hanging from each of their nodes.

    Every level is a G(n, p), drawn again until it is connected. Transit nodes come first. Lengths
    are GT-ITM's routing weights, which keep routes out of stub domains.
    """

    usual_degree: ClassVar[float | None] = None
    transit_domains: Count = 1
    """The number of transit domains."""
    transit_nodes: Count = 4
    """The mean size of one."""
    stub_domains: Count = 3
    """The mean number of stub domains on a transit node."""
    stub_nodes: Count = 8
    """The mean size of one."""
    p_top: Chance | None = None
    """The chance that two transit domains are linked. By default 2 ln(n) / n for n of them."""
    p_transit: Chance = 0.6
    """The chance of a link inside a transit domain."""
    p_stub: Chance = 0.42
    """The chance of a link inside a stub domain."""
    transit_stub_links: int = Field(0, ge=0)
    """Further links from a transit node to a stub domain of another."""
    stub_stub_links: int = Field(0, ge=0)
    """Further links between stub domains."""
    lengths: Lengths = False

    def fit(self, target: Target) -> Parameters:
        each = self.transit_nodes * (1 + self.stub_domains * self.stub_nodes)
        return {"transit_domains": max(round(target.nodes / each), 1)}

    def links(self, rng: Random) -> pa.Table:
        count = self.transit_domains
        p_top = min(2 * math.log(count) / count, 1) if self.p_top is None else self.p_top
        top = connected_blocks(rng, np.array([count]), p_top, "p_top")
        domains = _varied(rng, count, self.transit_nodes)
        transit = connected_blocks(rng, domains, self.p_transit, "p_transit")
        first = int(domains.sum())
        owners = np.repeat(np.arange(first), _varied(rng, first, self.stub_domains))
        stubs = _varied(rng, len(owners), self.stub_nodes)
        inside = connected_blocks(rng, stubs, self.p_stub, "p_stub")
        gates = member_of(rng, first + starts_of(stubs), stubs, np.arange(len(stubs)))
        uplinks, stub_of = np.column_stack([owners, gates]), np.repeat(np.arange(len(stubs)), stubs)
        size = first + len(stub_of)
        groups = np.append(np.arange(first), owners[stub_of])
        extra_uplinks = _across(rng, self.transit_stub_links, (0, first), (first, size), groups)
        groups = np.append(np.arange(first), stub_of)
        sideways = _across(rng, self.stub_stub_links, (first, size), (first, size), groups)
        kinds = [
            np.concatenate([transit, first + inside]),
            member_of(rng, starts_of(domains), domains, top),
            np.concatenate([uplinks, extra_uplinks]),
            sideways,
        ]
        if not self.lengths:
            return as_table(np.concatenate(kinds))
        d_top, d_transit, d_stub = map(_largest_diameter, (top, transit, inside))
        between = d_transit // 2 + 1
        down = (d_top * between) // 2 + 1 + ((d_top + 1) * d_transit) // 2 + 1
        weights = np.repeat([1, between, down, d_stub + 2 * down], list(map(len, kinds)))
        return as_table(np.concatenate(kinds), weights)


def _varied(rng: Random, count: int, mean: int) -> Integers:
    """Sizes of at least 1 that keep their total."""
    return 1 + np.bincount(rng.integers(count, size=count * (mean - 1)), minlength=count)


def _across(
    rng: Random, count: int, tails: tuple[int, int], heads: tuple[int, int], groups: Integers
) -> Links:
    """Draw distinct links from one range of nodes to another, between different groups."""
    links = np.zeros((0, 2), np.int64)
    for _ in range(MOST_REDRAWS):
        if len(links) >= count:
            return links[:count]
        new = np.column_stack([rng.integers(*ends, count) for ends in (tails, heads)])
        links = np.concatenate([links, new[groups[new[:, 0]] != groups[new[:, 1]]]])
        links = links[first_listings(links)]
    raise UsageError(f"transit-stub has no room for {count:,} further links between domains")


def _largest_diameter(links: Links) -> int:
    size = int(links.max(initial=0)) + 1
    arcs = sparse.coo_array((np.ones(len(links), bool), links.T), (size, size))
    reach: Any = sparse.eye_array(size, dtype=bool, format="csr")
    step, diameter = reach + arcs + arcs.T, 0
    while (further := reach @ step).nnz > reach.nnz:
        reach, diameter = further, diameter + 1
    return diameter
