"""Numba kernels over flat arrays. They know nothing of files, engines or node ids."""
