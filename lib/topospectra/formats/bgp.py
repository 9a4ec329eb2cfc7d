"""AS paths from `bgpdump -m` text and from binary MRT, and the links along them."""

import re
import tempfile
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
lazy from ftlbgp import BgpParser
lazy from ftlbgp.model.error import FtlError

from topospectra.formats.ark import as_links
from topospectra.formats.document import Document, Reader
from topospectra.formats.recognition import recognise
from topospectra.formats.settings import Settings
from topospectra.formats.text import read_lines

Path = tuple[int, ...]
# Stands in a path for an AS_SET or a confederation's segment, across which no link is known.
GAP = -1

_HOP = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^\]]*\]|\S+")
_NUMBER = re.compile(r"(?:(\d{1,5})\.)?(\d{1,10})", re.ASCII)
# The decoder keeps its settings in its modules.
_decoding = threading.Lock()


class Paths(NamedTuple):
    runs: set[Path]  # distinct stretches of path, in which neighbours are linked
    counts: dict[str, int]


def read_paths(reader: Reader) -> Paths:
    settings = reader.settings
    is_binary = (settings.input_format or recognise(reader.source)) == "mrt"
    routes = Counter(_binary_routes(reader) if is_binary else _text_routes(reader))
    counts = Counter(dict.fromkeys(("routes", "other_ip_routes", "looping_routes"), 0))
    runs: set[Path] = set()
    for (version, path), count in routes.items():
        hops = [hop for hop, _ in groupby(path)]
        real = [hop for hop in hops if hop != GAP and not is_reserved(hop)]
        if version != settings.ip_version:
            counts["other_ip_routes"] += count
        elif len(set(real)) < len(real):
            counts["looping_routes"] += count
        else:
            counts["routes"] += count
            runs.update(_runs(hops, settings))
    return Paths(runs, dict(counts))


def read_bgp(reader: Reader) -> Document:
    runs, counts = read_paths(reader)
    pairs = {pair for run in runs for pair in pairwise(run)}
    return as_links("bgp", np.array(list(pairs)).reshape(-1, 2), counts)


def why_no_links(counts: dict[str, int], settings: Settings) -> str:
    if counts["other_ip_routes"] and not counts["routes"]:
        return f"it has no IPv{settings.ip_version} routes; see --ip-version"
    return "no path links two ASes; private AS numbers count only with --keep-reserved"


def is_reserved(number: int) -> bool:
    return number in (0, 23456) or 64496 <= number <= 131071 or number >= 4_200_000_000


def _runs(hops: Sequence[int], settings: Settings) -> Iterator[Path]:
    def is_known(hop: int) -> bool:
        return hop != GAP and (settings.keep_reserved or not is_reserved(hop))

    joined = (hop for hop in hops if hop not in settings.route_servers)
    for known, group in groupby(joined, is_known):
        if known and len(run := tuple(group)) == len(set(run)) > 1:
            yield run


def _text_routes(reader: Reader) -> Iterable[tuple[int, Path]]:
    parsed: dict[str, Path | None] = {}
    for line, text in read_lines(reader.source):
        fields = text.split("|", 8)
        if len(fields) > 2 and fields[2] in ("W", "STATE"):
            continue
        # An add-path line has the path's number where the others have the path.
        at = 7 if fields[0].endswith("_AP") else 6
        if len(fields) <= at + 1 or fields[2] not in ("A", "B"):
            reader.rejects.add(reader.source.label, line, "this is no whole line of bgpdump -m")
            continue
        if fields[at] not in parsed:
            parsed[fields[at]] = _parse_path(fields[at])
        if (path := parsed[fields[at]]) is None:
            reader.rejects.add(reader.source.label, line, f"{fields[at]!r:.60} is not an AS path")
        else:
            yield 6 if ":" in fields[5] else 4, path


def _parse_path(text: str) -> Path | None:
    hops = []
    for hop in _HOP.findall(text):
        if hop[0] + hop[-1] in ("{}", "()", "[]"):
            hops.append(GAP)
        elif number := _NUMBER.fullmatch(hop):
            hops.append(int(number[1] or 0) * 2**16 + int(number[2]))
        else:
            return None
    return tuple(hops) if max(hops, default=0) < 2**32 else None


def _binary_routes(reader: Reader) -> Iterable[tuple[int, Path]]:
    route = BgpParser.bgp.route
    wanted = {
        "bgp_records": BgpParser.bgp.records.route,
        "bgp_route": route.prefix_protocol | route.aspath,
    }
    # The decoder would take a truncated archive for the end of the file, so unpack it first.
    with tempfile.NamedTemporaryFile(prefix="topospectra-") as copy:
        copy.writelines(reader.source.blocks())
        copy.flush()
        try:
            with _decoding, BgpParser(raise_on_errors=True, **wanted) as parse:
                for record in parse(copy.name):
                    if path := record.aspath:
                        hops = tuple(hop if isinstance(hop, int) else GAP for hop in path)
                        yield record.prefix_protocol, hops
        except FtlError as error:
            raise reader.error(f"the MRT file is truncated or damaged ({error})") from None
