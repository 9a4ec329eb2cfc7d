"""The planted partition, of Condon and Karp (2001)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from topospectra.errors import require
from topospectra.models.base import (
    USUAL_NODES,
    Chance,
    Links,
    Model,
    Nodes,
    Parameters,
    Random,
    Target,
)
from topospectra.models.pairs import pair_count, pairs_at, successes, within_blocks

USUAL_INSIDE_SHARE = 0.8


class PlantedPartition(Model):
    """Equal blocks of consecutive nodes, with one chance of a link inside and one between.

    Node i lies in block (i - 1) * blocks // nodes.
    """

    usual_degree: ClassVar[float | None] = 16
    nodes: Nodes = USUAL_NODES
    blocks: int = Field(10, ge=2)
    """The number of blocks."""
    p_in: Chance = 0
    """The chance of a link inside a block."""
    p_out: Chance = 0
    """The chance of a link between blocks."""

    def fit(self, target: Target) -> Parameters:
        blocks, share = self.blocks, USUAL_INSIDE_SHARE
        found = None if "blocks" in self.model_fields_set else target.communities
        if found and found[0] > 1:
            blocks, share = found
        size = target.nodes / blocks
        p_in = min(share * target.degree / (size - 1), 1) if size > 1 else 0
        p_out = (target.degree - p_in * (size - 1)) / (target.nodes - size)
        return {"p_in": p_in, "p_out": max(p_out, 0)} | ({"blocks": blocks} if found else {})

    def check(self) -> None:
        require(self.blocks <= self.nodes, "there are more blocks than nodes")

    def links(self, rng: Random) -> Links:
        blocks = np.arange(self.nodes) * self.blocks // self.nodes
        across = pairs_at(successes(rng, pair_count(self.nodes), self.p_out))
        across = across[blocks[across[:, 0]] != blocks[across[:, 1]]]
        return np.concatenate([within_blocks(rng, np.bincount(blocks), self.p_in), across])
