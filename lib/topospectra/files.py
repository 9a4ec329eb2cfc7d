"""Paths on any file system that fsspec knows."""

import errno
import glob
import json
import os
import posixpath
import re
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import IO, Any, Self

import fsspec
from fsspec.implementations.local import LocalFileSystem

from topospectra.errors import UsageError

_HDFS_PROTOCOLS = {"hdfs", "webhdfs"}
# Hadoop prints URLs as hdfs:/x, and pathlib collapses s3://x to s3:/x.
_SINGLE_SLASH_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/(?!/)(.*)", re.DOTALL)
# In Azure's URLs, the part before the @ is a container.
_CREDENTIALS = re.compile(r"(\b(?:abfss?|wasbs?|az)://[a-z0-9$-]+@)|(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Location:
    """A file or folder. It can be pickled, so tasks take it to executors."""

    system: fsspec.AbstractFileSystem
    path: str
    root_url: str = ""  # scheme://authority, if `path` lacks the host or account

    @classmethod
    def of(cls, url: str | os.PathLike[str]) -> Self:
        text = os.fspath(url)
        if not is_url(text):
            return cls(LocalFileSystem(), os.path.abspath(os.path.expanduser(text)))
        try:
            full_url = _expand_single_slash(text)
            # Other processes write here too, so a cached listing would be wrong.
            system, path = fsspec.url_to_fs(full_url, use_listings_cache=False)
        except (ImportError, OSError, TypeError, ValueError) as error:
            cause = str(error)
            if text.startswith("dbfs:"):
                cause += ". On Databricks, use the mount at /dbfs"
            raise UsageError(without_secrets(f"cannot open {text}: {cause}")) from None
        location = cls(system, path)
        if location.is_web or location.is_local:
            return location
        return cls(system, path.rstrip("/") or path, _find_root_url(full_url, system))

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=posixpath.join(self.path, name))

    def __str__(self) -> str:
        return without_secrets(self.url)

    @property
    def name(self) -> str:
        return posixpath.basename(str(self))

    @property
    def parent(self) -> Self:
        return replace(self, path=posixpath.dirname(self.path))

    @property
    def is_local(self) -> bool:
        return isinstance(self.system, LocalFileSystem)

    @property
    def is_hdfs(self) -> bool:
        protocol = self.system.protocol
        return (protocol if isinstance(protocol, str) else protocol[0]) in _HDFS_PROTOCOLS

    @property
    def has_rename(self) -> bool:
        """Whether a move is one atomic rename. Elsewhere it is a copy and a deletion."""
        return self.is_local or self.is_hdfs

    @property
    def is_web(self) -> bool:
        return self.path.startswith(("http://", "https://"))

    @property
    def url(self) -> str:
        """A name from which `of` gives this location again. Unlike `str`, it keeps secrets."""
        if self.root_url:
            root_path = self.system._strip_protocol(f"{self.root_url}/").rstrip("/")
            return self.root_url + self.path.removeprefix(root_path)
        return self.path if self.is_local else str(self.system.unstrip_protocol(self.path))

    def exists(self) -> bool:
        return bool(self.system.exists(self.path))

    def is_file(self) -> bool:
        """The web is not asked."""
        return not self.is_web and bool(self.system.isfile(self.path))

    def children(self) -> list[str]:
        """Return the sorted names in this folder; none if there is none, or on the web."""
        if self.is_web or not self.system.isdir(self.path):
            return []
        try:
            paths = self.system.ls(self.path, detail=False)
        except FileNotFoundError:  # another process has just deleted it
            return []
        return sorted(posixpath.basename(path.rstrip("/")) for path in paths)

    def list_files(self) -> dict[str, dict[str, Any]]:
        """Return fsspec's details of each file, by the suffix that its path adds to `path`."""
        try:
            own_details = self.system.info(self.path)
        except FileNotFoundError, NotADirectoryError:
            return {}
        if own_details["type"] != "directory":
            return {"": own_details}
        details = self.system.find(self.path, detail=True)
        return {
            path.removeprefix(self.path): info
            for path, info in details.items()
            if info["type"] != "directory"
        }

    def append_suffix(self, suffix: str) -> Self:
        return replace(self, path=self.path + suffix)

    def open(self, mode: str = "rb", **hints: Any) -> IO[bytes]:
        # Object stores have no folders, and asking for one could create a bucket.
        if mode != "rb" and self.is_local:
            os.makedirs(self.parent.path, exist_ok=True)
        file: IO[bytes] = self.system.open(self.path, mode, **hints)
        return file

    def remove(self) -> None:
        """Delete this file or folder, if it is there."""
        with suppress(FileNotFoundError):
            if not self.exists():
                return
            if self.has_rename or not glob.has_magic(self.path):
                self.system.rm(self.path, recursive=True)
                return
            # fsspec would expand this path as a pattern. Some servers keep directories as objects.
            for path in sorted({self.path, *self.system.find(self.path, withdirs=True)})[::-1]:
                with suppress(FileNotFoundError):
                    self.system.rm_file(path)

    def copy_to(self, target: Location) -> None:
        """Make `target` a copy of this file or directory. No object is deleted to be replaced."""
        # Some servers list directories as objects, which a recursive copy would fail on.
        suffixes = self.list_files().keys()
        if not suffixes:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))
        old_suffixes = target.list_files().keys()
        if old_suffixes and ("" in suffixes) != ("" in old_suffixes):
            target.remove()  # a name cannot be both a file and a directory
        if self.has_rename:
            for suffix in suffixes:
                self.system.makedirs(target.append_suffix(suffix).parent.path, exist_ok=True)
                self.system.cp_file(self.path + suffix, target.path + suffix)
        else:
            sources = [self.path + suffix for suffix in suffixes]
            self.system.copy(sources, [target.path + suffix for suffix in suffixes])
        if "" not in {*suffixes, *old_suffixes}:
            delete_files([target.append_suffix(suffix) for suffix in old_suffixes - suffixes])

    def link_or_copy_to(self, target: Location) -> None:
        """Like `copy_to` a new `target`, but with a hard link where that is possible."""
        if self.is_local and self.is_file():
            os.makedirs(target.parent.path, exist_ok=True)
            with suppress(OSError):
                os.link(self.path, target.path, follow_symlinks=False)
                return
        self.copy_to(target)

    def move_to(self, target: Location, *, overwrite: bool = False) -> None:
        """Move this file or directory. Raise FileExistsError if `target` may not be replaced."""
        if not overwrite and target.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
        if not self.has_rename:
            self.copy_to(target)
            self.remove()
            return
        self.system.makedirs(target.parent.path, exist_ok=True)
        if not (self.is_file() and target.is_file()):
            if overwrite:
                target.remove()
        elif self.is_hdfs:
            _replace_hdfs_file(self, target)
            return
        (os.replace if self.is_local else self.system.mv)(self.path, target.path)

    def read_json(self) -> Any:
        with self.open() as file:
            return json.load(file)

    def write_json(self, value: object, *, exclusive: bool = False) -> None:
        """With `exclusive`, raise FileExistsError rather than replace a file."""
        text = json.dumps(value, indent=2, allow_nan=False) + "\n"
        with self.replacement(exclusive=exclusive) as temp_file, temp_file.open("wb") as file:
            file.write(text.encode())

    @contextmanager
    def replacement(self, *, exclusive: bool = False) -> Iterator[Location]:
        """Yield a temporary file that becomes this file, unless the block raises."""
        write = _write_local if self.is_local else _write_hdfs if self.is_hdfs else _write_object
        yield from write(self, exclusive)


