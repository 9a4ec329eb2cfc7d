"""Where tasks leave arrays for one another: in memory locally, in the work folder on a cluster."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.files import Location, delete_files, unique_name
from topospectra.kernels.jit import read_only

# Named flat arrays, of any lengths: NumPy for numbers, Arrow for text. They are read-only.
Arrays = dict[str, Any]


class Ref(ABC):
    """A small handle on arrays in a depot."""

    @abstractmethod
    def get(self) -> Arrays: ...


class Depot(ABC):
    @abstractmethod
    def put_all(self, bundles: Iterable[Arrays], name: str | None = None) -> list[Ref]:
        """Keep bundles that have the same names and types. They are dropped together.

        Under a `name` they appear whole or not at all, and `find` gives them to a later run.
        """

    @abstractmethod
    def find(self, count: int) -> dict[str, list[Ref]]:
        """Return what earlier runs put under names, `count` bundles under each."""

    @abstractmethod
    def drop(self, refs: Sequence[Ref]) -> None: ...

    def put(self, arrays: Arrays) -> Ref:
        return self.put_all([arrays])[0]


@dataclass
class _Held(Ref):
    arrays: Arrays

    def get(self) -> Arrays:
        return dict(self.arrays)

    def __setstate__(self, state: dict[str, Arrays]) -> None:
        # Unpickled arrays are writable, and Numba would compile each kernel again for them.
        self.arrays = {name: _read_only(array) for name, array in state["arrays"].items()}


class MemoryDepot(Depot):
    def put_all(self, bundles: Iterable[Arrays], name: str | None = None) -> list[Ref]:
        return [
            _Held({key: _read_only(array) for key, array in arrays.items()}) for arrays in bundles
        ]

    def find(self, count: int) -> dict[str, list[Ref]]:
        return {}

    def drop(self, refs: Sequence[Ref]) -> None:
        for ref in refs:
            assert isinstance(ref, _Held)
            ref.arrays = {}


def _read_only(array: Any) -> Any:
    return read_only(array) if isinstance(array, np.ndarray) else array


@dataclass(frozen=True)
class _Filed(Ref):
    file: Location
    batch: int
    copies: Callable[[], str] | None

    def get(self) -> Arrays:
        if self.file.is_local:
            return self._read(pa.memory_map(self.file.path))
        if self.copies:
            return self._read(pa.memory_map(self._local_copy(self.copies())))
        with self.file.open(cache_type="none") as file:
            return self._read(file)

    def _read(self, source: Any) -> Arrays:
        options = pa.ipc.IpcReadOptions(use_threads=False)
        batch = pa.ipc.open_file(source, options=options).get_batch(self.batch)
        arrays = {name: batch[name].values for name in batch.schema.names}
        return {
            name: array if pa.types.is_large_string(array.type) else array.to_numpy()
            for name, array in arrays.items()
        }

    def _local_copy(self, folder: str) -> str:
        path = os.path.join(folder, hashlib.sha256(self.file.path.encode()).hexdigest())
        if not os.path.exists(path):
            with Location.of(path).replacement() as draft:
                os.makedirs(folder, exist_ok=True)
                self.file.system.get_file(self.file.path, draft.path)
        return path


@dataclass(frozen=True)
class FolderDepot(Depot):
    """Arrow files, mapped into memory, so that all tasks on a machine share one copy.

    Every write has a new name and only a finished task returns its refs, so a task that dies or
    runs twice leaves nothing that another could read.
    """

    folder: Location
    copies: Callable[[], str] | None = None  # gives the folder for local copies of remote files

    def put_all(self, bundles: Iterable[Arrays], name: str | None = None) -> list[Ref]:
        file = self.folder / f"{name or unique_name()}.arrow"
        count, writer = 0, None
        with ExitStack() as stack:
            target = stack.enter_context(file.replacement()) if name else file
            sink = stack.enter_context(target.open("wb"))
            for arrays in bundles:
                batch = pa.record_batch({key: _as_one_row(array) for key, array in arrays.items()})
                writer = writer or stack.enter_context(pa.ipc.new_file(sink, batch.schema))
                writer.write_batch(batch)
                count += 1
        return self._refs(file, count)

    def find(self, count: int) -> dict[str, list[Ref]]:
        names = [name for name in self.folder.children() if not name.startswith(".")]
        return {
            name.removesuffix(".arrow"): self._refs(self.folder / name, count) for name in names
        }

    def _refs(self, file: Location, count: int) -> list[Ref]:
        # Each reader of a shared file wants only its own slice.
        return [_Filed(file, batch, self.copies if count == 1 else None) for batch in range(count)]

    def drop(self, refs: Sequence[Ref]) -> None:
        files = {ref.file.path: ref.file for ref in refs if isinstance(ref, _Filed)}
        delete_files(list(files.values()))


def _as_one_row(array: Any) -> pa.Array:
    return pa.LargeListArray.from_arrays([0, len(array)], pa.array(array))
