"""How much each node sends to each other one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from topospectra.kernels.jit import Floats, Integers


@dataclass(frozen=True)
class Demand:
    """From s to another node t: sends[s] * receives[t] * (offset + table[groups[s], groups[t]]).

    One group gives uniform and gravity demands, a few give traffic within or between clusters, and
    a group for each node gives any matrix. With an offset, the last factor must be 0 or 1.
    """

    sends: Floats
    receives: Floats
    groups: Integers
    table: sparse.csr_array
    offset: float

    @classmethod
    def product(cls, sends: Floats, receives: Floats) -> Self:
        return cls(sends, receives, np.zeros(len(sends), np.int32), sparse.csr_array((1, 1)), 1.0)

    @classmethod
    def uniform(cls, node_count: int) -> Self:
        return cls.product(np.ones(node_count), np.ones(node_count))

    @classmethod
    def matrix(cls, node_count: int, src: Integers, dst: Integers, volumes: Floats) -> Self:
        kept = (src != dst) & (volumes > 0)
        table = sparse.coo_array((volumes[kept], (src[kept], dst[kept])), (node_count, node_count))
        sends, receives = (np.bincount(end[kept], minlength=node_count) > 0 for end in (src, dst))
        return cls(sends * 1.0, receives * 1.0, np.arange(node_count), table.tocsr(), 0.0)

    @classmethod
    def clustered(cls, clusters: Integers, *, within: bool) -> Self:
        """Each node sends n - 1 units evenly to the rest of its cluster, or to all outside."""
        count, sizes = len(clusters), np.bincount(clusters)
        partners = (sizes - 1 if within else count - sizes)[clusters]
        sends = np.divide(count - 1, partners, out=np.zeros(count), where=partners > 0)
        same = sparse.eye_array(len(sizes), format="csr")
        return cls(sends, np.ones(count), clusters, same if within else -same, float(not within))

    def transposed(self) -> Self:
        return replace(self, sends=self.receives, receives=self.sends, table=self.table.T.tocsr())

    def among(self, senders: np.ndarray | float, receivers: np.ndarray | float) -> Self:
        return replace(self, sends=self.sends * senders, receives=self.receives * receivers)

    def as_pairs(self) -> Self:
        """Return the demand that is 1 wherever this one is above zero."""
        table = self.table if self.offset else (self.table > 0).astype(float)
        return replace(
            self, sends=np.sign(self.sends), receives=np.sign(self.receives), table=table
        )

    def merged(self, stands_for: Integers, size: int) -> Self:
        """Renumber the nodes, dropping those at -1. Those that get one number are of one group."""
        groups, places = np.zeros(size + 1, self.groups.dtype), stands_for % (size + 1)
        groups[places] = self.groups
        sends, receives = (
            np.bincount(places, side, size + 1)[:-1] for side in (self.sends, self.receives)
        )
        return replace(self, sends=sends, receives=receives, groups=groups[:-1])

    def toward(self, group: int) -> Floats:
        """Return what each node gets of every unit in the `sends` of a node of this group."""
        row = slice(*self.table.indptr[group : group + 2])
        factors = np.full(self.table.shape[1], self.offset)
        factors[self.table.indices[row]] += self.table.data[row]
        return np.asarray(self.receives * factors.take(self.groups))

    def within_groups(self) -> Floats:
        """Return, by node, the last factor toward its own group."""
        return np.asarray(self.offset + self.table.diagonal()[self.groups])

    def get_volumes(self, src: Integers, dst: Integers) -> Floats:
        """Return what each of `src` sends to the node beside it in `dst`."""
        factors = self.offset
        if self.table.nnz and len(src):
            factors = factors + self.table[self.groups[src], self.groups[dst]]
        return np.asarray(self.sends[src] * self.receives[dst] * factors)

    def volumes(self, components: Integers | None = None) -> Floats:
        """Return all that each node sends or, given their labels, all within its component."""
        labels = np.zeros(len(self.sends), np.int32) if components is None else components
        reach = self.offset * np.bincount(labels, self.receives)[labels]
        if self.table.nnz:
            shape = (self.table.shape[1], labels.max() + 1)
            received = sparse.coo_array((self.receives, (self.groups, labels)), shape).tocsr()
            reach += (self.table @ received)[self.groups, labels]
        return np.asarray(self.sends * np.maximum(reach - self.receives * self.within_groups(), 0))
