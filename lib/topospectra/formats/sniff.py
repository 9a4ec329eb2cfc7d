"""Working out the layout of a text file from its first lines.

Where the lines could mean two things, this stops and says which option settles it.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from topospectra.errors import DataError
from topospectra.formats import layout as known
from topospectra.formats.contacts import STEP_SECONDS
from topospectra.formats.head import Head, is_integer, parse_head
from topospectra.formats.layout import Layout
from topospectra.formats.settings import Settings
from topospectra.formats.values import has_decimal_commas

# Fewer lines than this could look like a contact trace by chance.
CONVINCING_LINES = 50
_TIME = "t|time|timestamp|seconds"


def sniff(
    label: str, data: bytes, input_format: str | None, settings: Settings, first: Layout | None
) -> Layout | None:
    """Return the layout of a file that starts with `data`, or None if it holds no links.

    A part file with no header of its own follows the layout of the `first` part.
    """
    _refuse_binary(label, data)
    head = parse_head(label, data, first)
    if not head:
        return None
    if first and not head.header_line:
        return replace(first, skipped_lines=0)

    given = settings.given_columns
    name = input_format or _recognise(head, settings)
    is_snap, is_caida = "is a customer of" in head.comments, name == "caida"
    if name == "contacts":
        columns = _contact_columns(head, given)
    elif given:
        columns = known.columns_as_given(given, head.header)
    elif is_caida or is_snap:
        columns = {"src": 0, "dst": 1, "relationship": 2}
    elif name == "graphalytics":
        # Its third column is for shortest paths alone, and only on request.
        columns = {"src": 0, "dst": 1}
    else:
        columns = _guess_columns(head)
    columns = known.with_chosen_columns(columns, head.header, settings)
    if not given and name == "edges":
        _refuse_look_alikes(head, columns)
    _refuse_float_ids(head, columns, is_caida)

    needed = max(columns.values()) + 1
    least = needed
    if not (given or head.header or "relationship" in columns):
        least = max(needed, head.width)
    else:
        least = max(at for role, at in columns.items() if role not in known.OPTIONAL_ROLES) + 1
    return Layout(
        format=name,
        columns=columns,
        names=tuple(head.header),
        directed=bool(re.search(r"(?im)^\W*(directed graph|asym\b)", head.comments)),
        codes=known.SNAP_CODES if is_snap else known.CAIDA_CODES,
        always_directed=known.ARCS_COMMENT in head.comments,
        delimiter=head.delimiter,
        header_line=head.header_line,
        skipped_lines=head.skipped_lines,
        least_fields=least,
        most_fields=max(needed, head.width, len(given), 4 * is_caida),
        decimal_comma=_has_decimal_commas(head, columns),
        two_sided=name == "konect" and bool(re.match(r"%\s*bip", head.comments)),
        listed_ases=_listed_ases(head.comments) if is_caida else {},
    )


def _refuse_binary(label: str, data: bytes) -> None:
    if b"\0" in data or data.startswith((b"\x1f\x8b", b"BZh9", b"\x28\xb5\x2f\xfd")):
        raise DataError(
            f"{label}, line 1: this is not UTF-8 text. Save text or a spreadsheet as UTF-8 CSV, "
            "and end the name of a compressed file in .gz, .bz2, .zst, .zip or .tar"
        )


def _recognise(head: Head, settings: Settings) -> str:
    if re.match(r"%\s*(sym|asym|bip)\b", head.comments):
        return "konect"
    if settings.min_encounters > 1 or settings.min_duration:
        return "contacts"
    if given := settings.given_columns:
        return (
            "contacts"
            if re.fullmatch(_TIME, given[0].lower()) and "weight" not in given
            else "edges"
        )
    if _is_caida(head):
        return "caida"
    is_timed = head.width > 2 and bool(re.fullmatch(_TIME, "".join(head.header[:1]).lower()))
    if is_timed and not known.names_both_ends(head.header):
        return "contacts"
    is_long = len(head.rows) >= CONVINCING_LINES and not head.header and head.width > 2
    return "contacts" if is_long and all(_signs_of_contacts(head, 2)) else "edges"


def _contact_columns(head: Head, given: Sequence[str]) -> dict[str, int]:
    words = [word.strip().lower() for word in given or head.header]
    time = next((at for at, word in enumerate(words) if re.fullmatch(_TIME, word)), 0)
    if given:
        ends = known.columns_as_given(given, head.header)
    else:
        named = known.names_both_ends(head.header)
        others = [at for at in range(3) if at != time]
        ends = _guess_columns(head) if named else dict(zip(known.ENDS, others, strict=True))
    if time in (ends["src"], ends["dst"]):
        raise head.unclear("a contact trace needs its times: use --columns time,src,dst")
    return {"time": time, "src": ends["src"], "dst": ends["dst"]}


def _is_caida(head: Head) -> bool:
    if "is a customer of" in head.comments:
        return False
    if re.search(r"\.as-rel2?\b", head.label.rsplit("/", 1)[-1]) and head.delimiter == "|":
        return True
    if re.search(r"# (source:topology|(input|inferred) clique:|IXP ASes:)", head.comments):
        return True
    codes = set(head.column(2))
    return head.delimiter == "|" and not head.header and ("-1" in codes or codes == {"0"})


def _guess_columns(head: Head) -> dict[str, int]:
    if head.header:
        return known.columns_by_name(head.header, [*map(head.is_numeric, range(head.width))])
    used = [position for position in range(head.width) if head.column(position)]
    roles = [*map(known.role_of, head.rows[0])]
    if all(roles) and set(roles) - set(known.ENDS):
        raise head.unclear(f"the header ({', '.join(head.rows[0])}) lacks src or dst")
    if len(used) < 2:
        return {"src": 0, "dst": 1}
    # NetworkX writes {} for a link without attributes.
    if len(used) > 2 and set(head.column(used[2])) == {"{}"}:
        used = used[:2]
    if len(used) > 2 and not head.is_numeric(used[2]):
        raise head.unclear(
            f"the third field, {head.column(used[2])[0]!r}, is not a weight. If there are only "
            "two ids on a line, quote them; to ignore the rest, use --columns src,dst"
        )
    return dict(zip(known.ROLES[:3], used, strict=False))


def _refuse_look_alikes(head: Head, columns: dict[str, int]) -> None:
    """Relationship codes and contact traces look like weighted links."""
    if "weight" not in columns or known.role_of("".join(head.header[columns["weight"] :][:1])):
        return
    third = head.column(columns["weight"])
    if "-1" in third and set(third) <= {"-1", "0", "1", "2"}:
        raise head.unclear(
            "the third column looks like AS relationship codes, not weights. If -1 means that the "
            "first AS is the provider, use --columns src,dst,relationship; if it means the "
            "second, use --columns dst,src,relationship"
        )
    if any(_signs_of_contacts(head, columns["weight"])):
        raise head.unclear(
            "this looks like a contact trace (time, then two ids). If it is, use --columns "
            "time,src,dst; if the third column is a weight, use --columns src,dst,weight"
        )


def _signs_of_contacts(head: Head, position: int) -> tuple[bool, bool]:
    """Under rising times, say whether they come in steps, and whether two columns share ids."""
    first, second, third = head.column(0), head.column(1), head.column(position)
    if not third or not all(is_integer(value) for value in first + third):
        return False, False
    times = [int(value) for value in first]
    if any(later < earlier for earlier, later in pairwise(times)) or len(set(times)) < 2:
        return False, False
    shared = _overlap(second, third)
    if _overlap(first, second) > shared / 2:
        return False, False
    in_steps = math.gcd(*(time - times[0] for time in times)) % STEP_SECONDS == 0
    return in_steps, shared > 0.2 and len(set(third)) >= 10


def _overlap(left: list[str], right: list[str]) -> float:
    return len(set(left) & set(right)) / len(set(left) | set(right))


def _refuse_float_ids(head: Head, columns: dict[str, int], is_caida: bool) -> None:
    """A data frame may write 7 as 7.0, which would be a second node, or the dotted AS 458752."""
    for end in known.ENDS if is_caida else ():
        values = head.column(columns.get(end, 0))
        if values and all(value.endswith(".0") for value in values):
            raise head.unclear(f"write the AS number {values[0]} without a decimal point")
    ids = {value for end in known.ENDS for value in head.column(columns.get(end, 0))}
    for value in sorted(ids):
        if re.fullmatch(r"\d+\.0+", value) and value.split(".")[0] in ids:
            raise head.unclear(
                f"the ids {value.split('.')[0]} and {value} would be two nodes: write them alike"
            )


def _has_decimal_commas(head: Head, columns: dict[str, int]) -> bool:
    roles = (*known.MEASURES, *known.REVERSE_ROLES.values())
    measures = (columns[role] for role in roles if role in columns)
    return has_decimal_commas([value for at in measures for value in head.column(at)])


def _listed_ases(comments: str) -> dict[str, list[int]]:
    patterns = {"clique": r"# (?:input|inferred) clique:(.*)", "route_servers": r"# IXP ASes:(.*)"}
    return {
        name: sorted({int(number) for number in re.findall(r"\d+", " ".join(lists))})
        for name, pattern in patterns.items()
        if (lists := re.findall(pattern, comments))
    }
