"""The dense half of the eigensolver: the best eigenpairs within a block's span (Rayleigh-Ritz).

A block is a list of panels. Threads of this process each take a range of its rows, a few at a time,
so that no step needs a second copy of it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from topospectra.engine import Engine
from topospectra.graph.operator import PANEL, SymmetricOperator
from topospectra.kernels.jit import Floats

Block = list[Floats]

# Rounding errors grow with the condition of the Gram matrix.
WELL_CONDITIONED = 1e4
CHUNK_BYTES = 2**19
# One row of a panel as a single item, which NumPy copies several times faster than eight numbers.
_ROW = np.dtype((np.void, PANEL * 8))


class RitzPairs(NamedTuple):
    values: Floats  # falling
    residuals: Floats


def rotate_to_ritz_vectors(
    engine: Engine, operator: SymmetricOperator, block: Block, image: Block
) -> RitzPairs:
    """Replace the block by orthonormal Ritz vectors. `image` is the operator times the block."""

    def inner_products(rows: slice) -> Floats:
        vectors = rows_of(block, rows)
        return np.array([vectors.T @ vectors, vectors.T @ rows_of(image, rows)])

    for attempt in range(4):
        gram, projected = _sum_over_rows(engine, block, inner_products)
        basis, condition = _orthonormal_basis(gram)
        if condition < WELL_CONDITIONED:
            break
        if attempt < 2:
            _transform(engine, block, basis)
        else:
            # Only Householder's method fills in for columns that are exactly dependent.
            _set_rows(block, slice(None), linalg.qr(np.hstack(block), mode="economic")[0])
        operator.recur(block, [()] * len(block), image)

    values, rotation = np.linalg.eigh(basis.T @ projected @ basis)
    values, rotation = values[::-1], basis @ rotation[:, ::-1]

    def rotate(rows: slice) -> Floats:
        vectors = rows_of(block, rows) @ rotation
        _set_rows(block, rows, vectors)
        vectors *= values
        vectors -= rows_of(image, rows) @ rotation
        return np.asarray(np.einsum("ij,ij->j", vectors, vectors))

    return RitzPairs(values, np.sqrt(_sum_over_rows(engine, block, rotate)))


def rows_of(block: Block, rows: slice | np.ndarray) -> Floats:
    if len(block) == 1:
        return block[0][rows]
    return np.hstack([panel.view(_ROW)[rows] for panel in block]).view(np.float64)


def _set_rows(block: Block, rows: slice, vectors: Floats) -> None:
    items = np.ascontiguousarray(vectors).view(_ROW)
    for position, panel in enumerate(block):
        panel.view(_ROW)[rows, 0] = items[:, position]


def _orthonormal_basis(gram: Floats) -> tuple[Floats, float]:
    """Return T such that the block times T is orthonormal, and how far to distrust it."""
    scales = 1 / np.sqrt(np.maximum(gram.diagonal(), np.finfo(float).tiny))
    values, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
    values = np.maximum(values, 1e-15 * values[-1])
    return scales[:, np.newaxis] * vectors / np.sqrt(values), values[-1] / values[0]


def _transform(engine: Engine, block: Block, matrix: Floats) -> None:
    def transform(rows: slice) -> Floats:
        _set_rows(block, rows, rows_of(block, rows) @ matrix)
        return np.zeros(0)

    _sum_over_rows(engine, block, transform)


def _sum_over_rows(engine: Engine, block: Block, term: Callable[[slice], Floats]) -> Floats:
    size = max(256, CHUNK_BYTES // (len(block) * _ROW.itemsize))
    chunks = [slice(start, start + size) for start in range(0, len(block[0]), size)]
    shares = engine.driver.share_out(chunks)
    return np.asarray(sum(engine.driver.map(lambda share: sum(map(term, share)), shares)))
