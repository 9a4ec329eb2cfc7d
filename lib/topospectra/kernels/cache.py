"""The disk cache of compiled kernels.

    ROOT/topospectra/<hash of all kernel sources>/<kernel>-<hash of its variant>.bin

Numba's own cache misses a change in a callee's file, and concurrent writers can leave its index
pointing at another signature's code. Here each entry is one file, with a checksum over its key and
its payload. An entry that cannot be read or written only costs a compilation.
"""

import functools
import hashlib
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
lazy import filelock

LOCK_TIMEOUT_SECONDS = 10
_CHECKSUM_BYTES = 32
_KERNEL_DECORATOR = re.compile(rb"@(?:kernel|inlined)\b")


class EntryKey(NamedTuple):
    kernel_name: str
    variant: str  # the signature, the processor, and the compiler's version and settings


def is_cacheable(function: Callable[..., Any]) -> bool:
    """Only this package's sources are hashed."""
    return (function.__module__ or "").startswith("topospectra.")


def load_entry(key: EntryKey) -> bytes | None:
    """Return the payload, or None if the entry is missing, unreadable or corrupt."""
    try:
        content = _get_entry_path(key).read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return payload if checksum == _compute_checksum(key, payload) else None


def save_entry(key: EntryKey, payload: bytes) -> None:
    try:
        # After an upgrade or an edit, this process may have imported a mix of two versions.
        if _hash_sources() == _SOURCE_HASH:
            _write_entry(_get_entry_path(key), _compute_checksum(key, payload) + payload)
    except OSError as error:
        _warn_unwritable(error.strerror or "the lock timed out")


def _write_entry(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temp_path = path.with_name(".entry.tmp")
    with filelock.FileLock(path.with_name(".lock"), timeout=LOCK_TIMEOUT_SECONDS):
        try:
            temp_path.write_bytes(content)
            temp_path.replace(path)
        finally:
            temp_path.unlink(missing_ok=True)


@functools.cache
def _warn_unwritable(cause: str) -> None:
    logging.getLogger("topospectra").warning(
        f"Cannot save compiled kernels in {_DIRECTORY}: {cause}. "
        "Set NUMBA_CACHE_DIR to a writable directory."
    )


def _get_entry_path(key: EntryKey) -> Path:
    variant_hash = hashlib.sha256(key.variant.encode()).hexdigest()[:16]
    return _DIRECTORY / f"{key.kernel_name.removeprefix('topospectra.')}-{variant_hash}.bin"


def _compute_checksum(key: EntryKey, payload: bytes) -> bytes:
    return hashlib.sha256(repr(key).encode() + payload).digest()


def _find_sources(directory: Traversable, *, include_all: bool = False) -> Iterator[Traversable]:
    """Yield every module in `kernels`, and every other module that defines a kernel."""
    for entry in sorted(directory.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py") and not entry.name.startswith("."):
            if include_all or _KERNEL_DECORATOR.search(entry.read_bytes()):
                yield entry
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _find_sources(entry, include_all=include_all or entry.name == "kernels")


def _hash_sources() -> str:
    digest = hashlib.sha256(f"{sys.implementation.cache_tag} {np.__version__}".encode())
    for source in SOURCES:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


SOURCES = list(_find_sources(resources.files("topospectra")))
_SOURCE_HASH = _hash_sources()
_ROOT = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
_DIRECTORY = Path(_ROOT, "topospectra", _SOURCE_HASH).absolute()
