"""The one way in which kernels are compiled and cached."""

import functools
import logging
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

from topospectra.kernels import compat

# These two are for readers. NumPy's stubs often name the wrong one, as for a weighted bincount.
Floats = NDArray[Any]
Integers = NDArray[Any]
Bytes = NDArray[np.uint8]


# Numba tests every signed index for wrap-around, and an unsigned number plus a literal is signed.
# So hot loops count with `index(...)` and `ONE`.
index = cast("Callable[[Any], int]", np.uint64)
ZERO = index(0)
ONE = index(1)


def _report_compilation(module_name: str) -> None:
    if module_name.startswith("topospectra."):
        _log_compilation_once()


@functools.cache
def _log_compilation_once() -> None:
    logging.getLogger("topospectra").warning("Compiling kernels, which later runs reuse.")


compat.add_compile_listener(_report_compilation)


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on first use. It runs without the GIL and cannot allocate.

    Callers pass every array in, which lets Numba leave reference counts out of calls between
    kernels.
    """
    dispatcher = compat.create_dispatcher(
        function, nogil=True, error_model="numpy", forceinline=True
    )
    return cast("Callable[P, R]", dispatcher)


def inlined[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """For a helper that returns a slice, which a kernel of its own could not."""
    return cast("Callable[P, R]", numba.njit(inline="always")(function))


def read_only[Array: NDArray[Any]](array: Array) -> Array:
    """View an input as a mapped file would give it: Numba compiles again for a writable one."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return cast("Array", view)
