"""Relationships from AS paths, by Gao's algorithm (2001).

A path climbs to its AS of highest degree and then descends, so at each hop the AS nearer that top
serves the other. The votes of all paths decide each link.
"""

from collections.abc import Collection
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.formats.layout import (
    CUSTOMER,
    PEER,
    PROVIDER,
    RELATIONSHIP_NAMES,
    SIBLING,
    reversed_relationships,
)
from topospectra.graph.graph import Graph
from topospectra.graph.merging import key_ends, link_keys
from topospectra.kernels.jit import Integers
from topospectra.options import Inference
from topospectra.results.export import providers_first
from topospectra.results.findings import Findings, counted

_ACCURACY_SCHEMA = pa.schema(
    {"relationship": pa.string()}
    | dict.fromkeys(("reference_links", "inferred_links", "correct_links"), pa.int64())
    | dict.fromkeys(("precision", "recall"), pa.float64())
)


class _Hops(NamedTuple):
    """Every hop of every path, in order."""

    tails: Integers
    heads: Integers
    links: Integers
    past_top: Integers  # -1 for the hop into the top, 0 for the hop out of it
    goes_on: np.ndarray  # whether the next hop is of the same path


def infer_relationships(
    paths: Collection[tuple[int, ...]], *, method: Inference, noise: int, degree_ratio: float
) -> Findings:
    lengths = np.fromiter(map(len, paths), int)
    ases, nodes = np.unique(np.fromiter(chain.from_iterable(paths), np.int64), return_inverse=True)
    places = np.delete(np.arange(len(nodes)), np.cumsum(lengths) - 1)
    tails, heads = nodes[places], nodes[places + 1]
    keys, links = np.unique(link_keys(tails, heads, directed=False), return_inverse=True)
    low, high = key_ends(keys)
    degrees = np.bincount(np.concatenate([low, high]))
    tops = np.repeat(_first_largest(degrees[nodes], lengths), lengths - 1)
    hops = _Hops(tails, heads, links, places - tops, np.diff(places, append=0) == 1)

    low_serves = (hops.past_top >= 0) == (tails < heads)
    down, up = (
        np.bincount(links[votes], minlength=len(keys)) for votes in (low_serves, ~low_serves)
    )
    kinds = _transit(down, up, 0 if method == "basic" else noise)
    if method == "peering":
        ratios = degrees[low] / degrees[high]
        are_alike = (1 / degree_ratio < ratios) & (ratios < degree_ratio)
        kinds[are_alike & ~_barred(hops, degrees, kinds)] = PEER

    table = pa.table(providers_first({"src": ases[low], "dst": ases[high], "relationship": kinds}))
    counts = {
        RELATIONSHIP_NAMES[k]: int(np.sum(table["relationship"].to_numpy() == k))
        for k in (PROVIDER, PEER, SIBLING)
    }
    summary = (
        f"{counted(len(paths), 'distinct path')} give {counted(len(keys), 'link')} among "
        f"{len(ases):,} ASes: {counts['provider']:,} from provider to customer, {counts['peer']:,} "
        f"between peers and {counts['sibling']:,} between siblings."
    )
    return Findings({"relationships": table}, {"paths": len(paths)} | counts, [summary])


def _first_largest(values: Integers, lengths: Integers) -> Integers:
    """Return where in `values` each run of these lengths first has its largest."""
    starts = np.cumsum(lengths) - lengths
    is_largest = values == np.repeat(np.maximum.reduceat(values, starts), lengths)
    return np.minimum.reduceat(np.where(is_largest, np.arange(len(values)), len(values)), starts)


def _transit(down: Integers, up: Integers, noise: int) -> Integers:
    """Up to `noise` votes may come from a misconfigured router, so more on the other side win."""
    are_siblings = (np.minimum(down, up) > 0) & ((down > noise) == (up > noise))
    return np.where(are_siblings, SIBLING, np.where(down > up, PROVIDER, CUSTOMER)).astype(np.int8)


