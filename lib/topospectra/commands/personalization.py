"""The forms that Python callers may give `personalize` in."""

from collections.abc import Mapping
from typing import Any

from topospectra.errors import UsageError
from topospectra.options import Personalization, as_texts, convert_value
lazy from topospectra.formats.layout import names_a_node


def split_personalization(
    personalize: Personalization,
) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """Return the nodes, and a weight for each of them or no weights."""
    if not hasattr(personalize, "items"):
        return as_texts(personalize), ()
    if not isinstance(personalize, Mapping) and _holds_node_ids(personalize):
        return as_texts(personalize), ()
    pairs = list(personalize.items())
    weights = (convert_value(f"personalize[{node!r}]", weight, float) for node, weight in pairs)
    return tuple(str(node) for node, _ in pairs), tuple(weights)


def _holds_node_ids(series: Any) -> bool:
    """Tell a pandas column of node ids from a Series of weights that is indexed by node."""
    if getattr(series, "ndim", None) != 1:
        raise UsageError(f"personalize must be one-dimensional, got a {type(series).__name__}")
    if series.dtype.kind not in "iuf" or names_a_node(str(series.name)):
        return True
    index = series.index
    if series.dtype.kind == "f" or index.name is not None or index.dtype.kind not in "iu":
        return False
    if series.name is None and type(index).__name__ != "RangeIndex":
        return False
    raise UsageError(
        "personalize is a Series of integers with an unnamed integer index, which is ambiguous: "
        "pass series.to_dict() for weights by node, or series.to_list() for node ids"
    )
