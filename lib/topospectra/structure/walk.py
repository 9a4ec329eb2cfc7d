"""The steps of PageRank's walk on A'.

    x <- d * (P x + (mass on sinks) * jump) + (1 - d) * jump

P follows an arc in proportion to its weight. A node that no arc enters holds only its share of the
jump, so one score, the last, stands for all of them: three quarters of an AS graph.
"""

from typing import NamedTuple

import numpy as np

from topospectra.graph.arcs import arc_counts, directed_arcs
from topospectra.graph.graph import Graph
from topospectra.graph.matrix import Matrix, Order, build_matrix
from topospectra.graph.operator import times_vector, times_vector_in_parts
from topospectra.graph.scaling import scale_rows_into_range
from topospectra.kernels import walks
from topospectra.kernels.jit import Floats, Integers

# For fewer scores, waking a thread takes longer than updating them.
FEWEST_FOR_THREADS = 2**17


class Jump(NamedTuple):
    """Where the walk jumps to. The nodes that no arc enters lie *outside*."""

    inside: Floats  # or one number, if it is even
    outside: float
    spread: Floats  # how a unit is shared among the nodes outside
    inflow: Floats  # what that unit sends to each node inside
    leaving: float  # and in all

    @classmethod
    def of(cls, chances: Floats, arrivals: Matrix, shares: Floats) -> Jump:
        rows = arrivals.row_count
        outside = np.broadcast_to(chances, len(shares))[rows:]
        spread, inflow = outside / (outside.sum() or 1), np.zeros(1)
        if spread.any():
            inflow = times_vector(arrivals, np.pad(spread * shares[rows:], (rows, 0)))
        return cls(chances[:rows], float(outside.sum()), spread, inflow, float(inflow.sum()))


class Chain(NamedTuple):
    """All that depends only on the graph. Nodes stand in the `order` of their in-degrees."""

    order: Order
    arrivals: Matrix  # row v lists the tails of the arcs into v
    in_shares: Floats  # by row: its share of all arcs
    sinks: tuple[float, float]  # their share of the nodes, and of the arcs' heads
    shares: Floats  # 1 / the weight that leaves each node; 0 for a sink
    even_jump: Jump

    @classmethod
    def of(cls, graph: Graph) -> Chain:
        arcs, strengths = scale_rows_into_range(graph, directed_arcs(graph))
        leaving, entering = arc_counts(graph, arcs)
        order = Order.by_falling(entering, then=leaving)
        strengths = strengths.take(order.nodes)
        shares = np.divide(1, strengths, out=np.zeros_like(strengths), where=strengths > 0)
        rows = order._replace(nodes=order.nodes[: max(np.count_nonzero(entering), 1)])
        matrix = build_matrix(graph, arcs, rows, order, transposed=True)
        jump = Jump.of(np.array([1 / graph.node_count]), matrix, shares)
        in_shares = (entering.take(rows.nodes) / max(entering.sum(), 1)).astype(np.float32)
        is_sink = shares == 0
        sinks = float(is_sink.mean()), float(in_shares[is_sink[: len(in_shares)]].sum(dtype=float))
        return cls(order, matrix, in_shares, sinks, shares, jump)

    def jump_to(self, targets: Integers, weights: Floats) -> Jump:
        chances = np.bincount(self.order.positions[targets], weights, len(self.shares))
        return Jump.of(chances / chances.sum(), self.arrivals, self.shares)


class Walk:
    """It starts where it jumps to. `scores` may be changed between steps, if `resend` follows."""

    def __init__(self, chain: Chain, damping: float, jump: Jump) -> None:
        self._chain, self._damping, self._jump = chain, damping, jump
        self._rows, sent = chain.arrivals.row_count, np.zeros(len(chain.shares))
        self.scores = np.append(np.broadcast_to(jump.inside, self._rows), jump.outside)
        self._state = walks.State(self.scores, sent, chain.shares, jump.inside, jump.inflow)

    def guess_from_degrees(self) -> None:
        """That is nearer the answer than a first step from an even start."""
        damping, (of_nodes, of_arcs) = self._damping, self._chain.sinks
        # What jumps is spread evenly, and the rest by arcs. Whatever lands on a sink jumps again.
        following = damping * (1 - of_nodes) / (1 - damping * (of_nodes - of_arcs))
        self.scores *= 1 - following
        self.scores[:-1] += self._chain.in_shares * np.float64(following)

    def resend(self) -> None:
        self._leaving = walks.send_all(self._state, self._rows)

    def step(self, log: Floats | None) -> float:
        """Put each score's change in `log`, and return their L1 size."""
        matrix, jump, outside = self._chain.arrivals, self._jump, float(self.scores[-1])
        # Whatever does not follow an arc jumps.
        jumping = 1 - self._damping * (self._leaving + outside * jump.leaving)
        rates = walks.Rates(float(self._damping), jumping, outside)

        def advance(pieces: list[tuple[int, Floats]]) -> list[tuple[float, float]]:
            return [walks.advance(own, first, rates, self._state, log) for first, own in pieces]

        parts, threads = times_vector_in_parts(matrix, self._state.sent), matrix.site.engine.driver
        if self._rows < FEWEST_FOR_THREADS:
            sums = advance(parts)
        else:
            shares = [_slices(parts, at, threads.slots) for at in range(threads.slots)]
            sums = [own for share in threads.map(advance, shares) for own in share]
        size, self._leaving = map(sum, zip(*sums, strict=True))
        change = jumping * jump.outside - outside
        self.scores[-1] += change
        if log is not None:
            log[-1] = change
        return float(size + abs(change))

    def finish(self) -> Floats:
        """Return the scores by node."""
        scores = self._state.sent
        np.maximum(self.scores[:-1], 0, out=scores[: self._rows])
        np.multiply(self._jump.spread, max(self.scores[-1], 0), out=scores[self._rows :])
        return scores.take(self._chain.order.positions)


def _slices(parts: list[tuple[int, Floats]], at: int, count: int) -> list[tuple[int, Floats]]:
    """Take one of `count` slices of each part. Parts have equal arcs, but very unequal rows."""
    return [
        (first + (start := len(own) * at // count), own[start : len(own) * (at + 1) // count])
        for first, own in parts
    ]
