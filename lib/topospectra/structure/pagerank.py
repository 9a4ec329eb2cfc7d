"""PageRank by power iteration.

One step of the walk shrinks every L1 error by the damping d or more, so d / (1 - d) times the last
change bounds the error, whatever the size of the graph. That holds from any starting point, so
every few steps the iteration may leap ahead, which halves the steps on real graphs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topospectra import progress
from topospectra.engine import Arrays
from topospectra.engine.checkpoint import Checkpoint
from topospectra.errors import ConvergenceError
from topospectra.graph.graph import Graph
from topospectra.kernels.blas import one_blas_thread
from topospectra.kernels.jit import Floats
from topospectra.results.findings import Findings, counted, ranked
from topospectra.structure.personalization import resolve_personalization
from topospectra.structure.walk import Chain, Walk

# Steps between extrapolations, and the shrinking of the change at which none is worth its cost.
CYCLE = 10
FAST = 0.4
RIDGE = 1e-10
# Scores, what is sent and what arrives, shares, inflows, degrees, the order and the ids.
VECTORS = 8


class _Plan(NamedTuple):
    damping: float
    tolerance: float
    fixed_iterations: int | None
    most_iterations: int
    extrapolates: bool


def check_pagerank(graph: Graph) -> None:
    graph.engine.require_memory("PageRank's vectors", VECTORS * 8 * graph.node_count)
    graph.engine.require_memory("PageRank's products", 2 * 8 * graph.node_count, in_task=True)


def compute_pagerank(
    graph: Graph,
    *,
    damping: float,
    personalize: Sequence[str],
    tolerance: float,
    max_iterations: int,
    iterations: int | None,
    personalize_weights: Sequence[float] = (),
) -> Findings:
    targets = (
        resolve_personalization(graph, personalize, personalize_weights) if personalize else None
    )
    chain = graph.derived("chain", lambda: Chain.of(graph))
    walk = Walk(chain, damping, chain.even_jump if targets is None else chain.jump_to(*targets))
    if targets is None and not iterations:
        walk.guess_from_degrees()

    # The steps that an extrapolation mixes are a luxury, taken only from memory to spare.
    has_room = (VECTORS + CYCLE) * 8 * graph.node_count <= graph.engine.memory // 2
    plan = _Plan(damping, tolerance, iterations, max_iterations, has_room and not iterations)

    def identity() -> object:
        return graph.fingerprint(), targets is None or [array.tolist() for array in targets], plan

    with one_blas_thread(), Checkpoint(graph.engine, "pagerank", identity) as checkpoint:
        saved = checkpoint.load()
        done, bound = _iterate(walk, plan, checkpoint, saved)
    table = ranked({"node": graph.ids, "pagerank": walk.finish()}, "pagerank")
    details = {"iterations": done, "error_bound": bound, "placement": chain.arrivals.site.name}
    if saved:
        details["resumed_at"] = int(saved["progress"][0])
    arcs = (
        "links from customer to provider and between peers"
        if graph.has_relationships
        else ("arcs" if graph.directed else "links both ways")
    )
    summary = (
        f"PageRank follows {arcs}, with damping {damping:g}. After {counted(done, 'iteration')} "
        f"its total error is at most {bound:.1e}."
    )
    return Findings({"pagerank": table}, details, [summary])


def _iterate(
    walk: Walk, plan: _Plan, checkpoint: Checkpoint, saved: Arrays | None
) -> tuple[int, float]:
    """Return the steps taken, and the bound on the error."""
    (damping, tolerance, fixed, limit, extrapolates), scores = plan, walk.scores
    resumed, last_change, bound, is_slow = saved["progress"] if saved else (0, math.inf, 2.0, 0)
    if saved:
        scores[:] = saved["scores"]
    walk.resend()
    # Rows that are never written take no memory.
    changes, recorded = np.empty((CYCLE, len(scores))), 0
    for done in range(int(resumed) + 1, (fixed or limit) + 1):
        is_recording = extrapolates and (recorded or is_slow)
        change = walk.step(changes[recorded] if is_recording else None)
        bound = min(change * damping / (1 - damping), 2.0)
        if fixed is None and bound <= tolerance:
            return done, bound
        progress.advance(done / fixed if fixed else math.log(bound) / math.log(tolerance))
        is_slow = change > FAST * last_change
        if is_recording:
            recorded = (recorded + 1) % CYCLE
            if not recorded:
                _extrapolate(scores, changes, change)
                walk.resend()
                is_slow = True
        last_change = change
        if not recorded:
            numbers = np.array([done, last_change, bound, is_slow])
            checkpoint.offer({"scores": scores, "progress": numbers})
    if fixed is not None:
        return fixed, bound
    raise ConvergenceError(
        f"PageRank did not converge: after {counted(limit, 'iteration')} its error may be "
        f"{bound:.1e}, above the tolerance of {tolerance:g}. Raise --max-iterations or --tolerance"
    )


def _extrapolate(scores: Floats, changes: Floats, last_change: float) -> None:
    """Move to the mixture of the last iterates that changes least (reduced rank extrapolation)."""
    gram = changes @ changes.T
    scales = gram.diagonal() ** -0.5
    # The ridge keeps rounding, which differs between engines, from being blown up.
    mixture = scales * np.linalg.solve(
        gram * np.outer(scales, scales) + RIDGE * np.eye(CYCLE), scales
    )
    mixture /= mixture.sum()
    # A mixture that is no better in L1 could lose the guarantee of convergence.
    change, leap = np.array([mixture, mixture.cumsum() - mixture]) @ changes
    if np.abs(change).sum() < last_change:
        scores -= leap
