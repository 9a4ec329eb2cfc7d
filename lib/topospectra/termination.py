"""Turning a termination signal into an exception, so that cleanup code runs."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGTERM, signal.SIGHUP)

_exit_callbacks: list[Callable[[BaseException], None]] = []


class Terminated(SystemExit):
    """If nothing catches it, the process exits with the code that a shell gives to the signal."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number
        self.exit_code = 128 + signal_number
        super().__init__(self.exit_code)

    def __str__(self) -> str:
        return f"terminated by {signal.Signals(self.signal_number).name}"


@contextmanager
def handle_termination() -> Iterator[None]:
    """Raise `Terminated` on each of `SIGNALS` that has no handler of the caller's."""
    is_terminating = False

    def raise_once(signal_number: int, _frame: object) -> None:
        nonlocal is_terminating
        # A process and its group are often both signalled. The second must not abort cleanup.
        if not is_terminating:
            is_terminating = True
            raise Terminated(signal_number)

    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [n for n in SIGNALS if is_main and signal.getsignal(n) == signal.SIG_DFL]
    try:
        for signal_number in unhandled:
            signal.signal(signal_number, raise_once)
        yield
    finally:
        for signal_number in unhandled:
            signal.signal(signal_number, signal.SIG_DFL)


@contextmanager
def register_exit_callback(callback: Callable[[BaseException], None]) -> Iterator[None]:
    """Call `callback` if the process has to exit inside this block, without unwinding."""
    _exit_callbacks.append(callback)
    try:
        yield
    finally:
        _exit_callbacks.remove(callback)


def run_exit_callbacks(error: BaseException) -> None:
    for callback in list(_exit_callbacks):
        callback(error)
