"""A pipeline's status file, which tells a scheduler how a run ended."""

import json
from contextlib import ExitStack, suppress
from typing import Any, Self

from topospectra.commands.running import now
from topospectra.commands.steps import Step
from topospectra.errors import exit_code_of, require
from topospectra.files import Location, without_secrets
from topospectra.locks import acquire_lock
from topospectra.termination import Terminated, register_exit_callback


class StatusFile:
    """Records the outcome of the `with` block, once `open` has been called inside it."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._started = now()
        self._file: Location | None = None
        self._stack = ExitStack()

    def open(self, file: Location) -> None:
        """Wait for any run that uses the same file, since a status can describe only one."""
        self._stack.enter_context(acquire_lock(file.parent, file.name))
        require(
            _is_replaceable(file),
            f"{file} is not a status file of topospectra: move it, or change --status",
        )
        self._file = file
        self._stack.enter_context(register_exit_callback(self._write_outcome))
        file.write_json({"state": "running", "started": self._started})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        with self._stack:
            self._write_outcome(error)

    def _write_outcome(self, error: BaseException | None) -> None:
        if not self._file:
            return
        status: dict[str, Any] = {"state": "succeeded", "started": self._started, "exit_code": 0}
        if error is not None:
            exit_code = error.exit_code if isinstance(error, Terminated) else exit_code_of(error)
            cause = without_secrets(str(error) or type(error).__name__)
            status |= {"state": "failed", "exit_code": exit_code, "error": cause}
        rows = [step.as_row() for step in self.steps if step.status != "present"]
        try:
            self._file.write_json(status | {"finished": now(), "steps": rows})
        except OSError:
            # On a full disk, the error that ended the run says more.
            if error is None:
                raise


def _is_replaceable(file: Location) -> bool:
    """An empty file, as from mktemp, holds nothing to lose."""
    if not file.exists():
        return True
    if not file.is_file():
        return False
    with suppress(ValueError), file.open() as stream:
        if not (content := stream.read()):
            return True
        status = json.loads(content)
        return isinstance(status, dict) and {"state", "started"} <= status.keys()
    return False
