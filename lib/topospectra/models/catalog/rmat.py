"""R-MAT, of Chakrabarti, Zhan and Faloutsos (2004), with the defaults of Graph500."""

from typing import ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field

from topospectra.errors import require
from topospectra.models.base import Chance, Model, Parameters, Target

BLOCK_ARCS = 2**20


class Rmat(Model):
    """Each arc picks a quadrant of the adjacency matrix, once for each bit of its ends.

    Ids are scrambled, so that they say nothing about degree. Self-loops and repeats are left in,
    and ids without an arc are left out.
    """

    directed: ClassVar[bool] = True
    usual_degree: ClassVar[float | None] = 16
    nodes: int = Field(2**16, ge=2, le=2**31)
    """The number of ids, a power of two."""
    arcs: int = Field(1, ge=1)
    """How many arcs are drawn."""
    a: Chance = 0.57
    """The chance of the top left quadrant."""
    b: Chance = 0.19
    """Of the top right."""
    c: Chance = 0.19
    """Of the bottom left. The rest is the bottom right's."""

    def fit(self, target: Target) -> Parameters:
        arcs = round(target.nodes * target.degree)
        return {"nodes": 1 << (target.nodes - 1).bit_length(), "arcs": arcs}

    def check(self) -> None:
        require(self.nodes.bit_count() == 1, "the nodes must be a power of two")
        require(self.a + self.b + self.c <= 1 + 1e-12, "a, b and c add up to more than 1")

    @property
    def block_count(self) -> int:
        return -(-self.arcs // BLOCK_ARCS)

    def block(self, seed: int, number: int) -> pa.Table:
        count = min(BLOCK_ARCS, self.arcs - number * BLOCK_ARCS)
        rng = np.random.default_rng([seed, number])
        first, second, third = np.cumsum([self.a, self.b, self.c], dtype=np.float32)
        src, dst = np.zeros((2, count), np.uint32)
        bits = self.nodes.bit_length() - 1
        for _ in range(bits):
            draws = rng.random(count, np.float32)
            src += src + (draws >= second)
            dst += dst + ((draws >= first) ^ (draws >= second) ^ (draws >= third))
        return pa.table({"src": _scrambled(src, bits), "dst": _scrambled(dst, bits)})


def _scrambled(ids: np.ndarray, bits: int) -> np.ndarray:
    """Permute the numbers below 2^bits without a table: every step here can be undone."""
    for odd in (0x9E3779B1, 0x85EBCA6B):
        ids = (ids * np.uint32(odd) + 1) & np.uint32(2**bits - 1)
        ids ^= ids >> (bits + 1) // 2
    return ids.astype(np.int64)
