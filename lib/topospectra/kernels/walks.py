"""The vector arithmetic of one PageRank step, in one pass."""

from typing import NamedTuple

from topospectra.kernels.jit import Floats, index, kernel


class State(NamedTuple):
    """By node."""

    scores: Floats
    sent: Floats  # along each arc of weight 1 that leaves the node
    shares: Floats  # 1 / the weight that leaves the node; 0 for a sink
    jump: Floats  # or one number, if it is even
    inflow: Floats  # what one unit on the nodes outside sends here; or one zero


class Rates(NamedTuple):
    damping: float
    jumping: float
    outside: float  # the score of the nodes that are left out


@kernel
def advance(
    arrived: Floats, first: int, rates: Rates, state: State, log: Floats | None
) -> tuple[float, float]:
    """Update the nodes from `first` on. Return the L1 size of their changes, and all they send."""
    jump_stride, inflow_stride = index(len(state.jump) > 1), index(len(state.inflow) > 1)
    size = leaving = 0.0
    for row in range(index(len(arrived))):
        node = index(first) + row
        followed = arrived[row] + rates.outside * state.inflow[node * inflow_stride]
        score = rates.damping * followed + rates.jumping * state.jump[node * jump_stride]
        change, state.scores[node] = score - state.scores[node], score
        size += abs(change)
        leaving += _send(state, node, score)
        if log is not None:
            log[node] = change
    return size, leaving


@kernel
def send_all(state: State, nodes: int) -> float:
    leaving = 0.0
    for node in range(index(nodes)):
        leaving += _send(state, node, state.scores[node])
    return leaving


@kernel
def _send(state: State, node: int, score: float) -> float:
    share = state.shares[node]
    state.sent[node] = score * share
    return score * (share > 0)
