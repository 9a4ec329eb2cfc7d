"""Bringing a store up to date with a publisher's series, one snapshot after another."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from topospectra import progress
from topospectra.commands.ingesting import store_input
from topospectra.commands.steps import Step
from topospectra.errors import (
    DataError,
    NotPublishedError,
    TopospectraError,
    require,
)
from topospectra.files import Location
from topospectra.formats.download import download
from topospectra.store import series
from topospectra.store.naming import checked_dataset
from topospectra.store.period import Period, days_between, months_between
from topospectra.store.series import SERIES, Offer
from topospectra.store.snapshot import Snapshot, series_in

DOWNLOADS = "_downloads"


@dataclass(frozen=True)
class Sync:
    dataset: str
    store: Location
    source: Location
    period: Period
    retries: int
    timeout: float
    min_size: float
    options: Mapping[str, Any]

    def __post_init__(self) -> None:
        series.check_series(checked_dataset(self.dataset), self.source)
        require(self.retries >= 0, f"--retries must be at least 0, got {self.retries}")
        require(self.timeout > 0, f"--timeout must be greater than 0, got {self.timeout}")
        require(
            0 <= self.min_size <= 1, f"--min-size must lie between 0 and 1, got {self.min_size}"
        )

    @property
    def is_monthly(self) -> bool:
        return self.dataset in SERIES and SERIES[self.dataset].is_monthly

    @property
    def wanted(self) -> Period:
        """Any day stands for its month in a monthly series."""
        first, last = self.period
        return Period(first[:7], last[:7]) if self.is_monthly and first == last else self.period

    def run(self) -> list[Step]:
        try:
            offers = self._offers()
        except (TopospectraError, OSError) as error:
            return [Step.failure(self.dataset, "", "sync", error)]
        chosen = [offer for offer in offers if offer.date in self.wanted]
        first, last = self.period
        if self.dataset in SERIES and not self.is_monthly and first == last != "" and offers:
            # A snapshot needs the nearest table, whatever its date.
            day = f"{first}-01-01"[:10]
            chosen = chosen or [min(offers, key=lambda offer: days_between(offer.date, day))]
        steps = [self._take(offer, offers) for offer in chosen]
        gone = {step.date for step in steps if step.status == "missing"}
        return sorted(
            steps + self._absences([o.date for o in offers if o.date not in gone], steps),
            key=_by_date,
        )

    def _offers(self) -> list[Offer]:
        if not self.source.is_web:
            return series.in_a_folder(self.dataset, self.source)
        with tempfile.TemporaryDirectory(prefix="topospectra-") as scratch:
            return series.on_the_web(
                self.dataset, self.source, Location.of(scratch), self.retries, self.timeout
            )

    def _take(self, offer: Offer, offers: Sequence[Offer]) -> Step:
        snapshot, step = (
            Snapshot(self.store, self.dataset, offer.date),
            Step(self.dataset, offer.date, "sync", "present"),
        )
        try:
            if snapshot.generation() and not _has_changed(offer, snapshot):
                return step
            twins = [other.file.name for other in offers if other.date == offer.date]
            if len(twins) > 1:
                raise DataError(f"{' and '.join(twins)} have one date; for parts, use a folder")
            with progress.task(f"{self.dataset}@{offer.date}"):
                self._ingest(offer)
        except NotPublishedError:
            return step._replace(status="missing")
        except (TopospectraError, OSError) as error:
            # Another sync may have stored it meanwhile, and removed the download.
            is_overtaken = offer.file.is_web and snapshot.generation()
            return step if is_overtaken else Step.failure(*step[:3], error)
        return step._replace(status="done")

    def _ingest(self, offer: Offer) -> None:
        def ingest(file: Location, url: str | None = None) -> None:
            where = (self.store, self.dataset, offer.date)
            store_input(
                file.url, *where, self.options, replace=False, min_size=self.min_size, url=url
            )

        if not offer.file.is_web:
            return ingest(offer.file)
        # It stays until it is stored, so a kill or a holding back costs no second download.
        copy = self.store / DOWNLOADS / offer.file.name
        if not copy.exists():
            with progress.stage("download", {}):
                download(offer.file, copy, self.retries, self.timeout, verify=True)
        try:
            ingest(copy, str(offer.file))
        except DataError:
            copy.remove()  # the publisher may mend it
            raise
        return copy.remove()

    def _absences(self, offered: Sequence[str], steps: Sequence[Step]) -> list[Step]:
        dates = sorted({*offered, *(s.date for s in series_in(self.store / self.dataset))})
        first = self.wanted.first
        is_served = any(date in self.wanted for date in dates) or any(
            s.status != "missing" for s in steps
        )
        if not is_served and (not dates or dates[-1] < first):
            newest = f"; the newest is of {dates[-1]}" if dates else ""
            error = NotPublishedError(
                f"{self.dataset} {first} is not published yet in {self.source}{newest}"
            )
            return [Step.failure(self.dataset, first, "sync", error)]
        months = months_between(dates[0], dates[-1]) if self.is_monthly and dates else []
        known = {date[:7] for date in (*dates, *(step.date for step in steps))}
        absent = [f"{month}-01" for month in months if month in self.wanted and month not in known]
        return [
            Step(self.dataset, date, "sync", "missing")
            for date in absent or [first] * (not (is_served or steps))
        ]


def _has_changed(offer: Offer, snapshot: Snapshot) -> bool:
    """A file that was still being copied when it was taken has grown since."""
    if offer.file.is_web:
        return False
    inputs, system = snapshot.manifest()["inputs"], offer.file.system
    return any(
        f["path"] == str(offer.file) and f["bytes"] != system.size(offer.file.path) for f in inputs
    )


def _by_date(step: Step) -> str:
    return step.date
