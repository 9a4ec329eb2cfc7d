"""What a file's columns hold, and the names and codes by which that is known."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from topospectra.errors import UsageError, require
from topospectra.formats.settings import Settings
from topospectra.options import suggestion

# A link's relationship says what src is to dst. These are CAIDA's codes, and their mirror image.
PROVIDER, PEER, CUSTOMER, SIBLING = -1, 0, 1, 2
RELATIONSHIP_NAMES = {PROVIDER: "provider", PEER: "peer", CUSTOMER: "customer", SIBLING: "sibling"}
CAIDA_CODES = {-1: PROVIDER, 0: PEER, 2: SIBLING}
OWN_CODES = {kind: kind for kind in RELATIONSHIP_NAMES}
SNAP_CODES = {-1: CUSTOMER, 0: PEER, 1: PROVIDER, 2: SIBLING}

DELIMITED_FORMATS = ("edges", "caida", "konect", "contacts", "graphalytics")
AS_FORMATS = ("caida", "ark", "bgp")

ENDS = ("src", "dst")
MEASURES = ("weight", "length", "capacity")
ROLES = (*ENDS, *MEASURES, "relationship")
# Roles that only circuits have. `capacity_unit` is a column of units, such as Gbps.
REVERSE_ROLES = {"length": "reverse_length", "capacity": "reverse_capacity"}
LABEL_ROLES = ("link_id", "srlg")
CIRCUIT_ROLES = (*REVERSE_ROLES.values(), *LABEL_ROLES, "capacity_unit")
ALL_ROLES = (*ROLES, *CIRCUIT_ROLES)
# A line may leave these empty.
OPTIONAL_ROLES = ("weight", "capacity", *CIRCUIT_ROLES)
# Parsed rows hold each capacity's unit in these columns, until the input's unit is known.
EXPONENT_COLUMNS = {"capacity": "capacity_exponent", "reverse_capacity": "reverse_exponent"}
# By this comment or GraphML attribute, an export stays directed even if each arc has its reverse.
ARCS_ATTRIBUTE = "each_edge_is_one_arc"
ARCS_COMMENT = "# Directed graph: each line is one arc"

_THING = "(?:node|vertex|id|asn?|router|host|device|user|name|end|endpoint)"
_SITE = "(?:node|router|device|end)"
_METRIC = "(?:igp|ospf|isis|link)?(?:metric|cost)"
_CAPACITY = "capacity(?:[kmgt]?(?:bps|bits?))?"


def _match_forward(name: str) -> str:
    return rf"(?:forward|fwd)?{name}|{name}(?:forward|fwd|a[zb])"


def _match_reverse(name: str) -> str:
    return rf"(?:reverse|rev|backward){name}|{name}(?:reverse|rev|backward|[zb]a)"


_SYNONYMS = {
    "src": rf"{_THING}*(?:src|source|from|start|origin|provider){_THING}*|u|{_THING}+[1a]"
    rf"|a{_SITE}",
    "dst": rf"{_THING}*(?:dst|dest|destination|target|to|end|customer){_THING}*|v|{_THING}+[2b]"
    rf"|[zb]{_SITE}|{_SITE}z",
    "weight": "(?:edge|link)?weights?",
    "length": _match_forward(f"(?:length|{_METRIC})"),
    "capacity": _match_forward(_CAPACITY),
    "reverse_length": _match_reverse(f"(?:length|{_METRIC})"),
    "reverse_capacity": _match_reverse(_CAPACITY),
    "capacity_unit": "capacityunits?",
    "link_id": "(?:link|circuit)id",
    "srlg": "srlg(?:s|ids?)?|(?:shared)?risk(?:link)?groups?",
    "relationship": "rel|relation|relationships?",
}
# Numeric, often third, and not a strength.
_NOT_WEIGHTS = re.compile(
    "time|date|year|^ts$|id$|index|^key$|type|cost|dist|delay|latency|rtt|metric|hops|multiplicity"
)


@dataclass(frozen=True)
class Layout:
    """How to read one file."""

    format: str
    columns: dict[str, int]  # role -> position
    names: tuple[str, ...] = ()  # the header's, if there is one
    directed: bool = False  # by the file's own word
    codes: dict[int, int] = field(default_factory=lambda: CAIDA_CODES)
    always_directed: bool = False  # even if each arc has an equal reverse
    delimiter: str = " "
    header_line: bytes = b""
    skipped_lines: int = 0  # titles and the header
    least_fields: int = 2
    most_fields: int = 2
    decimal_comma: bool = False
    two_sided: bool = False  # whether src and dst number different things
    listed_ases: dict[str, list[int]] = field(default_factory=dict)

    def without(self, roles: Collection[str]) -> Layout:
        columns = {role: at for role, at in self.columns.items() if role not in roles}
        return replace(self, columns=columns)

    def describe(self) -> dict[str, Any]:
        description: dict[str, Any] = {
            "format": self.format,
            "columns": {role: position + 1 for role, position in self.columns.items()},
            "header": list(self.names),
        }
        if self.format in DELIMITED_FORMATS:
            description |= {"delimiter": self.delimiter, "skipped_lines": self.skipped_lines}
        return description | self.listed_ases


def reversed_relationships(kinds: np.ndarray) -> np.ndarray:
    """Return what dst is to src."""
    return np.where(kinds == SIBLING, kinds, -kinds)


def role_of(name: str) -> str | None:
    word = plain_name(name)
    return next((role for role, names in _SYNONYMS.items() if re.fullmatch(names, word)), None)


def names_both_ends(names: Sequence[str]) -> bool:
    return set(ENDS) <= {role_of(name) for name in names}


def find_named_roles(names: Sequence[str], numeric: Sequence[bool]) -> dict[str, int]:
    """Return the position of the first column whose name gives each role."""
    words = [plain_name(name) for name in names]
    columns: dict[str, int] = {}
    # A role's own name takes precedence over its synonyms.
    for position in sorted(range(len(names)), key=lambda index: words[index] not in MEASURES):
        role = role_of(names[position])
        # Social graphs have a relationship column too, of words such as "friend".
        if not role or (role == "relationship" and not numeric[position]):
            continue
        if re.search("metric|cost", words[position]) and (
            "length" in words or (role == "length" and not numeric[position])
        ):
            continue
        columns.setdefault(role, position)
    return columns


def columns_by_name(names: Sequence[str], numeric: Sequence[bool]) -> dict[str, int]:
    """Give roles to the columns of a header. Unless named, the first two are the ends."""
    columns = find_named_roles(names, numeric)
    if not names_both_ends(names):
        columns = {role: position for role, position in columns.items() if role not in ENDS}
        free = [at for at, name in enumerate(names) if name and at not in columns.values()]
        columns |= dict(zip(ENDS, free, strict=False))
    third = max(columns.get(end, 0) for end in ENDS) + 1
    is_spare = third < len(names) and third not in columns.values() and "weight" not in columns
    if is_spare and numeric[third] and not _NOT_WEIGHTS.search(plain_name(names[third])):
        columns["weight"] = third
    return {role: columns[role] for role in ALL_ROLES if role in columns}


def columns_as_given(given: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Read `--columns`: roles in order, or the header's names for src, dst and weight."""
    words = [word.strip().lower() for word in given]
    header = [name.lower() for name in names]
    in_header = all(word in header for word in words)
    if set(ENDS) <= set(words):
        for word in set(words) - set(ALL_ROLES) - set(header):
            # Short words such as `link` and `id` are usual for a column to skip.
            is_close = difflib.get_close_matches(word, CIRCUIT_ROLES, cutoff=0.85)
            hint = suggestion(word, CIRCUIT_ROLES if is_close else ROLES)
            require(not hint, f"--columns: {word!r} is not a role{hint}")
        for role in ALL_ROLES:
            require(words.count(role) <= 1, f"--columns names {role} twice")
        order = header if in_header else words
        return {role: order.index(role) for role in ALL_ROLES if role in words}
    if not in_header or len(set(words)) not in (2, 3):
        found = f"; the header has {', '.join(names)}" if names else ""
        raise UsageError(
            f"--columns {','.join(given)}: give the role of each column, src and dst among them, "
            f"or two or three names from the header{found}"
        )
    return {role: header.index(word) for role, word in zip(ROLES, words, strict=False)}


