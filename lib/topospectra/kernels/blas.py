"""Keeping BLAS to one thread.

Engines have threads of their own, which `--threads` counts. BLAS's would also spin for a while
after each call, on the cores that the next kernel needs.
"""

import functools
from contextlib import AbstractContextManager

import numpy  # noqa: F401  (loads the library that the controller has to find)
from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit
