"""Random draws inside kernels. Each thread has its own stream, which `start` seeds."""

import numpy as np

from topospectra.kernels.jit import Integers, kernel


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


@kernel
def start(seed: int) -> None:
    np.random.seed(seed)


@kernel
def uniform() -> float:
    return np.random.random()


@kernel
def below(limit: int) -> int:
    return int(np.random.random() * limit)


@kernel
def by_degree(ends: Integers, filled: int, degrees: Integers, nodes: int, offset: float) -> int:
    """Draw one of `nodes` by its degree plus `offset`. `ends` lists each as often as its degree."""
    if offset > 0 and uniform() * (filled + offset * nodes) >= filled:
        return below(nodes)
    while True:
        node: int = ends[below(filled)]
        if offset >= 0 or uniform() * degrees[node] >= -offset:
            return node
