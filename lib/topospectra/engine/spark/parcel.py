"""Sending values between driver and tasks, with their large arrays by way of the work folder.

A broadcast or a result passes through the JVM's heap and is unpickled by every Python worker. A
file is mapped once for each machine, is not capped by maxResultSize, and can be read when its turn
comes.
"""

import pickle
from typing import Any, NamedTuple

import numpy as np

from topospectra.engine.depot import Depot, Ref

LARGE_BYTES = 2**17


class Parcel(NamedTuple):
    pickled: bytes
    arrays: Ref | None

    @classmethod
    def of(cls, value: object, depot: Depot) -> Parcel:
        large: dict[str, np.ndarray] = {}

        def is_small(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < LARGE_BYTES:
                return True
            large[str(len(large))] = np.frombuffer(buffer.raw(), np.uint8)
            return False

        pickled = pickle.dumps(value, protocol=5, buffer_callback=is_small)
        return cls(pickled, depot.put(large) if large else None)

    def open(self) -> Any:
        buffers = self.arrays.get().values() if self.arrays else ()
        return pickle.loads(self.pickled, buffers=buffers)


def discard(parcels: list[Parcel], depot: Depot) -> None:
    depot.drop([parcel.arrays for parcel in parcels if parcel.arrays])
