"""The command line. It only parses, calls the function of the same name, and prints."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from cyclopts import CycloptsError

from topospectra import progress
from topospectra.cli import display
from topospectra.cli.parser import build_parser
from topospectra.cli.process import ignore_closed_pipes, take_over
from topospectra.errors import TopospectraError, UsageError, exit_code_of
from topospectra.files import without_secrets
from topospectra.results.result import Result
from topospectra.termination import Terminated, handle_termination


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    if arguments is None:
        take_over()
    ignore_closed_pipes()
    try:
        command, bound, _ = build_parser().parse_args(arguments, exit_on_error=False)
    except CycloptsError as error:
        if "--json" in (sys.argv if arguments is None else arguments):
            display.show_json(None, without_secrets(str(error)), UsageError.exit_code)
        return UsageError.exit_code
    as_json = bound.kwargs.get("json")
    result, cause, exit_code = _run(partial(command, *bound.args, **bound.kwargs))
    if as_json:
        display.show_json(result, cause, exit_code)
    elif result is not None:
        display.show_result(result)
    if cause:
        display.show_error(cause)
    return exit_code


def _run(command: Callable[[], object]) -> tuple[Result | None, str | None, int]:
    try:
        with handle_termination(), display.stage_watcher() as watcher, progress.watched_by(watcher):
            result = command()
    except Terminated as error:
        return None, str(error), error.exit_code
    except (TopospectraError, OSError, MemoryError, KeyboardInterrupt) as error:
        causes = {MemoryError: f"out of memory. {error}", KeyboardInterrupt: "interrupted"}
        cause = next((text for kind, text in causes.items() if isinstance(error, kind)), error)
        return getattr(error, "result", None), without_secrets(str(cause)), exit_code_of(error)
    if not isinstance(result, Result):
        return None, None, 0
    return result, None, int(result.run.get("failed", False))
