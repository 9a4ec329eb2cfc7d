"""A range of dates, as `--from`, `--to` and `--date` give it."""

import datetime
import re
from typing import NamedTuple, Self

from topospectra.errors import require
from topospectra.options import Date
from topospectra.store.naming import iso_date


class Period(NamedTuple):
    """Each end is a year, a month or a day in ISO form, or empty if it is open."""

    first: str = ""
    last: str = ""

    @classmethod
    def of(cls, first: Date | None, last: Date | None, date: Date | None = None) -> Self:
        period = cls(_prefix(first), _prefix(last))
        is_in_order = not period.last or period.first[: len(period.last)] <= period.last
        require(is_in_order, f"--from {period.first} is after --to {period.last}")
        if date is None:
            return period
        require(not (first or last), "--date excludes --from and --to")
        return cls(_prefix(date), _prefix(date))

    def __contains__(self, date: object) -> bool:
        """A month or a year is in the period if one of its days is."""
        text = str(date)
        return self.first[: len(text)] <= text and text[: len(self.last)] <= self.last


def months_between(first: str, last: str) -> list[str]:
    return [
        f"{m // 12}-{m % 12 + 1:02}" for m in range(month_number(first), month_number(last) + 1)
    ]


def days_between(one: str, other: str) -> int:
    return abs((datetime.date.fromisoformat(one) - datetime.date.fromisoformat(other)).days)


def month_number(date: str) -> int:
    return int(date[:4]) * 12 + int(date[5:7]) - 1


def _prefix(date: Date | None) -> str:
    text = str(date.date() if isinstance(date, datetime.datetime) else date or "")
    if re.fullmatch(r"(\d{4}(-(0[1-9]|1[0-2]))?)?", text):
        return text
    return iso_date(text)
