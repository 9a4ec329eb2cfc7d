"""Numba's private interfaces. Check this module when Numba is upgraded."""

import pickle
from collections.abc import Callable
from typing import Any

import llvmlite
import numba
from numba.core import caching, cgutils, compiler, event, serialize
from numba.cpython.unsafe.numbers import trailing_zeros

from topospectra.kernels import cache

__all__ = ["add_compile_listener", "cgutils", "create_dispatcher", "trailing_zeros"]

# The environment settings that change the generated code.
_CODEGEN_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def create_dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    """Return `numba.njit(function)`, without reference counting and with our disk cache."""
    dispatcher = numba.njit(_nrt=False, **options)(function)
    if cache.is_cacheable(function):
        dispatcher._cache = _DispatcherCache(function)
    return dispatcher


def add_compile_listener(callback: Callable[[str], None]) -> None:
    """Call `callback` with the module name of each function that is compiled, not loaded."""

    class CompileListener(event.Listener):  # type: ignore[misc]
        def on_start(self, compile_event: Any) -> None:
            callback(compile_event.data["dispatcher"].__module__ or "")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", CompileListener())


class _DispatcherCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if payload := cache.load_entry(self._create_key(signature, context.codegen())):
            return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Dynamic globals are addresses, which are valid only in this process.
        if not result.library.has_dynamic_globals:
            key = self._create_key(signature, result.codegen)
            cache.save_entry(key, serialize.dumps(result._reduce()))

    def _create_key(self, signature: Any, codegen: Any) -> cache.EntryKey:
        function = self._function
        variant = (
            function.__code__.co_firstlineno,
            [serialize.dumps(cell.cell_contents) for cell in function.__closure__ or ()],
            _describe_type(signature),
            codegen.magic_tuple(),  # the target triple, the processor and its features
            (numba.__version__, llvmlite.__version__),
            [getattr(numba.config, name, None) for name in _CODEGEN_SETTINGS],
        )
        return cache.EntryKey(f"{function.__module__}.{function.__name__}", repr(variant))


def _describe_type(value: Any) -> object:
    """Include a NamedTuple's field names, which its type's name omits and compiled code uses."""
    if isinstance(value, tuple | numba.types.BaseTuple):
        members = [_describe_type(member) for member in value]
        return str(value), getattr(value, "fields", ()), members
    return str(value)
