import mpmath
import numpy as np
import pytest
from scipy import optimize, stats

from topospectra.structure.power_laws import fit_laws


def fit(degrees, xmin=None, bootstrap=0):
    return fit_laws(np.array(degrees), xmin, bootstrap, np.random.default_rng(0))


@pytest.mark.parametrize("zeros", [[], [0, 0]])
def test_the_likelihood_is_the_exact_one(zeros):
    degrees = [1, 1, 1, 1, 1, 1, 2, 2, 3, 8, *zeros]
    assert fit(degrees, xmin=1)["alpha"] == pytest.approx(2.1498, abs=5e-5)


@pytest.mark.parametrize("seed", range(3))
def test_equals_a_search_over_every_xmin(seed):
    rng = np.random.default_rng(seed)
    degrees = np.concatenate([rng.zipf(2.4, 400).clip(max=300), rng.poisson(2, 300) + 1])

    def fit_from(xmin):
        tail = np.sort(degrees[degrees >= xmin])

        def slope(alpha):
            return (
                float(mpmath.zeta(alpha, xmin, 1) / mpmath.zeta(alpha, xmin)) + np.log(tail).mean()
            )

        alpha = optimize.brentq(slope, 1.1, 30)
        support = np.arange(xmin, tail[-1] + 1)
        model = np.cumsum(support**-alpha) / float(mpmath.zeta(alpha, xmin))
        seen = np.searchsorted(tail, support, side="right") / len(tail)
        return np.abs(model - seen).max(), alpha, xmin

    best = min(fit_from(int(xmin)) for xmin in np.unique(degrees) if np.sum(degrees >= xmin) >= 10)
    fits = fit(degrees)
    assert (fits["ks_distance"], fits["alpha"], fits["xmin"]) == pytest.approx(best, rel=1e-6)


def test_slopes_are_least_squares():
    degrees = np.random.default_rng(0).zipf(2.2, 500)
    fits = fit(degrees)
    by_rank = stats.linregress(np.log(np.arange(1, 501)), np.log(np.sort(degrees)[::-1]))
    by_degree = stats.linregress(*np.log(np.unique(degrees, return_counts=True)))
    for name, line in (("rank", by_rank), ("degree", by_degree)):
        assert fits[f"{name}_exponent"] == pytest.approx(line.slope)
        assert fits[f"{name}_correlation"] == pytest.approx(line.rvalue)


def test_the_standard_error_matches_the_spread():
    rng = np.random.default_rng(0)
    fits = [fit(rng.zipf(2.5, 2000), xmin=1) for _ in range(60)]
    alphas = [found["alpha"] for found in fits]
    assert np.mean(alphas) == pytest.approx(2.5, abs=0.015)
    assert np.std(alphas) == pytest.approx(fits[0]["alpha_stderr"], rel=0.25)


def test_a_true_power_law_is_not_rejected():
    fits = fit(np.random.default_rng(1).zipf(2.3, 3000), xmin=1, bootstrap=100)
    assert min(fits["p_value"], fits["lognormal_p_value"], fits["truncated_p_value"]) > 0.05


def test_other_laws_are_told_apart():
    rng = np.random.default_rng(0)
    lognormal = fit(np.round(rng.lognormal(2, 1, 3000)).astype(int), xmin=2, bootstrap=50)
    assert lognormal["p_value"] == 0
    assert lognormal["lognormal_ratio"] < min(lognormal["truncated_ratio"], 0)
    assert lognormal["lognormal_p_value"] < 1e-6

    support = np.arange(1, 2000)
    chances = support**-1.5 * np.exp(-support / 30)
    degrees = rng.choice(support, 3000, p=chances / chances.sum())
    truncated = fit(degrees, xmin=1)
    gain = np.log(chances[degrees - 1] / chances.sum()).sum()
    gain -= stats.zipf.logpmf(degrees, truncated["alpha"]).sum()
    # The fitted law beats the true one, but by little.
    assert 0 <= -truncated["truncated_ratio"] - gain < 5
    assert truncated["truncated_p_value"] < 1e-6
