"""The files that oneringai's `ToolManager.getState()` writes: one object a setting, keyed by tool."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from toolhub.core.state.document import State
from toolhub.core.values.fields import Flag, Label, Name, Priority, ToolName, checking
from toolhub.core.values.jsonvalues import place

_SETTING_OF = {
    "enabled": "enabled",
    "namespaces": "namespace",
    "priorities": "priority",
    "tags": "tags",
    "categories": "category",
    "sources": "source",
}
SECTIONS = (*_SETTING_OF, "permissions")

_SETTINGS_OF_SCOPE: dict[str, dict[str, bool]] = {
    "once": {"requires_approval": True},
    "session": {"requires_approval": True},
    "always": {},
    "never": {"enabled": False},
}
_CAVEAT_OF_SCOPE = {
    "session": "'session' has no exact equivalent: every call will need approval",
    "always": "'always' is not imported: an approval that the tool requires here still holds",
}


class _Permission(BaseModel):
    model_config = ConfigDict(extra="allow")

    scope: Literal["once", "session", "always", "never"] = "once"


class _File(BaseModel):
    model_config = ConfigDict(extra="allow")

    enabled: dict[ToolName, Flag]
    namespaces: dict[ToolName, Name] = {}
    priorities: dict[ToolName, Priority] = {}
    tags: dict[ToolName, Annotated[list[Label], Field(max_length=100)]] = {}
    categories: dict[ToolName, Label] = {}
    sources: dict[ToolName, Label] = {}
    permissions: dict[ToolName, _Permission] = {}


def recognises(value: Mapping[str, Any]) -> bool:
    return "format" not in value and isinstance(value.get("enabled"), Mapping)


def read(value: Mapping[str, Any]) -> State:
    with checking("The oneringai state"):
        file = _File.model_validate(value)
    tools: dict[str, dict[str, Any]] = defaultdict(dict)
    for section, setting in _SETTING_OF.items():
        for name, given in getattr(file, section).items():
            tools[name][setting] = given
    notes = [f"{place([name])!r} has no equivalent, and is left out." for name in file.model_extra or ()]
    for name, permission in file.permissions.items():
        tools[name] |= _SETTINGS_OF_SCOPE[permission.scope]
        if caveat := _CAVEAT_OF_SCOPE.get(permission.scope):
            notes.append(f"{name}: the scope {caveat}.")
        if extra := [place([field]) for field in permission.model_extra or ()]:
            notes.append(f"{name}: left out, with no equivalent: {', '.join(extra)}.")
    return State(tools=dict(tools), notes=tuple(notes))