def _write_local(target: Location, exclusive: bool) -> Iterator[Location]:
    temp_file = target.parent / f".{unique_name()}"
    try:
        yield temp_file
        _flush(temp_file.path)
        (os.link if exclusive else os.replace)(temp_file.path, target.path)
        _flush(target.parent.path)
    finally:
        temp_file.remove()


def _write_object(target: Location, exclusive: bool) -> Iterator[Location]:
    """Write a local file first: closing a remote one, even after an error, completes its upload."""
    with tempfile.TemporaryDirectory(prefix="topospectra-") as directory:
        temp_file = Location.of(directory) / "upload"
        yield temp_file
        if target.system.async_impl or not exclusive:
            options = {"mode": "create"} if exclusive else {}
            target.system.put_file(temp_file.path, target.path, **options)
        else:
            # Here fsspec's mode="create" would check and then write, which is not atomic.
            with temp_file.open() as source, target.open("xb") as file:
                file.write(source.read())


def _write_hdfs(target: Location, exclusive: bool) -> Iterator[Location]:
    """HDFS shows a file while it is written, and Arrow's client has no exclusive mode."""
    temp_directory = target.parent / f".{unique_name()}"
    temp_file = temp_directory / posixpath.basename(target.path)
    try:
        target.system.makedirs(temp_directory.path, exist_ok=True)
        yield temp_file
        try:
            # A rename into a directory is atomic, and fails if the name is taken. Given the
            # file's own path, Arrow would delete that file and try again.
            target.system.mv(temp_file.path, target.parent.path)
        except OSError:
            if not target.is_file():
                raise
            temp_file.move_to(target, overwrite=not exclusive)
    finally:
        temp_directory.remove()


