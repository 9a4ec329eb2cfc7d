"""One engine's part of the work folder, and what becomes of it when its process dies.

    WORK/work-<id>/owner.json          who uses it, refreshed while they live
                  /data/               the depot
                  /checkpoints/<key>/  progress that a rerun can take over

Each engine that starts or stops deletes the data of those that have died.
"""

import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import psutil

from topospectra.errors import require
from topospectra.files import Location, unique_name
from topospectra.locks import describe_machine
from topospectra.options import PathLike

HEARTBEAT_SECONDS = 60
# An owner on another machine counts as dead after this long a silence.
SILENCE_SECONDS = 3600
CHECKPOINT_LIFE_SECONDS = 7 * 24 * 3600


class WorkFolder:
    def __init__(self, root: PathLike | None) -> None:
        self.root = Location.of(root or _private_temporary_folder())
        self._folder = self.root / f"work-{unique_name()}"
        self.data = self._folder / "data"
        self._owner_pid = os.getpid()
        self._sign(released=False)
        self._closing = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()
        self._sweep()

    @property
    def is_owner(self) -> bool:
        """False in a forked child, which inherits this object and its finalizer."""
        return os.getpid() == self._owner_pid

    def has_checkpoints(self, name: str) -> bool:
        """Say whether an earlier run left any whose key starts with `name`."""
        return any(
            key.startswith(name)
            for folder, _ in self._abandoned()
            for key in (folder / "checkpoints").children()
        )

    def checkpoint_folder(self, key: str) -> Location:
        """Return the folder for this key, with whatever an earlier run got done moved into it."""
        ours = self._folder / "checkpoints" / key
        for folder, _ in self._abandoned():
            theirs = folder / "checkpoints" / key
            for name in theirs.children():
                # Another rerun may be taking them too. Each then redoes what it did not get.
                with suppress(FileNotFoundError):
                    (theirs / name).move_to(ours / name, overwrite=True)
            theirs.remove()
        return ours

    def close(self) -> None:
        if not self.is_owner:
            return
        self._closing.set()
        self._heart.join()
        with suppress(OSError):
            self._sign(released=True)
        self.data.remove()
        self._sweep()

    def _sign(self, *, released: bool) -> None:
        owner = _identity() | {"time": time.time(), "released": released}
        (self._folder / "owner.json").write_json(owner)

    def _beat(self) -> None:
        while not self._closing.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                self._sign(released=False)

    def _abandoned(self) -> Iterator[tuple[Location, float]]:
        """Yield each folder whose owner is gone, and for how many seconds it has been silent."""
        for name in self.root.children():
            if re.fullmatch("work-[0-9a-f]{16}", name):
                with suppress(OSError, ValueError, KeyError):
                    owner = (self.root / name / "owner.json").read_json()
                    if not _is_alive(owner):
                        yield self.root / name, time.time() - owner["time"]

    def _sweep(self) -> None:
        for folder, silence in self._abandoned():
            # Another engine may be sweeping too, or the folder may be another user's.
            with suppress(OSError):
                checkpoints = folder / "checkpoints"
                is_wanted = any((checkpoints / key).children() for key in checkpoints.children())
                is_wanted &= silence < CHECKPOINT_LIFE_SECONDS
                (folder / "data" if is_wanted else folder).remove()


def _identity() -> dict[str, Any]:
    return {"machine": describe_machine(), "process": os.getpid()}


def _is_alive(owner: dict[str, Any]) -> bool:
    if owner["released"]:
        return False
    if owner["machine"] == _identity()["machine"]:
        with suppress(psutil.NoSuchProcess):
            return bool(psutil.Process(owner["process"]).status() != psutil.STATUS_ZOMBIE)
        return False
    return bool(time.time() - owner["time"] < SILENCE_SECONDS)


def _private_temporary_folder() -> str:
    """Give the same name on each run, so that a rerun finds what a killed run left."""
    folder = os.path.join(tempfile.gettempdir(), f"topospectra-{os.getuid()}")
    os.makedirs(folder, 0o700, exist_ok=True)
    require(os.lstat(folder).st_uid == os.getuid(), f"{folder} is not yours: give --work-dir")
    return folder
