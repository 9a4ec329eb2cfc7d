import numba

import topospectra.kernels.jit  # noqa: F401


def test_a_callers_own_function_compiles_even_without_a_module():
    made = {}
    exec("def double(x): return 2 * x", made)
    assert numba.njit(made["double"])(2) == 4