def _barred(hops: _Hops, degrees: Integers, kinds: Integers) -> np.ndarray:
    """A path has at most one peer link: at its top, toward the larger of the two neighbours."""
    barred = np.zeros(len(kinds), bool)
    barred[hops.links[(hops.past_top < -1) | (hops.past_top > 0)]] = True
    into = np.flatnonzero((hops.past_top == -1) & hops.goes_on)
    into = into[(kinds[hops.links[into]] != SIBLING) & (kinds[hops.links[into + 1]] != SIBLING)]
    barred[hops.links[into + (degrees[hops.tails[into]] > degrees[hops.heads[into + 1]])]] = True
    return barred


def agreement(inferred: pa.Table, reference: Graph) -> Findings:
    """Return the confusion matrix, precision and recall over the links that both graphs have."""
    src, dst = (reference.find(inferred[end].combine_chunks()) for end in ("src", "dst"))
    kinds = inferred["relationship"].to_numpy()
    known = np.minimum(src, dst) >= 0
    ours = np.where(src > dst, reversed_relationships(kinds), kinds)[known]
    links = reference.all_links()
    keys = link_keys(src[known], dst[known], directed=False)
    known_keys = link_keys(links["src"], links["dst"], directed=False)
    _, here, there = np.intersect1d(keys, known_keys, return_indices=True)
    ours, theirs = ours[here], links["relationship"][there]
    # Seen from the reference's provider, our "customer" is a link the wrong way round.
    is_upward = (theirs == CUSTOMER) | ((theirs != PROVIDER) & (ours == CUSTOMER))
    pairs = np.column_stack([theirs, ours])
    pairs[is_upward] = reversed_relationships(pairs[is_upward])
    cases, counts = np.unique(pairs, axis=0, return_counts=True)
    names = {
        side: [RELATIONSHIP_NAMES[k] for k in cases[:, at]]
        for at, side in enumerate(("reference", "inferred"))
    }
    share = float(np.mean(ours == theirs)) if len(ours) else None
    scores = [_score_relationship(kind, ours, theirs) for kind in (PROVIDER, PEER, SIBLING)]
    summary = [f"The reference has {counted(len(ours), 'link')} of these."]
    summary += [
        _format_scores(row) for row in scores if row["reference_links"] or row["inferred_links"]
    ]
    details = {
        "common_links": len(ours),
        "agreement": share,
        "precision": {row["relationship"]: row["precision"] for row in scores},
        "recall": {row["relationship"]: row["recall"] for row in scores},
    }
    tables = {
        "accuracy": pa.Table.from_pylist(scores, _ACCURACY_SCHEMA),
        "agreement": pa.table(names | {"links": counts}),
    }
    assumptions = []
    if len(ours) < len(inferred):
        assumptions.append(
            f"Precision and recall leave out {counted(len(inferred) - len(ours), 'inferred link')} "
            "that the reference lacks."
        )
    if len(ours) < reference.link_count:
        assumptions.append(
            f"Recall leaves out {counted(reference.link_count - len(ours), 'reference link')} "
            "that no path shows."
        )
    return Findings(tables, details, summary, assumptions)


def _score_relationship(kind: int, inferred: Integers, reference: Integers) -> dict[str, Any]:
    """A provider link is correct only if it also has the reference's direction."""
    codes = [PROVIDER, CUSTOMER] if kind == PROVIDER else [kind]
    is_inferred = np.isin(inferred, codes)
    inferred_count = int(is_inferred.sum())
    reference_count = int(np.isin(reference, codes).sum())
    correct_count = int(np.sum(is_inferred & (inferred == reference)))
    return {
        "relationship": RELATIONSHIP_NAMES[kind],
        "reference_links": reference_count,
        "inferred_links": inferred_count,
        "correct_links": correct_count,
        "precision": correct_count / inferred_count if inferred_count else None,
        "recall": correct_count / reference_count if reference_count else None,
    }


def _format_scores(scores: dict[str, Any]) -> str:
    parts = [
        f"{name} {scores[name]:.1%} ({scores['correct_links']:,} of {scores[total]:,})"
        if scores[total]
        else f"{name} undefined (0 of 0)"
        for name, total in (("precision", "inferred_links"), ("recall", "reference_links"))
    ]
    return f"{scores['relationship'].capitalize()} links: {', '.join(parts)}."
