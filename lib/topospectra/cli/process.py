"""Settings for a process that runs one command and nothing else."""

import atexit
import gc
import io
import os
import signal
import socket
import stat
import sys
import threading
import time
from collections.abc import Buffer
from importlib.abc import MetaPathFinder

from topospectra.cli import display
from topospectra.termination import SIGNALS, Terminated, run_exit_callbacks

# Seconds to clean up after Ctrl-C or SIGTERM.
# The next run removes what is left, as it does after a kill.
GRACE, GRACE_WITH_SPARK = 1.5, 15
EXIT_CALLBACK_TIMEOUT_SECONDS = 5


def take_over() -> None:
    # Importing makes some 400,000 objects that all live to the end: searching them is wasted.
    gc.set_threshold(600_000)
    atexit.register(gc.freeze)
    # A thread that draws figures would keep those that call kernels waiting 5 ms at each call.
    sys.setswitchinterval(1e-4)
    # OpenBLAS's idle threads would spin for a tenth of a second, on the cores that ours need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    sys.meta_path.insert(0, _PandasOnlyForSpark())
    threading.Thread(target=_leave_after_interrupt, args=_wake_up_sockets(), daemon=True).start()


class _PandasOnlyForSpark(MetaPathFinder):
    """Arrow imports pandas, if it can, only to see that an array is not pandas'."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas" and "pyspark" not in sys.modules:
            raise ModuleNotFoundError(name=name)


def _wake_up_sockets() -> tuple[socket.socket, socket.socket]:
    """Python's handlers wait for a kernel or a library to return, but this is written at once."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    return reader, writer


def _leave_after_interrupt(reader: socket.socket, _kept_open: socket.socket) -> None:
    while (signal_number := reader.recv(1)[0]) not in (signal.SIGINT, *SIGNALS):
        pass
    time.sleep(GRACE_WITH_SPARK if "pyspark" in sys.modules else GRACE)
    error = KeyboardInterrupt() if signal_number == signal.SIGINT else Terminated(signal_number)
    callbacks = threading.Thread(target=run_exit_callbacks, args=[error], daemon=True)
    callbacks.start()
    callbacks.join(EXIT_CALLBACK_TIMEOUT_SECONDS)
    display.show_error(str(error) or "interrupted")
    os._exit(128 + signal_number)


def ignore_closed_pipes() -> None:
    """Discard output once its reader, such as `head`, has exited. The command still finishes."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        mode = os.fstat(stream.fileno()).st_mode
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            stream.flush()
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            encoding = stream.encoding
            setattr(sys, name, io.TextIOWrapper(pipe, encoding, stream.errors, line_buffering=True))


class _Pipe(io.FileIO):
    def write(self, data: Buffer, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError, ConnectionResetError:
            return memoryview(data).nbytes
