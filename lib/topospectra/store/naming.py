"""The dataset and date that an input's name gives."""

import datetime
import os
import re

from topospectra.errors import UsageError, require
from topospectra.files import Location

DATASET = r"[A-Za-z0-9][\w.-]*"
DATE = r"\d{4}-?\d\d-?\d\d"

_ENDINGS = "txt|[ct]sv|dat|parquet|gml|graphml|net|mtx|graph|e|bgp|gz|bz2|zst|xz|zip|tar|tgz"


def dataset_in(source: object) -> str:
    """20250901.as-rel2.txt.bz2 is as-rel2, and bview.20020722.2337.gz is bview."""
    name = re.sub(rf"{DATE}(\.\d{{4}}\b)?|(\.({_ENDINGS}))+$", "", _names_in(source)[0])
    return re.sub(r"[^\w.-]+|[._-]{2,}", "-", name.strip("._-= "))


def date_in(source: object) -> str | None:
    names = " ".join(_names_in(source))
    for text in re.findall(r"(?<!\d)(?:19|20)\d\d-?\d\d-?\d\d(?!\d)", names):
        try:
            return datetime.date.fromisoformat(text).isoformat()
        except ValueError:
            continue
    return None


def checked_dataset(name: str) -> str:
    cause = "is no name for a dataset: give --dataset letters, digits, . - and _"
    require(re.fullmatch(DATASET, name), f"{name!r} {cause}")
    return name


def iso_date(date: str | datetime.date) -> str:
    try:
        return datetime.date.fromisoformat(str(date)).isoformat()
    except ValueError:
        raise UsageError(f"{str(date)!r} is not a date such as 2025-09-01") from None


def today() -> str:
    return datetime.datetime.now(datetime.UTC).date().isoformat()


def _names_in(source: object) -> list[str]:
    """Return the first input's name and its folder's, the more telling one first."""
    path = source[0] if isinstance(source, list | tuple) and source else source
    if not isinstance(path, str | os.PathLike):
        return [""]
    first = Location.of(path)
    names = [first.name, first.parent.name]
    return names[::-1] if re.match(r"part-|.*[*?\[]", first.name) else names
