"""Mutual exclusion between processes that write to one directory, on any file system.

A local directory uses an OS lock, which ends with its process. Elsewhere a process creates an empty
lease file with a unique name, and holds the lock if a listing then shows no other live lease. This
needs consistent listings only: no conditional write, and no agreement between clocks.
"""

import hashlib
import logging
import os
import random
import re
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import psutil
lazy import filelock

from topospectra.files import Location, unique_name

RENEWAL_SECONDS = 10
# A lease that a waiter sees unrenewed for this long belongs to a dead process.
EXPIRY_SECONDS = 120
MAX_POLL_SECONDS = 5


def acquire_lock(directory: Location, name: str = "") -> AbstractContextManager[None]:
    """Wait for the lock on `directory`, or the separate lock on its entry `name`.

    It is not reentrant, and leaves no file behind.
    """
    lock_file = directory / (f".topospectra.{name}.lock" if name else ".topospectra.lock")
    return _hold_os_lock(lock_file) if directory.is_local else _hold_lease(lock_file)


def _log_wait(lock_file: Location) -> None:
    logging.getLogger("topospectra").warning(f"Waiting for another run to release {lock_file}.")


@contextmanager
def _hold_os_lock(lock_file: Location) -> Iterator[None]:
    lock = filelock.FileLock(lock_file.path)
    timeout = 0
    while not lock.is_locked:
        try:
            lock.acquire(timeout=timeout)
        except filelock.Timeout:
            _log_wait(lock_file)
            timeout = -1
        except FileNotFoundError:
            # The previous holder deletes a directory that it leaves empty.
            os.makedirs(lock_file.parent.path, exist_ok=True)
    try:
        yield
    finally:
        # filelock starts again if the file that it has locked was deleted.
        with suppress(OSError):
            Path(lock_file.path).unlink()
        lock.release()


@contextmanager
def _hold_lease(lock_file: Location) -> Iterator[None]:
    lease = _Lease(lock_file)
    released = threading.Event()

    def renew_until_released() -> None:
        while not released.wait(RENEWAL_SECONDS):
            with suppress(OSError):
                lease.renew()

    renewer = threading.Thread(target=renew_until_released, daemon=True)
    try:
        lease.acquire()
        renewer.start()
        yield
    finally:
        released.set()
        if renewer.is_alive():
            renewer.join()
        with suppress(OSError):  # it then expires
            lease.release()


class _Lease:
    """The files LOCK_FILE-MACHINE-PID-ID. A renewal creates a new one and deletes the last."""

    def __init__(self, lock_file: Location) -> None:
        self._lock_file = lock_file
        self._own_files: list[Location] = []
        self._first_seen: dict[str, float] = {}

    def acquire(self) -> None:
        delay = 0.05
        is_logged = False
        while True:
            if not self._is_contended():
                self.renew()
                if not self._is_contended():
                    return
                self.release()
            if not is_logged:
                _log_wait(self._lock_file)
                is_logged = True
            # Jitter separates processes that created their leases at the same moment.
            time.sleep(random.SystemRandom().uniform(0, delay))
            delay = min(2 * delay, MAX_POLL_SECONDS)

    def renew(self) -> None:
        file = self._lock_file.append_suffix(f"-{_get_machine_id()}-{os.getpid()}-{unique_name()}")
        self._own_files.append(file)
        with file.open("wb"):
            pass
        while len(self._own_files) > 1:
            self._own_files[0].remove()
            del self._own_files[0]

    def release(self) -> None:
        while self._own_files:
            self._own_files.pop().remove()

    def _is_contended(self) -> bool:
        """Return whether another process has a live lease. Delete expired ones."""
        directory = self._lock_file.parent
        pattern = re.escape(self._lock_file.name) + r"-(\w+)-(\d+)-\w+"
        is_contended = False
        for name in directory.children():
            match = re.fullmatch(pattern, name)
            if not match or directory / name in self._own_files:
                continue
            age = time.monotonic() - self._first_seen.setdefault(name, time.monotonic())
            is_dead = match[1] == _get_machine_id() and not psutil.pid_exists(int(match[2]))
            if is_dead or age > EXPIRY_SECONDS:
                (directory / name).remove()
            else:
                is_contended = True
        return is_contended


def describe_machine() -> list[str | int]:
    """Identify the set of processes that this one can see by their ids."""
    # Containers may share a host name and still not see one another's processes.
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return [socket.gethostname(), namespace, round(psutil.boot_time() / 60)]


def _get_machine_id() -> str:
    return hashlib.sha256(repr(describe_machine()).encode()).hexdigest()[:12]
