"""Power laws fitted to degrees.

The log-log slopes are those of Faloutsos, Faloutsos and Faloutsos (1999). The rest follows
Clauset, Shalizi and Newman (2009), with the exact discrete likelihood: P(k) = k^-alpha /
zeta(alpha, xmin) for k >= xmin. Nodes of degree zero take no part. A figure that the data cannot
give, such as a slope through one point, is None.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from topospectra.kernels.jit import Floats, Integers

# A tail this short fits any law, so the search for xmin stops before it.
SHORTEST_TAIL = 10
EIGENVALUES_FITTED = 20
# Past this, xmin^-alpha underflows. A tail so steep is no power law anyway.
LARGEST_LOG = 600.0


class Histogram(NamedTuple):
    degrees: Floats  # distinct, rising and above zero
    counts: Floats

    @classmethod
    def of(cls, degrees: Integers | Floats) -> Histogram:
        values, counts = np.unique(degrees[degrees > 0], return_counts=True)
        return cls(values.astype(float), counts.astype(float))

    def tail(self, xmin: float) -> Histogram:
        start = np.searchsorted(self.degrees, xmin)
        return Histogram(self.degrees[start:], self.counts[start:])


class PowerLaw(NamedTuple):
    alpha: float
    xmin: float
    distance: float  # Kolmogorov-Smirnov

    def log_probabilities(self, degrees: Floats) -> Floats:
        return -self.alpha * np.log(degrees) - math.log(special.zeta(self.alpha, self.xmin))

    def ccdf(self, degrees: Floats) -> Floats:
        """Return P(K >= degree)."""
        return np.asarray(special.zeta(self.alpha, degrees) / special.zeta(self.alpha, self.xmin))


def fit_laws(
    degrees: Integers, xmin: int | None, bootstrap: int, rng: np.random.Generator
) -> dict[str, float | None]:
    histogram = Histogram.of(degrees)
    fits: dict[str, float | None] = {
        "mean": degrees.mean(),
        "variance": degrees.var(),
        "maximum": degrees.max(),
    }
    fits |= degree_slopes(degrees)
    fits |= dict.fromkeys(("alpha", "alpha_stderr", "xmin", "tail_nodes", "ks_distance", "p_value"))
    fits |= {f"{name}_{part}": None for name in _RIVALS for part in ("ratio", "p_value")}
    if law := fit_power_law(histogram, xmin):
        tail = histogram.tail(law.xmin)
        fits |= {"alpha": law.alpha, "xmin": law.xmin, "ks_distance": law.distance}
        fits |= {"alpha_stderr": _standard_error(law, tail), "tail_nodes": tail.counts.sum()}
        if bootstrap:
            fits["p_value"] = _bootstrap(law, histogram, xmin, bootstrap, rng)
        for name, compare in _RIVALS.items():
            fits[f"{name}_ratio"], fits[f"{name}_p_value"] = compare(law, tail)
    return {name: None if value is None else float(value) for name, value in fits.items()}


def degree_slopes(degrees: Integers) -> dict[str, float | None]:
    """Fit degree to rank, and frequency to degree."""
    histogram = Histogram.of(degrees)
    falling = np.repeat(histogram.degrees, histogram.counts.astype(int))[::-1]
    slopes = (*log_slope(np.arange(len(falling)) + 1.0, falling), *log_slope(*histogram))
    names = ("rank_exponent", "rank_correlation", "degree_exponent", "degree_correlation")
    return dict(zip(names, slopes, strict=True))


def eigenvalue_exponent(values: Floats) -> tuple[float | None, float | None]:
    """Fit the top eigenvalues of A to their index, as far as they are above zero."""
    top = values[:EIGENVALUES_FITTED]
    top = top[top > 1e-6 * top[0]]
    return log_slope(np.arange(len(top)) + 1.0, top)


def log_slope(x: Floats, y: Floats) -> tuple[float | None, float | None]:
    """Return the least-squares slope of log y on log x, and their correlation."""
    if len(x) < 2:
        return None, None
    if y.min() == y.max():
        return 0.0, None
    (xx, xy), (_, yy) = np.cov(np.log(x), np.log(y))
    return xy / xx, xy / math.sqrt(xx * yy)


def fit_power_law(histogram: Histogram, xmin: int | None) -> PowerLaw | None:
    """Fit alpha at `xmin`, or at the xmin that brings the law closest to the data."""
    degrees, counts = histogram
    sizes = counts[::-1].cumsum()[::-1]
    if xmin is None:
        long_enough = sizes[:-1] >= min(SHORTEST_TAIL, counts.sum())
        xmins = degrees[:-1][long_enough]
    else:
        xmins = np.array([xmin], float)[xmin < degrees[-1:]]
    if not len(xmins):
        return None
    starts = np.searchsorted(degrees, xmins)
    mean_logs = (counts * np.log(degrees))[::-1].cumsum()[::-1][starts] / sizes[starts]
    alphas, best = _best_alphas(xmins, mean_logs), PowerLaw(0, 0, math.inf)
    # The gaps at a few degrees rule most xmins out.
    probes = np.minimum(starts + 2 ** np.arange(11)[:, np.newaxis] - 1, len(degrees) - 1)
    expected = special.zeta(alphas, degrees[probes]) / special.zeta(alphas, xmins)
    least = np.abs(sizes[probes] / sizes[starts] - expected).max(axis=0)
    for at in np.argsort(least):
        if least[at] > best.distance:
            break
        law = _with_distance(alphas[at], xmins[at], histogram.tail(xmins[at]))
        best = min(best, law, key=lambda own: (own.distance, own.xmin))
    return best


def _best_alphas(xmins: Floats, mean_logs: Floats) -> Floats:
    """Bisect, for all xmins at once, to where the law's mean of log k equals the data's."""
    low, high = np.full(len(xmins), 1.001), LARGEST_LOG / np.log(xmins + 1)
    for _ in range(44):
        middle = (low + high) / 2
        step = 1e-5 * (middle - 1)
        ratio = special.zeta(middle - step, xmins) / special.zeta(middle + step, xmins)
        too_flat = np.log(ratio) / (2 * step) > mean_logs
        low, high = np.where(too_flat, middle, low), np.where(too_flat, high, middle)
    return np.asarray((low + high) / 2)


def _with_distance(alpha: float, xmin: float, tail: Histogram) -> PowerLaw:
    """Compare the two CCDFs at each degree and just past it: the gap is widest at one of them."""
    at_least = tail.counts[::-1].cumsum()[::-1] / tail.counts.sum()
    law = PowerLaw(alpha, xmin, 0.0)
    expected = law.ccdf(tail.degrees)
    beyond = expected - np.exp(law.log_probabilities(tail.degrees))
    gaps = np.concatenate([at_least - expected, np.append(at_least[1:], 0.0) - beyond])
    return law._replace(distance=np.abs(gaps).max())


def _standard_error(law: PowerLaw, tail: Histogram) -> float:
    """Use the Fisher information, which is the curvature of log zeta."""
    step = 1e-3 * (law.alpha - 1)
    below, at, above = np.log(special.zeta(law.alpha + step * np.array([-1, 0, 1]), law.xmin))
    return float(step / np.sqrt(tail.counts.sum() * (below - 2 * at + above)))


def _bootstrap(
    law: PowerLaw, histogram: Histogram, xmin: int | None, rounds: int, rng: np.random.Generator
) -> float:
    """Return the share of samples from the law that fit it no better than the data do."""
    size, in_body = int(histogram.counts.sum()), histogram.degrees < law.xmin
    body = np.repeat(histogram.degrees[in_body], histogram.counts[in_body].astype(int))
    no_better = 0
    for _ in range(rounds):
        from_body = rng.binomial(size, len(body) / size)
        sample = np.concatenate([rng.choice(body, from_body), _draw(law, size - from_body, rng)])
        refit = fit_power_law(Histogram.of(sample), xmin)
        no_better += refit is not None and refit.distance >= law.distance
    return no_better / rounds


def _draw(law: PowerLaw, count: int, rng: np.random.Generator) -> Floats:
    """Invert the CCDF by a table, and past the table by the continuous law that it approaches."""
    table = law.xmin + np.arange(10_000)
    ccdf, uniform = law.ccdf(table), 1 - rng.random(count)
    draws = table[np.searchsorted(-ccdf, -uniform, side="right") - 1]
    far = uniform < ccdf[-1]
    stretch = np.minimum(np.log(ccdf[-1] / uniform[far]) / (law.alpha - 1), 30)
    draws[far] = np.round((table[-1] - 0.5) * np.exp(stretch))
    return draws


def _against_lognormal(law: PowerLaw, tail: Histogram) -> tuple[float, float]:
    """Vuong's test, against a lognormal that is rounded to whole degrees."""
    edges = np.log([tail.degrees - 0.5, tail.degrees + 0.5])

    def log_probabilities(parameters: Floats) -> Floats:
        centre, spread = parameters[0], math.exp(parameters[1])
        from_lower, from_upper = special.log_ndtr((centre - edges) / spread)
        share = np.maximum(-np.expm1(from_upper - from_lower), 1e-300)
        in_tail = special.log_ndtr((centre - math.log(law.xmin - 0.5)) / spread)
        return np.asarray(from_lower + np.log(share) - in_tail)

    start = [np.average(np.log(tail.degrees), weights=tail.counts), 0.0]
    gains = _gains(law, tail, log_probabilities, start, [(-1e3, 30.0), (-4.0, 4.0)])
    ratio = float(tail.counts @ gains)
    spread = math.sqrt(tail.counts @ (gains - ratio / tail.counts.sum()) ** 2)
    return ratio, math.erfc(abs(ratio) / (math.sqrt(2) * spread)) if spread else 1.0


