import numpy as np
import pytest

from topospectra.results.findings import falling_order


@pytest.mark.parametrize("size", [0, 1, 255, 256, 5000])
@pytest.mark.parametrize("special", [0.0, -0.0, -1e-300, np.inf])
def test_falling_order_is_a_stable_sort_even_of_near_ties(size, special):
    rng = np.random.default_rng(size)
    values = rng.choice([0.1, 0.3, 7e9], size) * (1 + rng.integers(40, size=size) * 2.0**-52)
    values[::7] = special
    assert np.array_equal(falling_order(values), np.argsort(-values, kind="stable"))
