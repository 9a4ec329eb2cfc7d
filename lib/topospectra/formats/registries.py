"""Names, organisations and countries of ASes: CAIDA's as-org2info, and the RIRs' delegations."""

import re

import numpy as np
import pyarrow as pa

from topospectra.errors import DataError, LimitError
from topospectra.formats import values
from topospectra.formats.source import Source
from topospectra.formats.text import read_chunks

# No registry hands out more numbers at once.
LARGEST_DELEGATION = 2**16
MOST_DELEGATED = 10_000_000


def read_organisations(source: Source) -> pa.Table:
    """The file holds two tables in either order, each under a line that names its fields."""
    tables: dict[str, dict[str, dict[str, str]]] = {"aut": {}, "org_id": {}}
    names: list[str] = []
    for line, text in enumerate(_lines(source), 1):
        if header := re.match(r"# ?format: ?(.*)", text):
            names = [
                re.sub("^(aut|org)_name$", "name", name) for name in header[1].strip().split("|")
            ]
        elif text.strip() and not text.startswith("#"):
            fields = text.split("|")
            if len(fields) < len(names) or "name" not in names or names[0] not in tables:
                raise DataError(f"{source.label}, line {line}: this fits no `# format:` line")
            # A name may hold the delimiter.
            name = slice(names.index("name"), names.index("name") + 1 + len(fields) - len(names))
            fields[name] = ["|".join(fields[name])]
            tables[names[0]][fields[0]] = dict(zip(names, fields, strict=True))
    ases = tables["aut"].values()
    if not ases or not tables["org_id"]:
        raise DataError(f"{source.label}: lacks its table of ASes or of organisations")
    owners = [tables["org_id"].get(record.get("org_id", ""), {}) for record in ases]
    try:
        numbers = values.as_numbers(pa.array(list(tables["aut"])))
    except values.BadRowError as error:
        raise DataError(f"{source.label}: {error.cause}") from None
    columns: dict[str, list[str | None]] = {
        "name": [record["name"] for record in ases],
        "organisation": [owner.get("name") for owner in owners],
        "country": [owner.get("country") for owner in owners],
    }
    texts = {
        name: pa.array([v or None for v in column], pa.string()) for name, column in columns.items()
    }
    return pa.table({"node": numbers} | texts)


def read_delegations(source: Source) -> pa.Table:
    """A line is registry|country|asn|first|count|date|status, among others for addresses."""
    firsts, counts, countries = [], [], []
    for line, text in enumerate(_lines(source), 1):
        fields = text.split("|")
        if text.startswith("#") or fields[2:3] != ["asn"] or fields[1] in ("*", "", "ZZ"):
            continue
        is_whole = len(fields) >= 7 and re.fullmatch(r"\d{1,10}\|\d{1,5}", "|".join(fields[3:5]))
        if not is_whole or int(fields[4]) > LARGEST_DELEGATION:
            raise DataError(f"{source.label}, line {line}: this is no delegation of AS numbers")
        firsts.append(int(fields[3]))
        counts.append(int(fields[4]))
        countries.append(fields[1])
    if sum(counts) > MOST_DELEGATED:
        raise LimitError(f"{source.label}: delegates over {MOST_DELEGATED:,} AS numbers")
    if not sum(counts):
        raise DataError(f"{source.label}: delegates no AS numbers")
    lines = np.repeat(np.arange(len(firsts)), counts)
    numbers = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(len(lines))
    return pa.table({"node": numbers, "country": pa.array(countries).take(lines)})


def date_within(source: Source) -> str | None:
    """Return the date that either kind of file states at its top."""
    head = next(read_chunks(source, size=2**14), b"")
    if month := re.search(rb"(?m)^# date: (\d{4})(0[1-9]|1[0-2])\s*$", head):
        return b"-".join([*month.groups(), b"01"]).decode()
    day = re.search(rb"(?m)^[\d.]+\|\w+\|\d+\|\d+\|\d*\|(\d{4})(\d\d)(\d\d)\|", head)
    return b"-".join(day.groups()).decode() if day else None


def _lines(source: Source) -> list[str]:
    """WHOIS names come in many encodings, and one odd name should not cost the whole table."""
    return re.split(r"\r?\n", source.read_bytes().decode("utf-8-sig", errors="replace"))
