"""Degrees, their distribution, and the laws fitted to it. Weights play no part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.engine import Arrays
from topospectra.formats.layout import CUSTOMER, PEER, PROVIDER, SIBLING, reversed_relationships
from topospectra.graph.arcs import count_nodes
from topospectra.graph.components import link_ends
from topospectra.graph.graph import Graph
from topospectra.kernels.jit import Integers
from topospectra.results.findings import Findings, named_values, ranked
from topospectra.structure.power_laws import fit_laws

# What a node must be to its neighbour, for the neighbour to count in this column.
_RELATIONS = {"providers": CUSTOMER, "customers": PROVIDER, "peers": PEER, "siblings": SIBLING}
_PREFIXES = {"degree": "", "in_degree": "in_", "out_degree": "out_"}


def compute_degrees(graph: Graph, *, xmin: int | None, bootstrap: int, seed: int) -> Findings:
    columns = _count(graph)
    degrees = columns["degree"]
    kinds = [kind for kind in _PREFIXES if kind in columns]
    fits: dict[str, float | None] = {}
    for kind in kinds:
        laws = fit_laws(columns[kind], xmin, bootstrap, np.random.default_rng(seed))
        fits |= {_PREFIXES[kind] + name: value for name, value in laws.items()}
    tables = {
        "degrees": ranked({"node": graph.ids} | columns, "degree"),
        "distribution": pa.concat_tables(_distribution(kind, columns[kind]) for kind in kinds),
        "fits": named_values(fits),
    }
    summary = f"The mean degree is {degrees.mean():.2f} and the largest {degrees.max():,}."
    if fits["alpha"] is not None:
        summary += (
            f" A power law from degree {fits['xmin']:,.0f} up has the exponent "
            f"{fits['alpha']:.3f} ± {fits['alpha_stderr']:.3f}, by maximum likelihood."
        )
    return Findings(tables, {}, [summary])


def _count(graph: Graph) -> dict[str, Any]:
    if graph.has_relationships:
        by_relation = dict(zip(_RELATIONS, count_nodes(graph, _by_relation), strict=True))
        providers, customers, peers, siblings = by_relation.values()
        return {
            "degree": providers + customers + peers + siblings,
            "in_degree": customers + peers + siblings,
            "out_degree": providers + peers + siblings,
        } | by_relation
    leaving, entering = count_nodes(graph, link_ends)
    directions = {"in_degree": entering, "out_degree": leaving} if graph.directed else {}
    return {"degree": leaving + entering} | directions


def _by_relation(links: Arrays) -> Sequence[Integers]:
    of_src = links["relationship"]
    of_dst = reversed_relationships(of_src)
    return [
        np.concatenate([links["src"][of_src == role], links["dst"][of_dst == role]])
        for role in _RELATIONS.values()
    ]


def _distribution(kind: str, degrees: Integers) -> pa.Table:
    values, counts = np.unique(degrees, return_counts=True)
    return pa.table(
        {
            "kind": [kind] * len(values),
            "degree": values,
            "nodes": counts,
            "fraction": counts / len(degrees),
            "ccdf": counts[::-1].cumsum()[::-1] / len(degrees),
        }
    )
