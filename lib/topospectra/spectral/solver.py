"""The largest eigenpairs of a symmetric operator, by block power iteration with a filter.

Each sweep applies a Chebyshev polynomial that stays within [-1, 1] on the unwanted part of the
spectrum and grows fast above it, then takes the Ritz pairs of the block (Zhou and Saad, 2006).
Unlike Lanczos it finds every copy of a repeated eigenvalue, and it needs few, wide products.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from topospectra import progress
from topospectra.engine import Arrays, Engine
from topospectra.engine.checkpoint import Checkpoint
from topospectra.errors import ConvergenceError
from topospectra.graph.operator import PANEL, Step, SymmetricOperator
from topospectra.kernels.jit import Floats
from topospectra.spectral.ritz import Block, RitzPairs, rotate_to_ritz_vectors

LANCZOS_STEPS = 16
# A column may pick up this multiple of a higher eigenvector. More would drown it in rounding.
LARGEST_GAIN = 1e6
LARGEST_DEGREE = 400
# The block widens when the Ritz values past the wanted ones span less than this share of the
# unwanted spectrum, unless it is within a few products of the end.
BUNCHED = 0.004
# Where columns cost more than jobs, they must also pile up: span this little beside the lower half
# of the wanted ones, or next to nothing.
PILED, LEVEL = 0.3, 1e-5
FEW_PRODUCTS = 30
WIDEST = 3
SPARE_PANELS = 4


class Eigenpairs(NamedTuple):
    values: Floats  # falling
    vectors: Block  # with some columns to spare
    residuals: Floats  # relative to the largest eigenvalue
    products: int
    resumed_at: int  # products that an earlier run had done


class Filter(NamedTuple):
    """The Chebyshev polynomials that damp the interval from `low` to `cut`."""

    low: float
    cut: float

    def growth(self, values: Floats) -> Floats:
        """Return the log of the gain at these values, for each degree of the polynomial."""
        stretched = (2 * values - self.low - self.cut) / (self.cut - self.low)
        return np.asarray(np.arccosh(np.maximum(stretched, 1 + 1e-15)))

    def steps(self, degree: int) -> list[Step]:
        gain, shift = 2 / (self.cut - self.low), -(self.cut + self.low) / (self.cut - self.low)
        return [Step(gain, shift, 0.0), *[Step(2 * gain, 2 * shift, -1.0)] * degree][:degree]


class Survey(NamedTuple):
    """What is known of the spectrum before the first sweep."""

    low: float  # no eigenvalue lies below
    typical: float
    reached: float  # some eigenvalue lies at or above
    top: float  # none lies above


class _State(NamedTuple):
    """All that one sweep hands to the next."""

    block: list[Floats]
    ritz: RitzPairs
    survey: Survey
    products: int = 0

    def as_arrays(self) -> Arrays:
        numbers = np.array([*self.survey, self.products])
        panels = {f"panel {at}": panel.reshape(-1) for at, panel in enumerate(self.block)}
        return {"numbers": numbers} | self.ritz._asdict() | panels

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> _State:
        (*survey, products), values, residuals, *panels = arrays.values()
        block = [panel.reshape(-1, PANEL) for panel in panels]
        ritz = RitzPairs(values, residuals)
        return cls(block, ritz, Survey(*survey), int(products))


def memory_needed(size: int, count: int) -> int:
    """Return the bytes for the block, its image, and the vectors that describe the graph."""
    panels = _starting_panels(count)
    return 8 * size * (4 * size if _is_small(size, panels) else PANEL * (2 * panels + SPARE_PANELS))


def top_eigenpairs(
    engine: Engine,
    operator: SymmetricOperator,
    count: int,
    checkpoint: Checkpoint,
    *,
    floor: float,
    tolerance: float,
    max_products: int,
    seed: int,
) -> Eigenpairs:
    """Find the `count` largest eigenvalues. None lies below `floor`."""
    size, panels = operator.size, _starting_panels(count)
    if _is_small(size, panels):
        return _solve_densely(operator, count)
    affordable = (engine.memory // (size * PANEL * 8) - SPARE_PANELS) // 2
    most_panels = min(WIDEST * panels, size // 2 // PANEL, affordable)
    saved = checkpoint.load()
    state = _State.from_arrays(saved) if saved else _start(operator, panels, floor, seed)
    block, ritz, survey, products = state
    image: Block = []
    while True:
        chebyshev, degrees, remaining = _plan(ritz, count, survey, tolerance)
        is_bunched = _is_bunched(ritz.values, count, survey.low, operator.factors[0].site.whole)
        if is_bunched and remaining > FEW_PRODUCTS and len(block) < most_panels:
            added = min((len(block) + 1) // 2, most_panels - len(block))
            block += _random_panels(size, added, np.random.default_rng([seed, products]))
            degree = min(max(degrees), _safe_degree(chebyshev, np.array([survey.top]), 0.0))
            degrees = [degree] * len(block)
        steps = [chebyshev.steps(min(degree, max_products - products - 1)) for degree in degrees]
        image += [np.zeros(panel.shape) for panel in block[len(image) :]]
        operator.recur(block, steps, image)
        ritz = rotate_to_ritz_vectors(engine, operator, block, image)
        products += max(map(len, steps)) + 1
        residuals = ritz.residuals[:count] / abs(ritz.values[0])
        if residuals.max() <= tolerance:
            return Eigenpairs(ritz.values[:count], block, residuals, products, state.products)
        if products >= max_products:
            raise ConvergenceError(
                f"the eigenvectors did not converge: after {products:,} products a residual is "
                f"{residuals.max():.1e}, above the tolerance of {tolerance:g}. "
                "Raise --max-iterations or --tolerance"
            )
        # A Ritz value outside the surveyed bounds proves them too narrow.
        survey = survey._replace(top=max(survey.top, ritz.values[0]))
        if ritz.values[-1] < survey.low:
            survey = survey._replace(low=ritz.values[-1] - ritz.residuals[-1])
        progress.advance(math.log(residuals.max()) / math.log(tolerance))
        checkpoint.offer(_State(block, ritz, survey, products).as_arrays())


def _is_bunched(values: Floats, count: int, low: float, are_jobs_few: bool) -> bool:
    last_wanted = values[count - 1]
    gap, unwanted = last_wanted - values[-1], last_wanted - low
    is_piled = gap < max(PILED * (values[count // 2] - last_wanted), LEVEL * unwanted)
    return bool(gap < BUNCHED * unwanted and (is_piled or not are_jobs_few))


def _start(operator: SymmetricOperator, panels: int, floor: float, seed: int) -> _State:
    rng = np.random.default_rng(seed)
    survey = _survey(operator, floor, rng)
    guesses = np.linspace(survey.top, survey.typical, panels * PANEL)
    ritz = RitzPairs(guesses, np.full(len(guesses), survey.top - survey.low))
    return _State(_random_panels(operator.size, panels, rng), ritz, survey)


def _random_panels(size: int, count: int, rng: np.random.Generator) -> list[Floats]:
    return [rng.uniform(-1, 1, (size, PANEL)) for _ in range(count)]


def _plan(
    ritz: RitzPairs, count: int, survey: Survey, tolerance: float
) -> tuple[Filter, list[int], float]:
    """Choose the next filter, its degree for each panel, and guess the products still needed."""
    values, residuals = ritz.values, np.maximum(ritz.residuals, 1e-16 * survey.top)
    last_wanted, spread = values[count - 1], survey.top - survey.low
    # An eigenvalue repeated to the end of the block would sit on the cut and gain nothing.
    cut = min(values[-1], last_wanted - min(residuals[count - 1] / 4, 0.01 * spread))
    cut = min(cut, last_wanted - spread / LARGEST_DEGREE**2)
    chebyshev = Filter(min(survey.low, cut - 1e-3 * spread), cut)

    # Each column holds some of every higher eigenvector, less of those that have converged.
    highest = np.minimum(values + residuals, survey.top)
    leaks = np.log(residuals / np.maximum(values - cut, residuals))
    if highest[0] < survey.reached - 1e-9 * spread:
        highest[0], leaks[0] = survey.top, 0.0

    growth = chebyshev.growth(values)
    shortfalls = np.log(4 * residuals / (tolerance * survey.reached))
    remaining = float(np.max((shortfalls / growth)[:count]))
    degree = max(1, min(_safe_degree(chebyshev, highest, leaks), math.ceil(remaining)))
    # What leaks in is removed with the column that it belongs to, whose error then leaks out.
    shortfalls += np.maximum(leaks + degree * growth, 0)
    needed = np.ceil(shortfalls / growth).clip(0, degree)
    needed[count:] = degree
    return chebyshev, needed.reshape(-1, PANEL).max(axis=1).astype(int).tolist(), remaining


def _safe_degree(chebyshev: Filter, values: Floats, leaks: Floats | float) -> int:
    """`leaks` is the log of how much of each value's eigenvector the other columns hold."""
    degrees = (math.log(LARGEST_GAIN) - leaks) / chebyshev.growth(values)
    return int(np.clip(degrees.min(), 1, LARGEST_DEGREE))


