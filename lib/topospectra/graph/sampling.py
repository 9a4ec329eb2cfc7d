"""The choice between an exact computation and an estimate, and the drawing of roots."""

from typing import NamedTuple

import numpy as np

from topospectra.kernels.jit import Floats, Integers

DEFAULT_SAMPLE_SIZE = 4096


class RootSample(NamedTuple):
    """Nodes drawn without replacement, each with its probability of being drawn."""

    nodes: Integers
    probabilities: Floats
    population: int

    @property
    def centering(self) -> float:
        """The factor on a squared total that turns a sum of squares into a variance.

        It is 0 for unequal probabilities, which leaves an upper bound on the variance.
        """
        is_uniform = len(self.nodes) > 1 and np.ptp(self.probabilities) == 0
        return float(1 - self.probabilities[0]) / len(self.nodes) if is_uniform else 0.0


def choose_sample_size(
    population: int,
    exact_work: float,
    max_work: float,
    *,
    exact: bool = False,
    samples: int | None = None,
    default_size: int | None = None,
) -> int:
    """Return how many of `population` roots to use. All of them give the exact result.

    `exact` and `samples` are the user's choice. Without one, the result is exact if `exact_work`
    is at most `max_work`. No engine setting enters, so all engines give the same answer.
    """
    if samples:
        return min(samples, population)
    if exact or exact_work <= max_work:
        return population
    return min(default_size or DEFAULT_SAMPLE_SIZE, population)


def draw_roots(
    sizes: Floats, strata: Integers, sample_size: int, rng: np.random.Generator
) -> RootSample:
    """Draw nodes with probability proportional to `sizes`, spread evenly over `strata`.

    Nodes are ordered by `strata`, with ties shuffled, and one is drawn from each unit of their
    cumulative probability. This is ordered pivotal sampling, for which the tail bounds of
    independent draws hold.
    """
    nodes = rng.permutation(np.flatnonzero(sizes))
    nodes = nodes[np.argsort(strata[nodes], kind="stable")]
    sample_size = min(sample_size, len(nodes))
    probabilities = _compute_probabilities(sizes[nodes], sample_size)
    is_drawn = probabilities == 1
    uncertain = np.flatnonzero(~is_drawn)
    unit_count = sample_size - np.count_nonzero(is_drawn)
    if unit_count:
        is_drawn[uncertain[_draw_by_unit(probabilities[uncertain], int(unit_count), rng)]] = True
    return RootSample(nodes[is_drawn], probabilities[is_drawn], len(nodes))


def _draw_by_unit(probabilities: Floats, unit_count: int, rng: np.random.Generator) -> Integers:
    """Return an index for each unit interval of the cumulative probability.

    A unit's first node may straddle the previous unit. If it was not drawn there, it has its
    remaining probability here. Otherwise one of the later nodes is drawn.
    """
    bounds, units = np.cumsum(probabilities), np.arange(unit_count)
    firsts = np.searchsorted(bounds, units, side="right")
    inside = np.minimum(bounds[firsts] - units, 1.0)
    outside = np.maximum(probabilities[firsts] - inside, 0.0)
    points = units + inside + rng.random(unit_count) * (1 - inside)
    drawn = np.clip(np.searchsorted(bounds, points), firsts + 1, len(bounds) - 1)
    for unit in np.flatnonzero(rng.random(unit_count) * (1 - outside) < inside):
        if not unit or drawn[unit - 1] != firsts[unit]:
            drawn[unit] = firsts[unit]
    return np.asarray(drawn)


def _compute_probabilities(sizes: Floats, sample_size: int) -> Floats:
    """Scale `sizes` to add up to `sample_size`, with those that would pass 1 held at 1."""
    if sample_size == len(sizes):
        return np.ones(len(sizes))
    ascending = np.sort(sizes)
    remainders = np.cumsum(ascending)[::-1][:sample_size]
    scales = (sample_size - np.arange(sample_size)) / remainders
    return np.minimum(sizes * scales.max(), 1.0)
