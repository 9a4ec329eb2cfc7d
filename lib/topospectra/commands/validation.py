"""Applies `options.convert_value` to the commands' arguments and the settings classes' fields."""

import functools
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, cast

from topospectra.errors import require
from topospectra.options import convert_value, get_cached_type_hints


def validate_arguments[**P, R](command: Callable[P, R]) -> Callable[P, R]:
    """Convert each keyword-only argument of `command` to its annotated type, or raise UsageError.

    Positional parameters are graphs or paths, which are validated when they are opened.
    """
    code = command.__code__
    names = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]

    @functools.wraps(command)
    def call_command(*arguments: P.args, **keywords: P.kwargs) -> R:
        for name in names:
            if name in keywords:
                keywords[name] = convert_value(name, keywords[name], command.__annotations__[name])
        return command(*arguments, **keywords)

    cast("Any", call_command).__kwdefaults__ = command.__kwdefaults__
    return call_command


class ValidatedSettings:
    """Base of the settings dataclasses. Field types are validated before `__post_init__` runs."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if validate_ranges := vars(cls).get("__post_init__"):

            def validate_settings(self: ValidatedSettings) -> None:
                _convert_fields(self)
                validate_ranges(self)

            cast("Any", cls).__post_init__ = validate_settings

    def __post_init__(self) -> None:
        _convert_fields(self)


def _convert_fields(settings: Any) -> None:
    hints = get_cached_type_hints(cast("Any", type(settings)))
    for field in fields(settings):
        value = getattr(settings, field.name)
        if is_dataclass(value):
            _convert_fields(value)
        else:
            converted = convert_value(field.name, value, hints[field.name])
            object.__setattr__(settings, field.name, converted)  # the dataclass is frozen


def require_count(option: str, value: int | None, minimum: int = 1) -> None:
    """Require None, or an integer of at least `minimum`."""
    count = convert_value(option.lstrip("-").replace("-", "_"), value, int | None)
    require(count is None or count >= minimum, f"{option} must be at least {minimum}, got {count}")


def require_fraction(option: str, value: float) -> None:
    """Require a value in the open interval (0, 1)."""
    require(0 < value < 1, f"{option} must lie between 0 and 1, got {value}")
