"""How good a partition is, from one pass over the links. Only modularity heeds weights."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
lazy from sklearn import metrics

from topospectra.engine import Ref
from topospectra.graph.graph import Graph
from topospectra.graph.partition import UNPLACED, Partition
from topospectra.graph.scaling import scale_weights
from topospectra.kernels import grouping
from topospectra.kernels.jit import Floats, Integers


class Tally(NamedTuple):
    """By cluster."""

    nodes: Integers
    inside: Floats  # links
    leaving: Floats
    inside_weight: Floats
    leaving_weight: Floats

    @classmethod
    def of(cls, graph: Graph, numbers: Integers) -> Tally:
        engine = graph.engine if graph.is_spread_out else graph.engine.driver
        sums = np.sum(list(engine.map(partial(_sums, numbers), engine.share_out(graph.blocks))), 0)
        return cls(np.bincount(numbers), *sums)

    def modularity(self, resolution: float = 1) -> float:
        volumes = 2 * self.inside_weight + self.leaving_weight
        shares = volumes / volumes.sum()
        return float(2 * self.inside_weight.sum() / volumes.sum() - resolution * shares @ shares)

    def by_cluster(self) -> dict[str, Any]:
        """A cluster without links leaks nothing, so its conductance is 0."""
        return {
            "nodes": self.nodes,
            "inside": self.inside.astype(np.int64),
            "leaving": self.leaving.astype(np.int64),
            "expansion": self.leaving / self.nodes,
            "conductance": self.leaving / np.maximum(2 * self.inside + self.leaving, 1),
            "leaving_share": self.leaving / np.maximum(self.inside + self.leaving, 1),
        }


def _sums(numbers: Integers, blocks: Sequence[Ref]) -> Floats:
    count = int(numbers.max()) + 1
    ends, weights = np.zeros(2 * count, np.int64), np.zeros(2 * count)
    for block in blocks:
        links = block.get()
        one, other = numbers.take(links["src"]), numbers.take(links["dst"])
        shift = count * (one != other)
        for keys in (one + shift, other + shift):
            grouping.count(keys, ends)
            if "weight" in links:
                grouping.add(keys, links["weight"], weights)
    sums = np.array([ends, weights if "weight" in links else ends], float)
    sums[:, :count] /= 2
    return sums.reshape(4, count)


def modularity(graph: Graph, numbers: Integers) -> float:
    return Tally.of(graph, numbers).modularity()


def quality(
    graph: Graph, partition: Partition, truth: Partition | None
) -> tuple[dict[str, Any], pa.Table]:
    """Return the figures of the whole partition, and those of each cluster."""
    scaled, exponent = scale_weights(graph)
    tally = Tally.of(scaled, partition.numbers)
    columns = tally.by_cluster()
    values: dict[str, Any] = {"clusters": len(tally.nodes), "modularity": tally.modularity()}
    values |= {name: columns[name].mean() for name in ("expansion", "conductance", "leaving_share")}
    with np.errstate(over="ignore"):
        # Unscaled, because scaling can round light links away.
        leaving = Tally.of(graph, partition.numbers) if exponent else tally
        cut = np.sum(leaving.leaving_weight / 2)
    values["cut"] = cut if np.isfinite(cut) else None
    if truth:
        known = truth.numbers != UNPLACED
        pair = truth.numbers[known], partition.numbers[known]
        values["nmi"] = metrics.normalized_mutual_info_score(*pair)
        values["adjusted_rand"] = metrics.adjusted_rand_score(*pair)
    return values, pa.table({"cluster": partition.labels} | columns)