def _replace_hdfs_file(source: Location, target: Location) -> None:
    """An HDFS rename does not overwrite, so keep the old file until the new one has its name."""
    backup = target.parent / f".{unique_name()}"
    try:
        target.system.mv(target.path, backup.path)
        target.system.mv(source.path, target.path)
    finally:
        if backup.exists() and not target.exists():
            target.system.mv(backup.path, target.path)
        backup.remove()


def delete_files(files: Sequence[Location]) -> None:
    """Delete files of one file system, by their literal paths."""
    if any(glob.has_magic(file.path) for file in files):
        # fsspec's batch deletion would expand these paths as patterns.
        for file in files:
            file.system.rm_file(file.path)
    elif files:
        files[0].system.rm([file.path for file in files])


def is_url(text: str) -> bool:
    return "://" in text or bool(_SINGLE_SLASH_URL.match(text))


def _expand_single_slash(url: str) -> str:
    """Read SCHEME:/PATH as an absolute path on the scheme's default host, if it has one."""
    if not (match := _SINGLE_SLASH_URL.match(url)):
        return url
    scheme, path = match.groups()
    is_known = scheme in fsspec.registry or scheme in fsspec.available_protocols()
    if scheme == "dbfs" or (is_known and fsspec.get_filesystem_class(scheme).root_marker == "/"):
        return f"{scheme}:///{path}"
    raise ValueError(f"write {scheme}://{path} for a URL, or ./{url} for a local path")


def _find_root_url(url: str, system: fsspec.AbstractFileSystem) -> str:
    """Return `url` up to its path, if fsspec's paths on `system` omit the authority."""
    match = re.match(r"[\w+.-]+://([^/?]+)", url)
    if not match or "::" in url[match.end() :] or "::" in match[1].partition("[")[0]:
        return ""  # no authority, or a chain of URLs
    return "" if match[1] in system._strip_protocol(f"{match[0]}/") else match[0]


def _flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def unique_name() -> str:
    return uuid.uuid4().hex[:16]


def without_secrets(text: str) -> str:
    """Drop the user, password and query from each URL in `text`."""
    text = _CREDENTIALS.sub(lambda match: match[1] or "", text)
    return re.sub(r"(https?://[^?\s]*)\?[^\s'\"]*", r"\1", text)
