"""A form with an input for each argument. Types are kept, and what nobody touched stays as it was."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from toolhub.core.errors import InvalidArgumentsError
from toolhub.core.secrets.masking import MASK, is_secret
from toolhub.core.text.invisible import HIDDEN, hides
from toolhub.web.arguments.outline import Outline
from toolhub.web.templatetags.formats import pretty

_ABSENT: Any = object()
_MOST_INPUTS = 100
_WHOLE = "arguments"
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True)
class Input:
    field: str  # by position, since an argument's name may hold anything
    name: str
    outline: Outline
    required: bool
    value: Any = _ABSENT
    is_secret: bool = False

    @cached_property
    def type(self) -> str:
        """The value's own JSON type or, when there is no value to tell by, the declared one."""
        declared = self.outline.keywords.get("type")
        if isinstance(declared, list):
            declared = next((each for each in declared if each != "null"), None)
        if self.value == MASK and declared:
            return str(declared)
        return _TYPES.get(type(self.value)) or str(declared or "JSON")

    @cached_property
    def choices(self) -> list[tuple[str, str]]:
        """Each option's JSON and its label."""
        options = self.outline.keywords.get("enum") or ([True, False] if self.type == "boolean" else [])
        if not options or self.value == MASK:
            return []
        listed = [*options, *([self.value] if self.is_given else [])]
        return list(
            {json.dumps(each): each if isinstance(each, str) else json.dumps(each) for each in listed}.items()
        )

    @cached_property
    def widget(self) -> Literal["choice", "text", "json"]:
        if self.choices:
            return "choice"
        # A text box would drop or hide some characters, which JSON can spell out.
        is_awkward = isinstance(self.value, str) and (hides(self.value) or self._mixes_line_ends)
        return "text" if self.type == "string" and not is_awkward else "json"

    @property
    def is_given(self) -> bool:
        return self.value is not _ABSENT

    @cached_property
    def text(self) -> str:
        if not self.is_given:
            return ""
        if self.widget == "choice":
            return json.dumps(self.value)
        if self.value is None:
            return ""
        if self.widget == "text" or self.value == MASK:
            return str(self.value).replace("\r\n", "\n")
        return HIDDEN.sub(lambda run: json.dumps(run[0])[1:-1].replace("\x7f", r"\u007f"), pretty(self.value))

    @property
    def lines(self) -> int:
        return min(self.text.count("\n") + 1 + len(self.text) // 90, 14)

    def read(self, typed: str) -> Any:
        typed = typed.replace("\r\n", "\n")  # browsers send either
        if typed == self.text:
            return self.value
        if self.widget == "text":
            return (
                typed.replace("\n", "\r\n") if isinstance(self.value, str) and "\r\n" in self.value else typed
            )
        if not typed.strip():
            return _ABSENT
        try:
            return json.loads(typed)
        except (ValueError, RecursionError) as error:
            if self.takes_plain_text and typed.lstrip()[0] not in '{["':  # or it is JSON with a slip in it
                return typed
            wanted = "a number, such as 12.5" if self.type == "number" else f"JSON: {error}"
            if "integer" in (self.type, self.outline.keywords.get("type")):
                wanted = "a whole number, such as 12"
            raise InvalidArgumentsError(f"Argument {self.name!r} must be {wanted}.") from None

    @property
    def takes_plain_text(self) -> bool:
        """There is no value whose type must be kept, and the schema has nothing against a string."""
        return (self.value is None or not self.is_given) and self.outline.allows_text

    @property
    def _mixes_line_ends(self) -> bool:
        return bool(0 < self.value.count("\r\n") < self.value.count("\n"))


def inputs(
    schema: Any,
    values: Mapping[str, Any] | None = None,
    sensitive: Collection[str] = (),
    not_sensitive: Collection[str] = (),
) -> list[Input]:
    """One for each of `values` and each declared argument or, failing that, one for the whole object."""
    outline, given = Outline.of(schema), dict(values or {})
    names = [*outline.in_order(given), *(name for name in outline.properties if name not in given)]
    is_free_form = not names and outline.keywords.get("additionalProperties") is not False
    if is_free_form or len(names) > _MOST_INPUTS:
        return [Input(_WHOLE, _WHOLE, outline, required=True, value=given)]
    required = outline.keywords.get("required", ())
    return [
        Input(
            f"argument-{index}",
            name,
            outline.child(name),
            name in required,
            given.get(name, _ABSENT),
            is_secret(name, sensitive, not_sensitive),
        )
        for index, name in enumerate(names)
    ]


def parse(form: list[Input], posted: Mapping[str, Any]) -> Any:
    """The arguments. A field that was offered blank, and left so, is left out."""
    kept = (each for each in form if f"{each.field}-omit" not in posted)
    values = {each.name: each.read(posted.get(each.field, each.text)) for each in kept}
    arguments = {name: value for name, value in values.items() if value is not _ABSENT}
    return arguments.get(_WHOLE, {}) if form and form[0].field == _WHOLE else arguments
