"""Keeping a run from replacing its own input."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from topospectra.errors import UsageError
from topospectra.files import Location, is_url

# These keys of a run's record name outputs.
_OUTPUT_KEYS = ("out", "work_dir", "files", "earlier_runs")


def require_no_input(targets: Iterable[Location], run: Mapping[str, Any]) -> None:
    """Raise a `UsageError` if an existing target is an input of `run`."""
    if target := next(_select_inputs(targets, run), None):
        raise UsageError(f"{target} is an input of this run: write to another directory")


def is_input(target: Location, run: Mapping[str, Any]) -> bool:
    return any(_select_inputs([target], run))


def _select_inputs(targets: Iterable[Location], run: Mapping[str, Any]) -> Iterator[Location]:
    """Yield the targets that are, or contain, a file that `run` names.

    Every string in the record counts as a possible path, so a new option needs no registration.
    """
    paths = {_normalize_path(text) for text in set(_find_strings(run))}
    patterns = [path for path in paths if glob.has_magic(path)]
    for target in targets:
        target_path = _normalize_path(str(target))
        is_named = any(f"{path}/".startswith(f"{target_path}/") for path in paths)
        is_matched = any(_matches_glob(target_path, pattern) for pattern in patterns)
        if (is_named or is_matched) and target.exists():
            yield target


def _find_strings(value: object) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, Mapping):
        yield from _find_strings([item for key, item in value.items() if key not in _OUTPUT_KEYS])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _find_strings(item)


def _normalize_path(text: str) -> str:
    """Resolve links and aliases of a scheme, without connecting to a file system."""
    if not is_url(text):
        return text if "\0" in text else os.path.realpath(os.path.expanduser(text))
    scheme, _, path = text.partition(":")
    if scheme in ("file", "local"):
        return os.path.realpath("/" + path.lstrip("/"))
    scheme = {"s3a": "s3", "gs": "gcs", "az": "abfs"}.get(scheme, scheme)
    return f"{scheme}://{path.strip('/')}"


def _matches_glob(path: str, pattern: str) -> bool:
    return path.count("/") == pattern.count("/") and fnmatchcase(path, pattern)