def _survey(operator: SymmetricOperator, floor: float, rng: np.random.Generator) -> Survey:
    """Take a few Lanczos steps. Bounds from the largest degree would be many times too wide."""
    vector = rng.standard_normal(operator.size)
    vector /= np.linalg.norm(vector)
    previous, diagonal, off_diagonal = np.zeros_like(vector), [], [0.0]
    for _ in range(LANCZOS_STEPS):
        following = operator.times_vector(vector) - off_diagonal[-1] * previous
        diagonal.append(following @ vector)
        following -= diagonal[-1] * vector
        off_diagonal.append(float(np.linalg.norm(following)))
        if off_diagonal[-1] <= 1e-10 * max(*off_diagonal, *np.abs(diagonal)):
            break
        previous, vector = vector, following / off_diagonal[-1]
    values, vectors = linalg.eigh_tridiagonal(diagonal, off_diagonal[1:-1])
    residuals = np.abs(off_diagonal[-1] * vectors[-1])
    top = values[-1] + residuals[-1]
    low = values[0] - residuals[0] - 0.01 * (abs(top) + abs(values[0]))
    typical = min(diagonal[0] + off_diagonal[1], (diagonal[0] + top) / 2)
    return Survey(max(low, floor), float(typical), values[-1], top)


def _solve_densely(operator: SymmetricOperator, count: int) -> Eigenpairs:
    size, panels = operator.size, _panels_for(operator.size)
    identity: Block = [np.eye(size, PANEL, -PANEL * position) for position in range(panels)]
    image: Block = [np.zeros_like(panel) for panel in identity]
    operator.recur(identity, [()] * panels, image)
    dense = np.hstack(image)[:, :size]
    values, vectors = np.linalg.eigh(dense)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    residuals = np.linalg.norm(dense @ vectors - vectors * values, axis=0)
    return Eigenpairs(values, split_into_panels(vectors), residuals / values[0], 1, 0)


def split_into_panels(vectors: Floats) -> Block:
    count = vectors.shape[1]
    padded = np.pad(vectors, [(0, 0), (0, -count % PANEL)])
    return [panel.copy() for panel in np.hsplit(padded, _panels_for(count))]


def _panels_for(columns: int) -> int:
    return -(-columns // PANEL)


def _starting_panels(count: int) -> int:
    return _panels_for(count + max(count // 4, 6))


def _is_small(size: int, panels: int) -> bool:
    return size <= 2 * panels * PANEL
