"""The options that commands share. Each one's text is its line in `--help`."""

import datetime
import difflib
import functools
import math
import numbers
import os
import pkgutil
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAliasType,
    TypedDict,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from topospectra.errors import UsageError, require

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike]
Nodes = Sequence[str | int] | str | int
Personalization = Nodes | Mapping[Any, float]
Links = Sequence[str | Sequence[str | int]] | str
Date = str | datetime.date
InputFormat = Literal[
    "edges", "caida", "parquet", "konect", "gml", "graphml", "pajek", "matrix-market", "metis",
    "graphalytics", "ark", "bgp", "mrt", "contacts", "nodes",
]  # fmt: skip
ExportFormat = Literal["csv", "graphml", "caida", "edges", "parquet"]
Inference = Literal["basic", "refined", "peering"]
TableFormat = Literal["parquet", "csv"]
Matrix = Literal["normalized", "adjacency", "similarity", "laplacian"]
Vectors = Literal["left", "right", "symmetric"]
Common = Literal["providers", "customers"]
Cores = Literal["pruning", "levels", "none"]
RoutingRule = Literal["shortest", "single", "ecmp", "policy"]
TieRule = Literal["split", "lowest"]
Preference = Literal["relationship", "length"]
Placement = Literal["auto", "driver", "replicated", "partitioned"]
Algorithm = Literal["strong_components", "cores", "triangles", "label_propagation"]
UsualMeasure = Literal[
    "components", "strong_components", "bow_tie", "biconnected", "min_cut", "cores", "triangles",
    "assortativity", "girth", "distances", "small_world", "exponents", "hubs", "spectral_gap",
    "eigenvalue_one",
]  # fmt: skip
Measure = Literal[UsualMeasure, "clique", "colouring", "spanning_tree"]
Process = Literal["attack", "percolation", "epidemic", "walk"]
ClusterMethod = Literal[
    "leiden", "label-propagation", "girvan-newman", "kernighan-lin", "spectral",
    "spectral-symmetric", "spectral-unnormalized", "kmeans", "single", "complete", "average",
    "centroid",
]  # fmt: skip
ClusterChoice = Literal[ClusterMethod, "all"]
LINKAGES = ("single", "complete", "average", "centroid")

DEFAULT_EIGENPAIRS = 50
CAIDA = "https://publicdata.caida.org/datasets"
RETRIES = 4
TIMEOUT_SECONDS = 60.0


class Reading(TypedDict, total=False):
    input_format: Annotated[InputFormat, "The format, if it is not recognised."]
    columns: Annotated[
        str | Sequence[str],
        "What the columns hold, in order, from src, dst, weight, length, capacity, relationship, "
        "link_id, srlg, reverse_length, reverse_capacity and capacity_unit; any other word skips "
        "one. Or the header's names for src, dst and weight.",
    ]
    directed: Annotated[bool, "Read each line as an arc from src to dst."]
    undirected: Annotated[bool, "Ignore directions and AS relationships."]
    unweighted: Annotated[bool, "Ignore weights."]
    length: Annotated[str, "The name or number of the column that holds each link's routing cost."]
    capacity: Annotated[str, "The name or number of the column that holds each link's capacity."]
    max_rejects: Annotated[int, "Put up to this many bad lines in a table, rejects, and go on."]


class Paths(TypedDict, total=False):
    ip_version: Annotated[int, "BGP: take the IPv4 routes (the default) or the IPv6 routes."]
    keep_reserved: Annotated[bool, "BGP: keep private and other reserved AS numbers."]
    route_servers: Annotated[
        Sequence[str | int] | PathLike,
        "BGP: link the neighbours of these ASes directly. Numbers, or a file of CAIDA's that "
        "lists them.",
    ]


class Measurements(Paths, total=False):
    indirect_links: Annotated[bool, "Ark: also take the links that have unknown hops within."]
    min_encounters: Annotated[int, "Contact traces: link the pairs that met this many times."]
    min_duration: Annotated[float, "Contact traces: and for this many seconds in all."]


class Additions(TypedDict, total=False):
    node_data: Annotated[
        Sources,
        "Names, countries and other data on the nodes: an as-org2info or RIR file, a CSV, or "
        "STORE/DATASET for the stored table of the nearest date. Later ones take precedence.",
    ]
    overrides: Annotated[
        PathLike,
        "A file that corrects or adds relationships: two ASes, then provider, customer, peer, "
        "sibling or none.",
    ]


