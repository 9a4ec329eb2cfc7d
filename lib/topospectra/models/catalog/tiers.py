"""Tiers, of Doar (1996). The wiring is this project's reading of the model."""

import math
from typing import ClassVar

import numpy as np
from scipy import sparse, spatial

from topospectra.errors import require
from topospectra.kernels.jit import Floats, Integers
from topospectra.models import plane
from topospectra.models.base import Count, Links, Model, Parameters, Random, Target


class Tiers(Model):
    """One WAN and its MANs, each a spanning tree with further short links, and star LANs.

    Nodes come in that order, and each LAN's hub is its first node.
    """

    usual_degree: ClassVar[float | None] = None
    mans: Count = 10
    """The number of MANs."""
    lans: Count = 5
    """The LANs on each MAN."""
    wan_nodes: Count = 10
    """The size of the WAN."""
    man_nodes: Count = 10
    """The size of a MAN."""
    lan_nodes: Count = 5
    """The size of a LAN."""
    wan_degree: Count = 2
    """The least degree inside the WAN. 1 leaves a tree."""
    man_degree: Count = 1
    """The least degree inside a MAN."""
    man_uplinks: Count = 2
    """The links from a MAN to the WAN."""
    lan_uplinks: Count = 1
    """The links from a LAN to its MAN."""

    def fit(self, target: Target) -> Parameters:
        each = self.man_nodes + self.lans * self.lan_nodes
        if "wan_nodes" in self.model_fields_set:
            return {"mans": max(round((target.nodes - self.wan_nodes) / each), 1)}
        mans = self.mans if "mans" in self.model_fields_set else round(target.nodes / (each + 1))
        return {"mans": max(mans, 1), "wan_nodes": max(mans, self.wan_nodes)}

    def check(self) -> None:
        for name, size in (("wan_degree", self.wan_nodes), ("man_degree", self.man_nodes)):
            require(getattr(self, name) < max(size, 2), f"{name} must be below the network's size")
        require(self.man_uplinks <= self.wan_nodes, "man_uplinks is more than wan_nodes")
        require(self.lan_uplinks <= self.man_nodes, "lan_uplinks is more than man_nodes")

    def links(self, rng: Random) -> Links:
        wan, mans = _scatter(rng, 1, self.wan_nodes), _scatter(rng, self.mans, self.man_nodes)
        firsts = self.man_nodes * np.arange(self.mans)
        gates = len(wan) + firsts + rng.integers(self.man_nodes, size=self.mans)
        hubs = len(wan) + len(mans) + self.lan_nodes * np.arange(self.mans * self.lans)
        to_wan = rng.integers(len(wan), size=self.mans)
        to_man = np.repeat(firsts, self.lans) + rng.integers(self.man_nodes, size=len(hubs))
        return np.concatenate(
            [
                _network(wan, self.wan_nodes, self.wan_degree),
                _network(mans, self.man_nodes, self.man_degree) + len(wan),
                _fan(gates, _nearest(wan, to_wan, self.man_uplinks)),
                _fan(hubs, _nearest(mans, to_man, self.lan_uplinks) + len(wan)),
                _fan(hubs, hubs[:, np.newaxis] + np.arange(1, self.lan_nodes)),
            ]
        )


def _scatter(rng: Random, networks: int, size: int) -> Floats:
    """Put nodes in distinct cells of a grid, and networks far enough apart to share a plane."""
    side, row = math.isqrt(4 * size) + 1, math.isqrt(networks) + 1
    cells = rng.permuted(np.tile(np.arange(side**2), (networks, 1)), axis=1)[:, :size].ravel()
    corners = 4 * side * np.column_stack(np.divmod(np.arange(len(cells)) // size, row))
    return corners + np.column_stack(np.divmod(cells, side)) + rng.random((len(cells), 2)) / 2


def _network(places: Floats, size: int, least_degree: int) -> Links:
    """The spanning tree lies in the triangulation. Three outer points keep that from being flat."""
    count, far = len(places), places.max() + 1
    outer = [(-far, -far), (5 * far, -far), (-far, 5 * far)]
    starts, heads = spatial.Delaunay(np.vstack([places, outer])).vertex_neighbor_vertices
    near = np.column_stack([np.repeat(np.arange(count + 3), np.diff(starts)), heads])
    near = near[(near.max(axis=1) < count) & (near[:, 0] // size == near[:, 1] // size)]
    lengths = sparse.coo_array((plane.distances(places, near), near.T), (count, count))
    tree = np.column_stack(sparse.csgraph.minimum_spanning_tree(lengths).nonzero())
    degrees = np.bincount(tree.ravel(), minlength=count)
    short = np.flatnonzero(degrees < min(least_degree, size - 1))
    links = dict.fromkeys(map(tuple, np.sort(tree).tolist()))
    for node, others in zip(
        short.tolist(), _nearest(places, short, least_degree + 1).tolist(), strict=True
    ):
        for other in others[1:]:
            link = (min(node, other), max(node, other))
            if degrees[node] < least_degree and link not in links:
                links[link] = None
                degrees[[node, other]] += 1
    return np.array(list(links), np.int64).reshape(-1, 2)


def _nearest(places: Floats, nodes: Integers, count: int) -> Integers:
    """Each row starts with the node itself."""
    return np.asarray(spatial.KDTree(places).query(places[nodes], range(1, count + 1))[1])


def _fan(centres: Integers, others: Integers) -> Links:
    return np.column_stack([np.repeat(centres, others.shape[1]), others.ravel()])
