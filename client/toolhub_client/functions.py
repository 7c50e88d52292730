"""`@hub.governed`: a function that asks the hub before it runs."""

import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from toolhub_client.api import Json
from toolhub_client.connection import Connection
from toolhub_client.edits import merge_edit, rebuild, unfit_edit
from toolhub_client.hints import hints_of, schema_of, signature_of
from toolhub_client.local_calls import LocalCall, call_local_tool, declare
from toolhub_client.steps import Steps
from toolhub_client.values import to_json


def govern_function(
    hub: Connection, function: Callable[..., Any], name: str | None, requires_approval: bool
) -> Callable[..., Any]:
    _check(function, name)
    governed = _GovernedFunction(hub, function, name or function.__name__, requires_approval)

    if inspect.iscoroutinefunction(function):

        @functools.wraps(function)
        async def call_async(*args: Any, **kwargs: Any) -> Any:
            return await hub.arun(governed.call(args, kwargs))

        return call_async

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return hub.run(governed.call(args, kwargs))

    return call


def _check(function: Any, name: str | None) -> None:
    if not (inspect.isfunction(inspect.unwrap(function)) or inspect.ismethod(function)) or isinstance(
        function, staticmethod | classmethod
    ):
        raise TypeError(
            f"`governed` takes a function or a method, not a {type(function).__name__}. "
            "Put it directly above the `def`, under any other decorator."
        )
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(
            f"{function.__name__} is a generator, which has no one moment when it runs and no one result. "
            "Govern a function that returns a list."
        )
    if not name and function.__name__ == "<lambda>":
        raise TypeError("A lambda has no name for its tool. Give one: `governed(function, name=...)`.")


class _GovernedFunction:
    def __init__(
        self, hub: Connection, function: Callable[..., Any], name: str, requires_approval: bool
    ) -> None:
        self._hub = hub
        self._function = function
        self._name = name
        self._requires_approval = requires_approval
        self._is_declared = False
        self._signature = signature_of(function)
        first = next(iter(self._signature.parameters), None)
        is_method = "." in function.__qualname__.rpartition("<locals>.")[2] and first in ("self", "cls")
        # The hub sees all but a method's instance.
        self._parameters = list(self._signature.parameters.values())[is_method:]

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps[Any]:
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self._function.__qualname__}() {error}") from None
        bound.apply_defaults()
        own = self._by_name(bound)
        shown = to_json(own)

        def invoke(edit: Json | None) -> Any:
            if edit is None:
                return self._function(*args, **kwargs)
            self._apply(bound, own, shown, edit)
            return self._function(*bound.args, **bound.kwargs)

        # A hub that has forgotten the tool must not run it unasked.
        if self._requires_approval or not self._is_declared:
            yield from declare(self._hub, [self._declaration()])
            self._is_declared = True
        ending = yield from call_local_tool(self._hub, LocalCall(self._name, shown, invoke))
        return ending.replacement if ending.is_replaced else ending.own

    def _by_name(self, bound: inspect.BoundArguments) -> dict[str, Any]:
        """Rules see `**options` by their own names, as the caller wrote them."""
        own: dict[str, Any] = {}
        for parameter in self._parameters:
            value = bound.arguments[parameter.name]
            named = value if parameter.kind is Parameter.VAR_KEYWORD else {parameter.name: value}
            if twice := named.keys() & own.keys():
                raise TypeError(f"{self._name}() got two arguments named {min(twice)!r}, and rules see one.")
            own |= named
        return own

    def _apply(self, bound: inspect.BoundArguments, own: dict[str, Any], shown: Json, edit: Json) -> None:
        hints = self._hints()

        def convert(name: str, value: Any) -> Any:
            try:
                return rebuild(value, own.get(name), hints.get(name))
            except Exception as error:
                raise unfit_edit(f"{name!r}: {error}.") from error

        values = merge_edit(own, shown, edit, convert)
        for parameter in self._parameters:
            name = parameter.name
            if parameter.kind is Parameter.VAR_KEYWORD:
                bound.arguments[name], values = values, {}
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                bound.arguments[name] = values.pop(name, ())
            elif name in values or parameter.default is not Parameter.empty:
                bound.arguments[name] = values.pop(name, parameter.default)
            else:
                raise unfit_edit(f"{name!r} is missing.")
        if values:
            raise unfit_edit(f"it takes no {min(values)!r}.")

    def _hints(self) -> dict[str, Any]:
        hints = hints_of(self._function)
        for parameter in self._parameters:
            if parameter.kind is Parameter.VAR_POSITIONAL:
                item: Any = hints.get(parameter.name, Any)
                hints[parameter.name] = tuple[item, ...]
        return hints

    def _declaration(self) -> Json:
        hints = self._hints()
        named = [each for each in self._parameters if each.kind is not Parameter.VAR_KEYWORD]
        schema = {
            "type": "object",
            "properties": {each.name: schema_of(hints.get(each.name)) for each in named},
            "required": [
                each.name
                for each in named
                if each.default is Parameter.empty and each.kind is not Parameter.VAR_POSITIONAL
            ],
        }
        return {
            "name": self._name,
            "description": inspect.getdoc(self._function) or "",
            "parameters": schema,
            "annotations": {"destructiveHint": True} if self._requires_approval else None,
        }