class Views(TypedDict, total=False):
    keep: Annotated[PathLike, "Keep only the nodes in this file, one id on each line."]
    where: Annotated[
        str | Sequence[str],
        "Keep the nodes whose data match, such as country=GR,CY or continent!=Europe.",
    ]
    levels: Annotated[str | int, "Keep these levels of the AS hierarchy, such as 1-4."]
    core: Annotated[int, "Keep the K-core: prune nodes of lower degree until none is left."]
    largest_component: Annotated[bool, "Keep the largest weakly connected component."]


class Routing(TypedDict, total=False):
    routing: Annotated[
        RoutingRule,
        "shortest splits a pair's traffic evenly over its shortest paths, single takes one, ecmp "
        "splits evenly at each hop, and policy follows BGP's rules. The default is shortest, and "
        "policy for whatif and reach on AS relationships.",
    ]
    ties: Annotated[
        TieRule,
        "Policy routing: split (the default) shares traffic evenly among equally good next hops, "
        "and lowest takes the lowest AS number.",
    ]
    preference: Annotated[
        Preference,
        "Policy routing: relationship (the default) prefers customer to peer to provider routes, "
        "then fewer hops; length compares hops first.",
    ]
    demand: Annotated[
        PathLike,
        "uniform (the default); gravity, by degree; gravity:COLUMN, by node data; or a file.",
    ]
    sources: Annotated[
        Nodes | PathLike, "Who sends: ids, names, a file of them or a condition such as country=GR."
    ]
    targets: Annotated[Nodes | PathLike, "Who receives, likewise."]
    exact: Annotated[bool, "Route all pairs, whatever it costs."]
    samples: Annotated[int, "Estimate from this many roots: sources and destinations."]


class Running(TypedDict, total=False):
    engine: Annotated[
        Literal["auto", "local", "spark"],
        "By default spark under spark-submit or with --master, and otherwise local.",
    ]
    master: Annotated[str, "The URL of a Spark master."]
    work_dir: Annotated[
        PathLike,
        "A folder for checkpoints and, on Spark, for what the driver and executors exchange.",
    ]
    checkpoint_seconds: Annotated[float, "Time between an iteration's checkpoints. By default 60."]
    threads: Annotated[int, "Threads in this process. By default one for each core."]
    memory: Annotated[str | int, "Working memory for a process, such as 4G."]
    partitions: Annotated[int, "Blocks to split the links into. By default chosen by size."]
    placement: Annotated[Placement, "Where Spark holds a matrix. By default chosen by size."]


class Output(TypedDict, total=False):
    out: Annotated[PathLike, "The folder for the tables and run.json."]
    format: Annotated[TableFormat, "The format of the tables. By default parquet."]


class IngestOptions(Reading, Measurements, Additions, Running, total=False):
    pass


class GraphOptions(IngestOptions, Views, total=False):
    pass


class Options(GraphOptions, Output, total=False):
    pass


class RoutedOptions(Options, Routing, total=False):
    pass


class InferOptions(Paths, Running, Output, total=False):
    pass


GROUPS = (Output, Routing, Reading, Measurements, Additions, Views, Running)

get_cached_type_hints = functools.cache(get_type_hints)

_TYPE_DESCRIPTIONS = {
    bool: "True or False",
    int: "an integer",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
    datetime.date: "a date",
    Mapping: "a mapping",
    dict: "a table",
}
_NO_MATCH = object()


