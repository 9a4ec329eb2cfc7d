"""An Internet-like graph, for trying the product without a download."""

from typing import ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field

from topospectra.errors import require
from topospectra.formats.layout import PEER, PROVIDER
from topospectra.models.base import USUAL_NODES, Model, Nodes, Parameters, Random, Target

CLIQUE = 8
REGIONS = 12
TRANSIT_SHARE = 0.15
LOCAL_SHARE = 0.88


class Internet(Model):
    """This project's own sketch of an AS graph, with relationships, regions and hubs.

    A clique of peers stands at the top. Each later AS lies in a region and buys transit from 1.6
    earlier ones on average, mostly in its region and in proportion to their customers.
    """

    usual_degree: ClassVar[float | None] = 5
    nodes: Nodes = USUAL_NODES
    degree: float = Field(5, gt=0)
    """Peerings bring the mean degree toward this."""

    def fit(self, target: Target) -> Parameters:
        return {"degree": target.degree}

    def check(self) -> None:
        require(self.nodes > CLIQUE, f"it needs more than {CLIQUE} nodes")

    def links(self, rng: Random) -> pa.Table:
        return _grow(rng, self.nodes, self.degree)


def _grow(rng: Random, nodes: int, degree: float) -> pa.Table:
    links = {(a, b): PEER for b in range(CLIQUE) for a in range(b)}
    # An AS stands in a pool once, and again for each customer, so a uniform draw is preferential.
    world = list(range(CLIQUE))
    pools: list[list[int]] = [[] for _ in range(REGIONS)]
    transit: list[list[int]] = [[] for _ in range(REGIONS)]
    region_sizes = 1 / np.arange(1, REGIONS + 1)
    regions = rng.choice(REGIONS, nodes, p=region_sizes / region_sizes.sum())
    for node in range(CLIQUE, nodes):
        region = regions[node]
        for _ in range(rng.geometric(1 / 1.6)):
            pool = pools[region] if pools[region] and rng.random() < LOCAL_SHARE else world
            provider = pool[rng.integers(len(pool))]
            links[provider, node] = PROVIDER
            pool.append(provider)
        if not pools[region] or rng.random() < TRANSIT_SHARE:
            pools[region].append(node)
            transit[region].append(node)
    for region in rng.choice(regions[CLIQUE:], max(0, int(nodes * degree / 2) - len(links))):
        pair = [among[rng.integers(len(among))] for among in (pools[region], transit[region])]
        if pair[0] != pair[1]:
            links.setdefault((min(pair), max(pair)), PEER)
    src, dst = np.array(list(links)).T
    return pa.table({"src": src, "dst": dst, "relationship": list(links.values())})
