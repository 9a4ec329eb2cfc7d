"""What a publisher's folder offers: CAIDA's on the web, or any folder that files are dropped in."""

import re
from typing import NamedTuple

from topospectra.errors import DataError, NotPublishedError, require
from topospectra.files import Location, unique_name
from topospectra.formats.download import download
from topospectra.options import suggestion
from topospectra.store.naming import dataset_in, date_in

_UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart", ".md5", ".sha256")


class Series(NamedTuple):
    folder: str
    ending: str
    is_monthly: bool


SERIES = {
    "as-rel": Series("as-relationships/serial-1", ".as-rel.txt.bz2", True),
    "as-rel2": Series("as-relationships/serial-2", ".as-rel2.txt.bz2", True),
    "as-org2info": Series("as-organizations", ".as-org2info.txt.gz", False),
}


class Offer(NamedTuple):
    date: str
    file: Location


def check_series(dataset: str, source: Location) -> None:
    hint = suggestion(dataset, list(SERIES)) or "; for your own files, give --source FOLDER"
    known = ", ".join(SERIES)
    require(dataset in SERIES or not source.is_web, f"{dataset!r} is not one of {known}{hint}")


def on_the_web(
    dataset: str, root: Location, scratch: Location, retries: int, timeout: float
) -> list[Offer]:
    """Read the server's index of the series' folder."""
    series, index = SERIES[dataset], scratch / unique_name()
    folder = root / series.folder
    try:
        download(folder / "", index, retries, timeout)
    except NotPublishedError:
        raise DataError(f"{folder}: no such folder; --source must hold {series.folder}") from None
    with index.open() as file:
        names = re.findall(
            rf"\b\d{{8}}{re.escape(series.ending)}(?![\w.])", file.read().decode("latin-1")
        )
    return [
        Offer(date, folder / name) for name in sorted(set(names)) if (date := date_in(f"/{name}"))
    ]


def in_a_folder(dataset: str, folder: Location) -> list[Offer]:
    """Take each file or folder with a date in its name, unless the name is another series'."""
    if not folder.system.isdir(folder.path):
        raise DataError(f"{folder}: no such folder")
    offers = {
        name: Offer(date, folder / name)
        for name in folder.children()
        if not name.startswith(("_", ".")) and not name.endswith(_UNFINISHED)
        if (date := date_in(f"/{name}"))
    }
    series = {name: dataset_in(f"/{name}") for name in offers}
    others = set(series.values()) - {dataset}
    if dataset in series.values() or others & SERIES.keys():
        return sorted((offers[name] for name in offers if series[name] == dataset), key=_by_date)
    require(
        len(others) < 2, f"{folder} holds several series: name one of {', '.join(sorted(others))}"
    )
    return sorted(offers.values(), key=_by_date)


def _by_date(offer: Offer) -> str:
    return offer.date
