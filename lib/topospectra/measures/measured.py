"""What a measure is given, and what it returns."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from topospectra.graph.graph import Graph
from topospectra.graph.merging import link_keys
from topospectra.kernels.jit import Integers

_NONE: Mapping[str, Any] = MappingProxyType({})


class Request(NamedTuple):
    seed: int = 0
    exact: bool = False
    samples: int | None = None
    between: tuple[str, ...] = ()
    time_limit: float = 60


class Measured(NamedTuple):
    values: Mapping[str, Any]  # of the whole graph; None where it has no such figure
    columns: Mapping[str, Any] = _NONE  # by node
    tables: Mapping[str, pa.Table] = _NONE
    notes: Sequence[str] = ()


def link_list(graph: Graph, src: Integers, dst: Integers, **columns: Any) -> pa.Table:
    """List links in the order of their ids, which is that of their numbers."""
    order = np.argsort(link_keys(src, dst, directed=True), kind="stable")
    ends = {"src": graph.ids.take(src[order]), "dst": graph.ids.take(dst[order])}
    return pa.table(ends | {name: column[order] for name, column in columns.items()})
