"""Finding a model by its name, and settling its parameters."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import pydantic

from topospectra.errors import UsageError, require
from topospectra.models.base import USUAL_NODES, Model, Target
from topospectra.options import model_names, require_choice, suggestion


def model_named(name: str) -> type[Model]:
    require_choice("the model", name, model_names())
    module = import_module(f"topospectra.models.catalog.{name.replace('-', '_')}")
    [model] = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Model)
        if value.__module__ == module.__name__
    ]
    return model


def configured(
    name: str,
    given: Mapping[str, Any],
    *,
    nodes: int | None = None,
    degree: float | None = None,
    like: Callable[[bool], Target] | None = None,
) -> Model:
    """Fit what is not `given`. `like` gives the target for a directed or an undirected model."""
    kind = model_named(name)
    has_nodes = "nodes" in kind.model_fields
    require(not degree or kind.usual_degree, f"{name} sets its own degrees: leave out --degree")
    require(not (nodes and "nodes" in given), "give the nodes once")
    given = dict(given) | ({"nodes": nodes} if nodes and has_nodes else {})
    draft = _validated(name, kind, given)
    if like:
        target = like(kind.directed)
    else:
        size = nodes or getattr(draft, "nodes", USUAL_NODES)
        target = Target(size, degree or kind.usual_degree or 0, degree is not None)
    fitted = draft.fit(target)
    if degree or (nodes and not has_nodes):
        option = "--degree" if degree else "--nodes"
        for parameter in (fitted.keys() & given) - {"nodes"}:
            raise UsageError(f"{option} sets {name}'s {parameter}: give one or the other")
    size_only = {"nodes": target.nodes} if has_nodes else {}
    model = _validated(name, kind, size_only | fitted | given, fitted.keys() - given.keys())
    try:
        model.check()
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    return model


def _validated(name: str, kind: type[Model], values: Mapping[str, Any], fitted: Any = ()) -> Model:
    known = list(kind.model_fields)
    for parameter in values:
        hint = suggestion(parameter, known) or f"; it has {', '.join(known)}"
        require(parameter in known, f"{name} has no parameter {parameter!r}{hint}")
    try:
        return kind(**values)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        parameter, rule = str(first["loc"][0]), first["msg"].removeprefix("Input ")
        subject = "this size and degree would need " * (parameter in fitted)
        meaning = kind.model_fields[parameter].description
        raise UsageError(
            f"{name}: {subject}{parameter}={first['input']}, which {rule}. {meaning}"
        ) from None


def described(name: str | None) -> list[dict[str, Any]]:
    """Return a row for each model, or for each parameter of one."""
    if name is None:
        return [
            {"model": own, "description": (model_named(own).__doc__ or "").splitlines()[0]}
            for own in model_names()
        ]
    model = configured(name, {})
    return [
        {"parameter": own, "default": str(getattr(model, own)), "description": field.description}
        for own, field in type(model).model_fields.items()
    ]
