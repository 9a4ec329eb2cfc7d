"""A few figures for each snapshot, and the series that they make."""

import datetime
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topospectra.errors import require
from topospectra.formats.values import typed_integers
from topospectra.results.findings import Findings, counted
from topospectra.store.period import month_number

USUAL_NODES = 5
# Ranks that differ by less than PageRank's own error are ties.
TIE = 1e-12

Tables = Mapping[str, pa.Table]


def with_ranks(pagerank: pa.Table) -> pa.Table:
    """Number the nodes from 1. Equal scores share the best rank."""
    scores = pagerank["pagerank"].to_numpy()
    is_lower = np.diff(scores, prepend=np.inf) < -TIE * scores
    ranks = np.maximum.accumulate(np.where(is_lower, np.arange(1, len(scores) + 1), 0))
    return pagerank.add_column(1, "rank", pa.array(ranks))


def compute_trend(snapshots: Mapping[str, Tables], nodes: Sequence[str]) -> Findings:
    """`snapshots` holds, by date, the tables `vitals` and `ranks`."""
    dates = sorted(snapshots)
    gaps = _missing_before(dates)
    days = pa.array(map(datetime.date.fromisoformat, dates))
    table = pa.concat_tables((snapshots[d]["vitals"] for d in dates), promote_options="permissive")
    table = table.add_column(0, "date", days).add_column(1, "missing_before", pa.array(gaps))
    chosen = list(nodes) or snapshots[dates[-1]]["ranks"]["node"][:USUAL_NODES].to_pylist()
    rows = [row for node in chosen for row in _follow(node, snapshots, dates)]

    first, last = table[:1].to_pylist()[0], table[-1:].to_pylist()[0]
    summary = (
        f"Over {counted(len(dates), 'snapshot')} from {dates[0]} to {dates[-1]}, the graph went "
        f"from {first['nodes']:,} to {last['nodes']:,} nodes and from {first['links']:,} to "
        f"{last['links']:,} links."
    )
    if any(gaps):
        summary += f" The series has {counted(sum(map(bool, gaps)), 'gap')}."
    tables = {"trend": table, "ranks": pa.Table.from_pylist(rows)}
    return Findings(tables, {"snapshots": len(dates), "missing": sum(gaps)}, [summary])


def _follow(
    node: str | int, snapshots: Mapping[str, Tables], dates: Sequence[str]
) -> list[dict[str, Any]]:
    found = []
    for date in dates:
        ranks = snapshots[date]["ranks"]
        is_number = pa.types.is_integer(ranks["node"].type)
        wanted = typed_integers([str(node)])[0] if is_number else str(node)
        found.append((ranks.filter(pc.field("node") == wanted).to_pylist() or [{}])[0])
    require(any(found), f"--nodes: no snapshot has the node {node!r}")
    latest = next(row for row in reversed(found) if row)
    return [
        {"date": datetime.date.fromisoformat(date), "node": latest["node"]}
        | {name: row.get(name) for name in ("rank", "pagerank")}
        | {"name": latest.get("name")}
        for date, row in zip(dates, found, strict=True)
    ]


def _missing_before(dates: Sequence[str]) -> list[int]:
    """Count the snapshots that the series' own rhythm, in months or in days, would have had."""
    months = [month_number(date) for date in dates]
    days = [datetime.date.fromisoformat(date).toordinal() for date in dates]
    is_monthly = len(set(months)) == len(months) and min(np.diff(days), default=28) >= 28
    steps = [later - earlier for earlier, later in pairwise(months if is_monthly else days)]
    return [0, *(step // math.gcd(*steps) - 1 for step in steps)]
