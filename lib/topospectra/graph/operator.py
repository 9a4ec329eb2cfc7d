"""Products and polynomials of sparse matrices. Solvers need not know where the blocks lie."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from topospectra import progress
from topospectra.graph.matrix import Matrix, RowBlock
from topospectra.kernels.jit import Floats, read_only
from topospectra.kernels.lanes import aligned, as_rows, is_aligned
from topospectra.kernels.sparse import Update, apply_update, multiply, scale_rows

# Columns that one pass over a matrix multiplies: a cache line for each row.
PANEL = 8
# The most that one job ships, unless a single panel is larger.
SHIPMENT_BYTES = 96 * 2**20
# With fewer, waking the threads for each product takes as long as the product.
FEWEST_ENTRIES_TO_SHARE = 2**18


class Step(NamedTuple):
    """next = gain * (operator @ current) + shift * current + carry * previous."""

    gain: float
    shift: float
    carry: float


PRODUCT = Step(1.0, 0.0, 0.0)


def times_vector(matrix: Matrix, vector: Floats) -> Floats:
    return times_panels([matrix], [vector[:, np.newaxis]])[0].reshape(-1)


def times_vector_in_parts(matrix: Matrix, vector: Floats) -> list[tuple[int, Floats]]:
    """Return each task's first row and its part of the product, which spares a copy."""
    products = _row_products(matrix, [vector[:, np.newaxis]])
    return [(rows.start, read_only(part.reshape(-1))) for rows, [part] in products]


def times_panels(factors: Sequence[Matrix], panels: list[Floats]) -> list[Floats]:
    """Multiply by each factor in turn."""
    for matrix in factors:
        products: list[Floats] = [np.empty((matrix.row_count, own.shape[1])) for own in panels]
        for rows, parts in _row_products(matrix, panels):
            for product, part in zip(products, parts, strict=True):
                product[rows] = part
        panels = products
    return panels


def _row_products(matrix: Matrix, panels: Sequence[Floats]) -> Iterator[tuple[slice, list[Floats]]]:
    """Share the matrix's rows among tasks. Yield each range, and those rows of each product."""
    engine = matrix.site.engine
    shares = engine.share_out(matrix.blocks)
    parts = engine.map(partial(_rows_of_products, panels), shares, pin=True)
    return zip((slice(share[0].first, share[-1].end) for share in shares), parts, strict=True)


def _rows_of_products(panels: Sequence[Floats], blocks: Sequence[RowBlock]) -> list[Floats]:
    first = blocks[0].first
    products: list[Floats] = [
        np.empty((blocks[-1].end - first, panel.shape[1])) for panel in panels
    ]
    for panel, product in zip(panels, products, strict=True):
        # A mapped file is off the cache lines and in small pages, which slows every lookup.
        vectors = panel if panel.flags.writeable else _aligned_copy(panel)
        for block in blocks:
            _multiply(block, vectors, product[block.first - first : block.end - first])
    return products


def _aligned_copy(panel: Floats) -> Floats:
    copy = aligned(*panel.shape)
    copy[:] = panel
    return copy


def _multiply(block: RowBlock, vectors: Floats, out: Floats, update: Update | None = None) -> None:
    csr = block.ref.get()
    rows = read_only(as_rows(vectors))
    multiply(csr["starts"], csr["columns"], csr.get("weights"), rows, as_rows(out), update)