def _against_truncated(law: PowerLaw, tail: Histogram) -> tuple[float, float]:
    """Test against k^-alpha e^(-rate k), which holds the pure law, so chi-squared applies."""
    # Sum the first terms one by one, and integrate the smooth remainder in log k.
    near = law.xmin + np.arange(200)
    nodes, weights = np.polynomial.legendre.leggauss(200)
    far = (near[-1] + 0.5) * np.exp(10 * (nodes + 1))
    points, widths = np.concatenate([near, far]), np.concatenate([np.ones(200), 10 * weights * far])

    def log_probabilities(parameters: Floats) -> Floats:
        alpha, rate = parameters[0], math.exp(parameters[1])
        terms = -alpha * np.log(points) - rate * points
        scale = terms.max() + math.log(widths @ np.exp(terms - terms.max()))
        return np.asarray(-alpha * np.log(tail.degrees) - rate * tail.degrees - scale)

    start = [law.alpha, -math.log(tail.degrees[-1])]
    gains = _gains(law, tail, log_probabilities, start, [(0.0, LARGEST_LOG), (-22.0, 5.0)])
    ratio = min(float(tail.counts @ gains), 0.0)
    return ratio, math.erfc(math.sqrt(-ratio))


def _gains(
    law: PowerLaw,
    tail: Histogram,
    rival: Callable[[Floats], Floats],
    start: list[float],
    bounds: list[tuple[float, float]],
) -> Floats:
    """Fit the rival. Return, for each degree, the log-likelihood by which the power law wins."""

    def loss(parameters: Floats) -> float:
        return -float(tail.counts @ rival(parameters))

    best = optimize.minimize(loss, start, method="Nelder-Mead", bounds=bounds)
    return law.log_probabilities(tail.degrees) - rival(best.x)


_RIVALS = {"lognormal": _against_lognormal, "truncated": _against_truncated}
