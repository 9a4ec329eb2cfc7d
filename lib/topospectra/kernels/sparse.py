"""A sparse matrix times a few vectors at once."""

from typing import NamedTuple

from topospectra.kernels.jit import ONE, Floats, Integers, index, kernel
from topospectra.kernels.lanes import CACHE_LINE, Rows, Vector, filled, load, prefetch, store

TWO = index(2)
THREE = index(3)
FOUR = index(4)
LOOKAHEAD = index(32)
COLUMNS_AHEAD = index(512)
CACHED_ROWS = 2**17


class Update(NamedTuple):
    """out = gain * scales * (matrix @ vectors) + shift * current + carry * out."""

    gain: float
    scales: Floats
    shift: float
    current: Rows
    carry: float


@kernel
def multiply(
    starts: Integers,
    columns: Integers,
    weights: Floats | None,
    vectors: Rows,
    out: Rows,
    update: Update | None,
) -> None:
    """Set `out` to the CSR matrix times `vectors`, or apply `update` in the same pass."""
    for row in range(index(len(out))):
        # Two sums, so that one addition need not wait for the one before.
        even = odd = filled(out, 0.0)
        entry, end = index(starts[row]), index(starts[row + ONE])
        while entry + FOUR + FOUR <= end:
            # The lookups crowd out the processor's own reading ahead.
            prefetch(columns, entry + COLUMNS_AHEAD)
            even = even + _four_terms(columns, weights, vectors, entry)
            odd = odd + _four_terms(columns, weights, vectors, entry + FOUR)
            entry += FOUR + FOUR
        if entry + FOUR <= end:
            odd = odd + _four_terms(columns, weights, vectors, entry)
            entry += FOUR
        while entry < end:
            even = even + _term(columns, weights, vectors, entry)
            entry += ONE
        product = even + odd
        if update is not None:
            product = _updated(product, out, row, update)
        store(out, row, product)


@kernel
def _four_terms(columns: Integers, weights: Floats | None, vectors: Rows, entry: int) -> Vector:
    return (
        _term(columns, weights, vectors, entry) + _term(columns, weights, vectors, entry + ONE)
    ) + (
        _term(columns, weights, vectors, entry + TWO)
        + _term(columns, weights, vectors, entry + THREE)
    )


@kernel
def _term(columns: Integers, weights: Floats | None, vectors: Rows, entry: int) -> Vector:
    # The processor looks far enough ahead by itself for single numbers, and within the cache.
    if vectors.itemsize >= CACHE_LINE and len(vectors) > CACHED_ROWS:
        prefetch(vectors, columns[min(entry + LOOKAHEAD, index(len(columns)) - ONE)])
    term = load(vectors, index(columns[entry]))
    if weights is not None:
        term = term * filled(vectors, weights[entry])
    return term


@kernel
def apply_update(products: Rows, out: Rows, update: Update) -> None:
    """Finish what `multiply` did elsewhere without an update."""
    for row in range(index(len(out))):
        store(out, row, _updated(load(products, row), out, row, update))


@kernel
def _updated(product: Vector, out: Rows, row: int, update: Update) -> Vector:
    return (
        filled(out, update.gain * update.scales[row]) * product
        + filled(out, update.shift) * load(update.current, row)
        + filled(out, update.carry) * load(out, row)
    )


@kernel
def scale_rows(scales: Floats, vectors: Rows) -> None:
    for row in range(index(len(vectors))):
        store(vectors, row, filled(vectors, scales[row]) * load(vectors, row))
