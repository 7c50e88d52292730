"""A tool's schema and calling convention, read from a Python function."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from toolhub.core.errors import InvalidArgumentsError, InvalidInputError
from toolhub.core.tools.context import ToolContext
from toolhub.core.tools.first_fault import to_first_fault
from toolhub.core.tools.typed_dicts import admit_typed_dicts
from toolhub.core.values.fields import describe


class _Untitled(GenerateJsonSchema):
    """Titles repeat the names, and a model pays for every token."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def unbound(function: Callable[..., Any]) -> Callable[..., Any]:
    """What a `partial` wraps, which has the name and the docstring."""
    return unbound(function.func) if isinstance(function, partial) else function


def name_of(function: Callable[..., Any]) -> str:
    inner = unbound(function)
    return getattr(function, "__name__", None) or getattr(inner, "__name__", type(inner).__name__)


def runs_as(kind: Callable[[Any], bool], function: Callable[..., Any]) -> bool:
    """Ask one of `inspect`'s questions of a function, or of a callable object's method."""
    return kind(function) or kind(type(unbound(function)).__call__)


def is_async(function: Callable[..., Any]) -> bool:
    return runs_as(inspect.iscoroutinefunction, function)


def takes_context(execute: Callable[..., Any]) -> bool:
    """Whether an `execute(params, context)` function wants its second argument."""
    try:
        inspect.signature(execute).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


class Signature:
    """Describes a typed function's parameters, and calls it with JSON arguments."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        # What a `partial` has bound is not the model's to see or to change.
        self._bound = function.keywords if isinstance(function, partial) else {}
        self._context: str | None = None
        self._names: dict[str, str] = {}
        try:
            self._model = self._build_model()
            self.parameters = self._model.model_json_schema(schema_generator=_Untitled)
        except (NameError, PydanticUserError) as error:
            cause = str(error).splitlines()[0]
            raise InvalidInputError(
                f"The parameters of {name_of(function)} have no schema: {cause}"
            ) from None
        del self.parameters["title"]
        # `note: str = None` is common, and pydantic would refuse the very value that is its default.
        self._none_by_default = {
            each.alias for each in self._model.model_fields.values() if each.default is None
        }

    def _build_model(self) -> Any:
        inner = unbound(self.function)
        annotated = inner if hasattr(inner, "__name__") else type(inner).__call__
        hints = get_type_hints(annotated, localns={"ToolContext": ToolContext}, include_extras=True)
        fields: dict[str, Any] = {}
        open_ended = False
        for name, parameter in inspect.signature(self.function).parameters.items():
            if name in self._bound:
                continue
            hint = hints.get(name, Any)
            if ToolContext in (hint, *get_args(hint)) or (name == "context" and name not in hints):
                self._context = name
            elif parameter.kind == parameter.VAR_KEYWORD:
                open_ended = True
            elif parameter.kind in (parameter.VAR_POSITIONAL, parameter.POSITIONAL_ONLY):
                raise InvalidInputError(f"Tools take arguments by name, but {name!r} is positional only.")
            else:
                # Numbered fields let a parameter be called `schema`, `json` or `_id`.
                field = f"field_{len(fields)}"
                self._names[field] = name
                admit_typed_dicts(hint)
                fields[field] = _field(name, to_first_fault(hint), parameter.default)
        config = ConfigDict(extra="allow" if open_ended else "forbid", regex_engine="python-re")
        return create_model("Arguments", __config__=config, **fields)

    @property
    def takes_context(self) -> bool:
        return self._context is not None

    def convert(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """JSON arguments as the annotated types: dates, enums, dataclasses and the like."""
        given = {
            name: value
            for name, value in arguments.items()
            if value is not None or name not in self._none_by_default
        }
        try:
            values = self._model.model_validate(given)
        except ValidationError as error:
            raise InvalidArgumentsError(f"Argument {describe(error, values=False)}.") from None
        return {name: getattr(values, field) for field, name in self._names.items()} | (
            values.model_extra or {}
        )

    def __call__(self, arguments: dict[str, Any], context: ToolContext | None = None) -> Any:
        extra = {self._context: context} if self._context else {}
        return self.function(**self.convert(arguments) | self._bound | extra)


def _field(name: str, hint: Any, default: Any) -> Any:
    if isinstance(default, FieldInfo):
        return Annotated[hint, default, Field(alias=name)]
    return hint, Field(... if default is inspect.Parameter.empty else default, alias=name)
