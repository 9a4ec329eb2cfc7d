"""Finding the files that paths, folders, globs, archives and URLs name."""

import glob
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from topospectra.errors import DataError
from topospectra.files import Location, unique_name
from topospectra.formats.archives import is_archive, unpack
from topospectra.formats.source import Source
from topospectra.options import PathLike
lazy from topospectra.formats.download import download

DOCUMENT_SUFFIXES = (".gml", ".graphml", ".net", ".mtx", ".graph")
GRAPHALYTICS_SUFFIXES = (".e", ".v", ".properties")
_NOTES = r"readme(\..*)?|(licen[cs]e|copying)(\.txt|\.md)?"


def find_sources(patterns: Sequence[PathLike], scratch: Location) -> list[Source]:
    """List each file once. Downloads and the contents of archives go to `scratch`."""
    sources: dict[Location, Source] = {}
    for pattern in patterns:
        location = Location.of(pattern)
        found = [_download(location, scratch)] if location.is_web else _list(location)
        sources.update({source.file: source for source in found})
    files = []
    for source in sources.values():
        if not source.size and (source.codec or is_archive(source)):
            raise DataError(f"{source.label}, line 1: the archive is empty; download it again")
        files += _data_files(unpack(source, scratch)) if is_archive(source) else [source]
    return files


def _list(location: Location) -> list[Source]:
    system = location.system
    if location.exists():
        matches = [location.path]
        stem, suffix = posixpath.splitext(location.path)
        if suffix in GRAPHALYTICS_SUFFIXES:
            matches = [stem + end for end in GRAPHALYTICS_SUFFIXES if system.exists(stem + end)]
    elif glob.has_magic(location.path):
        matches = [path for path in system.glob(location.path) if not _is_hidden(path, 1)]
    else:
        raise DataError(f"{location}: no such file or folder")
    sources = []
    for match in matches:
        for path, details in sorted(system.find(match, detail=True).items()):
            if not _is_hidden(path, path.count("/") - match.rstrip("/").count("/")):
                file = replace(location, path=path)
                size = system.size(path) if details.get("islink") else details["size"]
                sources.append(Source(file, size, str(file)))
    if not sources:
        raise DataError(f"{location}: holds no files")
    return _data_files(sources)


def _is_hidden(path: str, depth: int) -> bool:
    """Tell markers such as _SUCCESS and .crc files from data, by the last `depth` names."""
    return depth > 0 and any(name.startswith(("_", ".")) for name in path.split("/")[-depth:])


def _data_files(sources: list[Source]) -> list[Source]:
    """Leave out the descriptions, metadata and expected results that publishers ship alongside."""
    names = {source.name for source in sources}
    companions = [_NOTES]
    for source in sources:
        stem = re.escape(source.stem)
        if source.name.startswith("out.") and f"meta{source.name[3:]}" in names:
            companions.append(rf"(meta|ent|rel){re.escape(source.name[3:])}.*")
        elif source.suffix == ".e":
            companions.append(rf"{stem}-[A-Za-z]+")
        elif source.suffix in DOCUMENT_SUFFIXES:
            companions.append(rf"{stem}(\.txt|_\w+\.(mtx|txt))")
    is_companion = re.compile("|".join(companions), re.IGNORECASE).fullmatch
    return [source for source in sources if not is_companion(source.name)] or sources


def _download(url: Location, folder: Location) -> Source:
    """Fetch a URL once: the file is read for its layout, its checksum and its rows."""
    copy = folder / unique_name()
    download(url, copy)
    return Source(copy, copy.system.size(copy.path), str(url))
