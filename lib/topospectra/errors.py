"""Failures that a user can act on. Each carries the exit code that a scheduler sees."""

from typing import Self

INTERRUPTED = 130


class TopospectraError(Exception):
    """Base of every error that topospectra raises on purpose."""

    exit_code = 1
    result: object = None
    """What a command that carries on past failures got done."""

    def with_result(self, result: object) -> Self:
        self.result = result
        return self


class UsageError(TopospectraError, ValueError):
    """An option is unknown, out of range or does not fit the graph."""

    exit_code = 2


class DataError(TopospectraError, ValueError):
    """The input is missing, malformed or ambiguous."""

    exit_code = 3


class NotPublishedError(DataError):
    """The publisher does not have the file, or not yet."""

    exit_code = 4


class HeldBackError(TopospectraError):
    """A snapshot is so much smaller than the one before that it was not stored."""

    exit_code = 5


class ConvergenceError(TopospectraError):
    """An iteration did not reach its tolerance."""

    exit_code = 6


class LimitError(TopospectraError):
    """The input or the request is past a stated limit."""

    exit_code = 7


def exit_code_of(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    kind = LimitError if isinstance(error, MemoryError) else type(error)
    return getattr(kind, "exit_code", TopospectraError.exit_code)


def require(condition: object, message: str) -> None:
    """Raise a `UsageError` unless `condition` holds."""
    if not condition:
        raise UsageError(message)