def checked(options: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    """Return the options that are set, converted to their types. Unknown names are an error."""
    hints = get_cached_type_hints(allowed)
    for name in options:
        if name not in hints:
            raise UsageError(f"unknown option {name!r}{suggestion(name, list(hints))}")
    return {
        name: convert_value(name, value, hints[name])
        for name, value in options.items()
        if value is not None
    }


def convert_value(name: str, value: Any, hint: Any) -> Any:
    """Return `value` as the built-in type that `hint` names, or raise UsageError.

    NumPy scalars become Python scalars. A sequence parameter takes any iterable, or one item.
    """
    members = _get_union_members(hint)
    kinds = {get_origin(member) or member: member for member in members}
    sequence = kinds.get(Sequence) or kinds.get(tuple)
    if Any in kinds or (value is None and (sequence or NoneType in kinds)):
        return value
    if (mapping := kinds.get(Mapping) or kinds.get(dict)) and hasattr(value, "items"):
        if not isinstance(value, Mapping):
            return value  # a pandas Series, whose index the command interprets
        item_hint = get_args(mapping)[1]
        return {key: convert_value(f"{name}[{key!r}]", value[key], item_hint) for key in value}
    if sequence and _is_iterable(value):
        items = (convert_value(name, item, get_args(sequence)[0]) for item in value)
        return tuple(items) if isinstance(value, tuple) else list(items)

    if sequence:
        members += _get_union_members(get_args(sequence)[0])
    return _convert_scalar(name, value, members)


def _get_union_members(hint: Any) -> list[Any]:
    if isinstance(hint, TypeAliasType):
        return _get_union_members(hint.__value__)
    if get_origin(hint) is Union:
        return [member for part in get_args(hint) for member in _get_union_members(part)]
    return [hint]


def _is_iterable(value: Any) -> bool:
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_scalar


def _convert_scalar(name: str, value: Any, hints: Sequence[Any]) -> Any:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    kinds = {get_origin(hint) or hint: hint for hint in hints}
    if Literal in kinds:
        require_choice(name, value if isinstance(value, str) else repr(value), kinds[Literal])
        return value
    if str in kinds and int in kinds:
        # A node id. NetworkX allows any object, and the lookup reports one that is unknown.
        return value if type(value) is int or isinstance(value, os.PathLike) else str(value)
    for kind in kinds:
        if (converted := _convert_to_type(value, kind)) is not _NO_MATCH:
            return converted
    if type(value) is int and str in kinds and os.PathLike not in kinds:
        return str(value)  # a column number or a year
    expected = " or ".join(_TYPE_DESCRIPTIONS[k] for k in kinds if k in _TYPE_DESCRIPTIONS)
    raise UsageError(f"{name} = {reprlib.repr(value)}: expected {expected or 'another type'}")


def _convert_to_type(value: Any, kind: Any) -> Any:
    if kind is bool:
        is_flag = value is None or (isinstance(value, int) and value in (0, 1))
        return bool(value) if is_flag else _NO_MATCH
    if kind not in (int, float):
        return value if isinstance(value, kind) else _NO_MATCH
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return _NO_MATCH
    if isinstance(value, int):
        return value
    number = float(value)
    if kind is int:
        return int(number) if number.is_integer() else _NO_MATCH
    return _NO_MATCH if math.isnan(number) else number


def pick(options: Mapping[str, Any], group: type) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in group.__annotations__}


def as_list(value: Any) -> list[Any]:
    """Many options take one value or several."""
    return list(value) if isinstance(value, list | tuple | range) else [value]


def as_texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(str, value))
    return () if value is None else (str(value),)


def as_link_texts(links: Links | None) -> tuple[str, ...]:
    """Python may give a link as a tuple, which the command line writes A,B."""
    items = as_list(links or [])
    if len(items) > 1 and not any(
        isinstance(item, list | tuple) or "," in str(item) for item in items
    ):
        items = [items]  # the fields of one link
    return tuple(
        item if isinstance(item, str) else ",".join(map(_quoted, as_list(item))) for item in items
    )


def _quoted(field: object) -> str:
    return '"{}"'.format(str(field).replace('"', '""')) if "," in str(field) else str(field)


def require_choice(name: str, value: str, choices: Any) -> None:
    known = get_args(choices) or choices
    if value not in known:
        hint = suggestion(str(value), known)
        raise UsageError(f"{name} must be one of {', '.join(known)}, not {value!r}{hint}")


def model_names() -> list[str]:
    """List the files of the catalog, without the cost of importing them."""
    folder = os.path.join(os.path.dirname(__file__), "models", "catalog")
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules([folder])]


def as_parameters(given: Mapping[str, Any] | Sequence[str] | str) -> dict[str, Any]:
    """Take a model's parameters as Python gives them, or as NAME=VALUE. Commas make a list."""
    if isinstance(given, Mapping):
        return dict(given)
    parameters: dict[str, Any] = {}
    for text in as_texts(given):
        name, equals, value = text.partition("=")
        require(equals, f"write a parameter as NAME=VALUE, not {text!r}")
        parameters[name.strip().replace("-", "_")] = value.split(",") if "," in value else value
    return parameters


def suggestion(name: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]!r}?" if close else ""
