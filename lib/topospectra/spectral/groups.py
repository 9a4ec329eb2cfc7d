"""Spectral filtering: cutting a group of nodes from each end of an eigenvector.

The places to cut are the sharpest jumps in the sorted weights, and the place that best splits them
into members and the rest. Of those, the one whose group holds together best in W is taken.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.graph.graph import Graph
from topospectra.graph.operator import PANEL, SHIPMENT_BYTES, SymmetricOperator, times_panels
from topospectra.kernels.jit import Floats, Integers
from topospectra.kernels.lanes import aligned
from topospectra.results.findings import Findings, counted, falling_order

ENDS = {"positive": 1, "negative": -1}
JUMPS = PANEL // 2 - 1
# A part of a group wins over it, if it is this much smaller and holds together nearly as well.
PART, NEARLY = 0.7, 0.9
# A strong group either holds together very well, or fairly well and stands out in the weights.
TIGHT, LOOSE = 0.75, 1 / 3
SHARP, FLAT = 0.2, 0.88
SHOWN_MEMBERS = 5


class Profile(NamedTuple):
    """One end of a vector. Arrays are by the size of the group, from 1."""

    members: Integers
    jumps: Floats  # the drop after the last member, over the members' mean weight
    fits: Floats  # the share of this end's squared weight that one level for all members explains

    @classmethod
    def of(cls, weights: Floats) -> Profile:
        # What is left where a vector should be zero is noise from the solver.
        is_member = weights > 1e-6 * np.abs(weights).max()
        members = np.flatnonzero(is_member)
        members = members[falling_order(weights[members])]
        falling, sizes = weights[members], np.arange(1, len(members) + 1)
        means = falling.cumsum() / sizes
        after = weights.max(initial=-np.inf, where=~is_member)
        drops = -np.diff(falling, append=after if np.isfinite(after) else falling[-1:])
        return cls(members, drops / means, sizes * means**2 / (falling @ falling or 1))

    def sharpest(self, count: int) -> Integers:
        """Return the sizes after which the weights drop most. One node alone is no group."""
        jumps = self.jumps[1:]
        best = np.argpartition(-jumps, min(count, len(jumps) - 1))[:count] if len(jumps) else jumps
        return np.asarray(best[np.lexsort([best, -jumps[best.astype(int)]])] + 2, int)


class Group(NamedTuple):
    vector: int
    end: str
    members: Integers  # rows of the vectors
    jump: float
    inside_ratio: float
    cohesion: float
    is_strong: bool


class _Cut(NamedTuple):
    end: str
    members: Integers
    jump: float
    fit: float


def find_groups(weights: Floats, rows: Integers, matrix: SymmetricOperator) -> Iterator[Group]:
    """`weights` has a row for each vector, whose columns are these `rows` of W, the `matrix`."""
    strengths = matrix.times_vector(np.ones(matrix.size))
    threads, total = matrix.factors[0].site.engine.driver, strengths.sum()

    def marked(vector: Floats) -> tuple[list[_Cut], Floats]:
        cuts, panel = _cuts(vector), aligned(matrix.size, PANEL)
        for column, cut in enumerate(cuts):
            panel[rows[cut.members], column] = 1
        return cuts, panel

    # A panel for each vector, and as many in one product as take little memory.
    step = max(1, SHIPMENT_BYTES // (4 * 8 * PANEL * matrix.size))
    for first in range(0, len(weights), step):
        cuts, marks = zip(*threads.map(marked, list(weights[first : first + step])), strict=True)
        images = times_panels(matrix.factors, list(marks))
        for number, (own, image) in enumerate(zip(cuts, images, strict=True), first + 1):
            options = []
            for column, cut in enumerate(own):
                members = rows[cut.members]
                inside, volume = image[members, column].sum(), strengths[members].sum()
                options.append(_group(number, cut, inside, volume, total))
            for end in ENDS:
                if at_end := [group for group in options if group.end == end]:
                    yield _best(at_end)


def _cuts(vector: Floats) -> list[_Cut]:
    profiles = {end: Profile.of(sign * vector) for end, sign in ENDS.items()}
    return [
        _Cut(end, profile.members[:size].copy(), profile.jumps[size - 1], profile.fits[size - 1])
        for end, profile in profiles.items()
        if len(profile.members) > 1
        for size in dict.fromkeys([*profile.sharpest(JUMPS), profile.fits[1:].argmax() + 2])
    ]


def _group(vector: int, cut: _Cut, inside: float, volume: float, total: float) -> Group:
    """Cohesion is the share of a group's weight that stays inside, beyond chance's."""
    chance = volume / total
    cohesion = (inside / volume - chance) / (1 - chance) if 0 < chance < 1 - 1e-12 else 0.0
    stands_out = cut.jump >= SHARP or cut.fit >= FLAT
    is_strong = cohesion >= (LOOSE if stands_out else TIGHT)
    ratio = inside / (2 * volume - inside) if volume else 0.0
    return Group(vector, cut.end, cut.members, cut.jump, ratio, cohesion, bool(is_strong))


def _best(options: list[Group]) -> Group:
    """With nothing strong to choose from, take the sharpest jump, which comes first."""
    strong = [group for group in options if group.is_strong]
    best = max(strong, key=attrgetter("cohesion"), default=options[0])
    while parts := [
        group
        for group in strong
        if len(group.members) <= PART * len(best.members)
        and group.cohesion >= NEARLY * best.cohesion
    ]:
        best = max(parts, key=attrgetter("cohesion"))
    return best


def group_findings(graph: Graph, nodes: Integers, weights: Floats, groups: list[Group]) -> Findings:
    """`nodes` are those that the columns of `weights` stand for."""
    sizes = [len(group.members) for group in groups]
    members = np.concatenate([np.zeros(0, int), *(group.members for group in groups)])
    vectors = np.repeat([group.vector for group in groups], sizes).astype(int)
    ends = pa.array([group.end for group in groups], pa.string()).take(
        np.repeat(np.arange(len(groups)), sizes)
    )
    listed = {
        "vector": vectors,
        "end": ends,
        "node": graph.ids.take(nodes[members]),
        "weight": weights[vectors - 1, members],
    }
    rows = [_describe(graph, nodes[group.members], group) for group in groups]
    strong = sum(group.is_strong for group in groups)
    summary = f"Its vectors give {counted(strong, 'strong group')} and {len(groups) - strong} weak."
    tables = {"groups": pa.table(listed), "group_summary": pa.Table.from_pylist(rows, _SUMMARY)}
    return Findings(tables, {"strong_groups": strong}, [summary])


_SUMMARY = pa.schema(
    {"vector": pa.int64(), "end": pa.string(), "size": pa.int64(), "strength": pa.string()}
    | dict.fromkeys(("jump", "inside_ratio", "cohesion"), pa.float64())
    | {"country": pa.string(), "country_share": pa.float64(), "members": pa.string()}
)


def _describe(graph: Graph, nodes: Integers, group: Group) -> dict[str, Any]:
    row = group._asdict() | {
        "size": len(nodes),
        "strength": "strong" if group.is_strong else "weak",
    }
    shown = graph.ids.take(nodes[:SHOWN_MEMBERS]).cast(pa.string())
    shown = pc.coalesce(graph.names.take(nodes[:SHOWN_MEMBERS]), shown) if graph.names else shown
    row["members"] = ", ".join(shown.to_pylist()) + ", ..." * (len(nodes) > SHOWN_MEMBERS)
    if graph.nodes and "country" in graph.nodes.column_names:
        counts = graph.nodes["country"].take(nodes).drop_null().value_counts().to_pylist()
        if top := max(counts, key=lambda entry: entry["counts"], default=None):
            row |= {"country": top["values"], "country_share": top["counts"] / len(nodes)}
    return row