def with_chosen_columns(
    columns: dict[str, int], names: Sequence[str], settings: Settings
) -> dict[str, int]:
    """Apply `--length` and `--capacity`, which give a column's name, role or number."""
    header, chosen = [name.lower() for name in names], {}
    for role, given in (("length", settings.length), ("capacity", settings.capacity)):
        if given is None:
            continue
        word = str(given).strip().lower()
        position = header.index(word) if word in header else columns.get(word)
        if position is None and word.isdecimal() and 0 < int(word) <= (len(names) or int(word)):
            position = int(word) - 1
        if position is None or position in (columns["src"], columns["dst"]):
            found = f"the columns are {', '.join(names)}" if names else "give its number, such as 3"
            raise UsageError(f"--{role} {given}: no such column; {found}")
        chosen[role] = position
    # A reverse column belongs to the forward column that was found with it.
    replaced = [REVERSE_ROLES[role] for role, at in chosen.items() if columns.get(role, at) != at]
    columns = {
        role: position
        for role, position in columns.items()
        if position not in chosen.values() and role not in replaced
    } | chosen
    for role, reverse_role in REVERSE_ROLES.items():
        require(
            role in columns or reverse_role not in columns,
            f"there is a {reverse_role} column and no {role} column; name it with --{role}, or "
            "give the role of each column with --columns",
        )
    if "capacity" not in columns:
        columns.pop("capacity_unit", None)
    return columns


def names_a_node(name: str) -> bool:
    return bool(re.fullmatch(rf"(?:{_THING}|aut)+(?:number|num|no)?", plain_name(name)))


def plain_name(name: str) -> str:
    """Reduce "Length (km)" to "length", and "From Node" to "fromnode"."""
    return re.sub(r"[(\[].*|[\W_]", "", name.lower())
