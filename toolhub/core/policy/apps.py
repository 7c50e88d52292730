"""Apps: programs whose tools run in their own process. Their names, and what they say of their tools."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.core.hooks.tools import known_access
from toolhub.core.schemas.schema import schema_for
from toolhub.core.tools.access import Access, hinted_access
from toolhub.core.tools.formats import portable_name
from toolhub.core.tools.options import DEFAULTS
from toolhub.core.values.fields import Label
from toolhub.core.values.jsonvalues import checked_copy, compact

_PREFIX = "app:"
_NAME_LENGTH = 40
# With a doubled or last '_', one app's tool could have the name of another's.
_NAME = re.compile(r"[A-Za-z0-9](_?[A-Za-z0-9-])*")
_UNDESCRIBED = {
    "description": "",
    "parameters": {"type": "object"},
    "annotations": None,
    "describes_only": True,
}


def _app_name(name: str) -> str:
    if len(name) > _NAME_LENGTH or not _NAME.fullmatch(name):
        raise ValueError(
            f"must be 1 to {_NAME_LENGTH} letters, digits, '-' or single inner '_', and start with a "
            "letter or digit, since it begins the names of its tools"
        )
    return name


AppName = Annotated[str, AfterValidator(_app_name)]


def app_id(app: str = "") -> str:
    """An app as its tools' provider and its calls' owner. With no name, what every such id starts with."""
    return f"{_PREFIX}{app}"


def app_of(provider_or_owner: str | None) -> str:
    """The app that this id names, or nothing."""
    text = provider_or_owner or ""
    return text.removeprefix(_PREFIX) if text.startswith(_PREFIX) else ""


def app_tool_name(app: str, own_name: str) -> str:
    return portable_name(f"{app}__{own_name}")


class AppTool(BaseModel):
    """It describes, and nothing is checked against it. A field that is left out keeps its stored value."""

    model_config = ConfigDict(extra="forbid")

    name: Label
    description: str | None = None
    parameters: dict[str, Any] | None = None
    annotations: dict[str, Any] | None = None

    @property
    def usual_access(self) -> Access:
        """What holds where its hints say nothing."""
        return "unknown"

    def declaration(self, app: str, stored: Mapping[str, Any] | None) -> dict[str, Any]:
        """As `Tool.declaration`. It never leaves the tool more free than `stored` does."""
        given = checked_copy({name: value for name, value in self if name != "name" and value is not None})
        size = len(compact(given).encode())
        limits.check_size(f"The definition of {self.name!r}", size, limits.DEFINITION_BYTES)
        if "parameters" in given:
            given |= _readable(given["parameters"])
        declaration = {**(stored or _UNDESCRIBED), **given}
        hints = dict(declaration["annotations"] or {})
        if stored:
            hints = _no_more_free(hints, stored["annotations"] or {})
        access = hinted_access(hints)
        if stored and stored["settings"].get("access") == "write":
            access = "write"
        settings = {
            "namespace": app,
            "access": self.usual_access if access == "unknown" else access,
            "timeout": limits.APP_OUTCOME_SECONDS,
            "requires_approval": hints.get("destructiveHint") is True,
        }
        return declaration | {"annotations": hints or None, "settings": DEFAULTS | settings}


class CodingAgentTool(AppTool):
    """One that a hook names. Only there does a name tell what a tool does."""

    @property
    def usual_access(self) -> Access:
        return known_access(self.name)


def _readable(parameters: dict[str, Any]) -> dict[str, Any]:
    """Pages need a valid schema. One odd tool must not cost the app its others, so it is only left out."""
    try:
        return {"parameters": schema_for(parameters).respelled or parameters, "schema_fault": ""}
    except InvalidInputError as error:
        return {"parameters": _UNDESCRIBED["parameters"], "schema_fault": error.message}


def _no_more_free(hints: dict[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
    if earlier.get("destructiveHint") is True:
        hints["destructiveHint"] = True
    if hints.get("readOnlyHint") is True and earlier.get("readOnlyHint") is not True:
        hints["readOnlyHint"] = False
    return hints