@dataclass(frozen=True)
class SymmetricOperator:
    """S W S, for a diagonal S and a symmetric W that is the product of `factors`, first to last.

    Polynomials run on the similar matrix S² W, so that an unweighted W needs no stored values.
    """

    factors: Sequence[Matrix]
    scales: Floats

    @property
    def size(self) -> int:
        return len(self.scales)

    def times_vector(self, vector: Floats) -> Floats:
        [product] = times_panels(self.factors, [(self.scales * vector)[:, np.newaxis]])
        return self.scales * product.reshape(-1)

    def recur(
        self, block: list[Floats], steps: Sequence[Sequence[Step]], image: list[Floats]
    ) -> None:
        """Run `steps[i]` on panel i of the block, and set `image` to the operator times the result.

        Where panels have to share jobs, they all take the longest of their recurrences.
        """
        steps = [[*own, PRODUCT] for own in steps]
        site = self.factors[0].site
        if site.whole:
            threads = site.engine.driver
            spares = image if site.engine is threads else [None] * len(block)
            items = list(zip(block, spares, steps, strict=True))
            task = partial(_recur_on_panel, [f.blocks for f in self.factors], self.scales)
            is_narrow = site.engine is threads and 2 * len(block) <= threads.slots
            if is_narrow and _entry_count(self.factors[-1]) >= FEWEST_ENTRIES_TO_SHARE:
                outcomes: Iterator[Any] = map(partial(task, share=threads.map), items)
            else:
                outcomes = site.engine.map(task, items)
            for at, panels in enumerate(outcomes):
                block[at], image[at] = (np.require(own, requirements="W") for own in panels)
            return
        tallest = max(factor.row_count for factor in self.factors)
        shipped = max(1, SHIPMENT_BYTES // (tallest * PANEL * 8))
        for start in range(0, len(block), shipped):
            group = slice(start, start + shipped)
            longest = max(steps[group], key=len)
            block[group], image[group] = self._recur_by_rows(block[group], image[group], longest)

    def _recur_by_rows(
        self, current: list[Floats], previous: list[Floats], steps: Sequence[Step]
    ) -> tuple[list[Floats], list[Floats]]:
        """Work within the two given sets of panels, so that the driver holds no third."""
        *inner, last = self.factors
        squares = self.scales**2
        _scale(self.scales, current)
        for gain, shift, carry in steps:
            for rows, parts in _row_products(last, times_panels(inner, current)):
                # A task may still be reading `current`, but none reads `previous`.
                for part, now, out in zip(parts, current, previous, strict=True):
                    update = Update(gain, squares[rows], shift, as_rows(now[rows]), carry)
                    apply_update(read_only(as_rows(part)), as_rows(out[rows]), update)
            previous, current = current, previous
        _scale(1 / self.scales, previous + current)
        return previous, current


def _entry_count(matrix: Matrix) -> int:
    return sum(len(block.ref.get()["columns"]) for block in matrix.blocks)


def _scale(scales: Floats, panels: Sequence[Floats]) -> None:
    for panel in panels:
        scale_rows(read_only(scales), as_rows(panel))


def _recur_on_panel(
    factors: Sequence[Sequence[RowBlock]],
    scales: Floats,
    item: tuple[Floats, Floats | None, Sequence[Step]],
    share: Callable[..., Iterator[None]] = map,
) -> tuple[Floats, Floats]:
    """Run a whole recurrence in one task: the panel stays in the cache, and no task waits.

    In this process, a spare panel comes with it, and the work is done within the two. Where there
    are too few panels for the threads, they `share` each product's blocks.
    """
    panel, spare, steps = item
    *inner, last = factors
    if spare is not None and is_aligned(panel) and is_aligned(spare):
        current, previous = panel, spare
    else:
        current, previous = _aligned_copy(panel), aligned(*panel.shape)
    _scale(scales, [current])
    between = [aligned(blocks[-1].end, PANEL) for blocks in inner]
    squares = scales**2

    def product(vectors: Floats, out: Floats, step: Step | None, block: RowBlock) -> None:
        rows, update = slice(block.first, block.end), None
        if step:
            update = Update(
                step.gain, squares[rows], step.shift, as_rows(current[rows]), step.carry
            )
        _multiply(block, vectors, out[rows], update)

    for step in steps:
        progress.stop_if_asked()
        vectors = current
        for blocks, out in zip(inner, between, strict=True):
            list(share(partial(product, vectors, out, None), blocks))
            vectors = out
        list(share(partial(product, vectors, previous, step), last))
        previous, current = current, previous
    _scale(1 / scales, [previous, current])
    return previous, current
