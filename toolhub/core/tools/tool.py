"""A tool: its definition, its function and its declared options."""

import inspect
import json
import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Annotated, Any, Unpack, overload

from pydantic import AfterValidator, Field, InstanceOf

from toolhub.core.errors import InvalidInputError
from toolhub.core.schemas.schema import Schema, schema_for
from toolhub.core.secrets.sensitive import refuse_unmatched
from toolhub.core.tools.access import hinted_access
from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.context import ToolContext
from toolhub.core.tools.options import Options, Settings
from toolhub.core.tools.signatures import Signature, is_async, name_of, runs_as, takes_context, unbound
from toolhub.core.values.fields import Flag, ToolName, checking
from toolhub.core.values.jsonvalues import digest, storable

Function = Callable[..., Any]
DEFINITION = ("description", "parameters", "title", "output_schema", "annotations")
_DEFERRED = (inspect.iscoroutinefunction, inspect.isasyncgenfunction, inspect.isgeneratorfunction)


class ToolOptions(Options, total=False):
    title: str | None
    output_schema: dict[str, Any] | None
    annotations: dict[str, Any] | None
    check: Callable[[dict[str, Any]], object] | None
    needs_setup: str | None
    fill_defaults: bool


class Tool(Settings):
    """Something an agent can call. `execute(params, context)` may be async, and may omit `context`.

    `check(params)` refuses arguments by raising, before anyone is asked to approve them.
    `needs_setup` says what is missing, and keeps the tool from agents meanwhile.
    With `fill_defaults=False` it gets only the arguments that were sent, and none of its schema's defaults.
    """

    name: ToolName
    description: Annotated[str, AfterValidator(storable)] = ""
    parameters: dict[str, Any]
    execute: Function = Field(repr=False)
    conditions: list[InstanceOf[Condition]] = Field(default_factory=list)
    title: str | None = None
    output_schema: dict[str, Any] | None = None
    annotations: dict[str, Any] | None = None
    check: Function | None = Field(default=None, repr=False)
    needs_setup: str | None = None
    fill_defaults: Flag = True

    def __init__(
        self,
        name: str,
        description: str = "",
        parameters: dict[str, Any] | None = None,
        execute: Function | None = None,
        **options: Unpack[ToolOptions],
    ) -> None:
        values: dict[str, Any] = {"name": name, "description": description, "execute": execute, **options}
        values["parameters"] = {"type": "object"} if parameters is None else parameters
        self._define(values)
        self.verify_sensitive(self.sensitive)

    def _define(self, values: dict[str, Any]) -> None:
        name = values["name"]
        with checking(f"Tool {name!r}"):
            super().__init__(**values)
        try:
            respelled = self.argument_schema.respelled  # a broken schema fails here, not at the first call
        except InvalidInputError as error:
            raise InvalidInputError(f"Tool {name!r} has invalid parameters: {error}.") from None
        if respelled:  # clients and model APIs refuse the old spellings too
            vars(self)["parameters"] = deepcopy(respelled)
        if "access" not in values:
            vars(self)["access"] = hinted_access(self.annotations)
        if self.check and any(runs_as(kind, self.check) for kind in _DEFERRED):
            raise InvalidInputError(
                f"Tool {name!r}: `check` must be a plain function. An async one, or a generator, would "
                "never run, and so would refuse nothing."
            )
        if runs_as(inspect.isasyncgenfunction, self.function):
            raise InvalidInputError(f"Tool {name!r} is an async generator. Return its result; do not yield.")

    def verify_sensitive(self, names: Sequence[str]) -> None:
        if names:
            may_ask = (
                self.execute.takes_context if isinstance(self.execute, Signature) else self._takes_context
            )
            refuse_unmatched(self.name, names, self.parameters, may_ask=may_ask)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Tool({self.name!r})"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the plain function, as a unit test would. No gate is asked and nothing is recorded."""
        return self.function(*args, **kwargs)

    @property
    def function(self) -> Function:
        return self.execute.function if isinstance(self.execute, Signature) else self.execute

    @property
    def given_options(self) -> dict[str, Any]:
        """The options that were spelled out, as opposed to left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set & Options.__annotations__.keys()}

    def with_options(self, **options: Any) -> "Tool":
        if not options:
            return self
        # Not through `__init__`: an operator's stray `sensitive` name must not break the tool.
        changed = Tool.__new__(Tool)
        given = {name: getattr(self, name) for name in self.model_fields_set}
        changed._define(given | options)  # noqa: SLF001 - the same class
        return changed

    @cached_property
    def argument_schema(self) -> Schema:
        return schema_for(self.parameters, fill_defaults=self.fill_defaults)

    @cached_property
    def is_async(self) -> bool:
        return is_async(self.function)

    @cached_property
    def _takes_context(self) -> bool:
        return takes_context(self.execute)

    def invoke(self, arguments: dict[str, Any], context: ToolContext) -> Any:
        return self.execute(arguments, context) if self._takes_context else self.execute(arguments)

    @cached_property
    def token_cost(self) -> int:
        """About how many tokens of a model's context the definition takes."""
        return token_cost(self.name, self.description, self.parameters)

    @cached_property
    def definition_digest(self) -> str:
        return digest([getattr(self, name) for name in DEFINITION])

    @cached_property
    def declaration(self) -> dict[str, Any]:
        """All of the tool but its code, ready for JSON."""
        return {name: getattr(self, name) for name in (*DEFINITION, "needs_setup", "fill_defaults")} | {
            "settings": self.model_dump(mode="json", include=set(Settings.model_fields)),
            "conditions": [
                {"type": each.type, "text": each.text, "python": not isinstance(each.predicate, str)}
                for each in self.conditions
            ],
        }


def token_cost(name: str, description: str, parameters: dict[str, Any]) -> int:
    schema = json.dumps(parameters, separators=(",", ":"), ensure_ascii=False)
    return sum(math.ceil(len(text) / 4) for text in (name, description, schema)) + 20


@overload
def tool(
    function: Function,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[ToolOptions],
) -> Tool: ...
@overload
def tool(
    *, name: str | None = None, description: str | None = None, **options: Unpack[ToolOptions]
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    **options: Unpack[ToolOptions],
) -> Tool | Callable[[Function], Tool]:
    """Make a Tool of a function: its name, docstring and annotations become the definition."""

    def decorate(function: Function) -> Tool:
        if not callable(function):
            raise InvalidInputError(f"A tool is a Tool or a function, not {function!r}.")
        signature = Signature(function)
        text = (inspect.getdoc(unbound(function)) or "") if description is None else description
        return Tool(name or name_of(function), text, signature.parameters, signature, **options)

    return decorate if function is None else decorate(function)


def as_tool(candidate: Tool | Function) -> Tool:
    return candidate if isinstance(candidate, Tool) else tool(candidate)
