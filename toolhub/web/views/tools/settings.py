"""A tool's settings: what holds, what its code declares, and changing or resetting one."""

import json
from typing import Any, Literal, NamedTuple

from django.http import HttpRequest, HttpResponse

from toolhub.core.errors import InvalidInputError, suggestion
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import ToolEntry
from toolhub.core.policy.shortfalls import tool_shortfall
from toolhub.core.text.lists import from_commas, with_commas
from toolhub.core.tools.options import Settings
from toolhub.runtime.controls.tools import change_tools, reset_tool
from toolhub.runtime.hub import Hub
from toolhub.store.catalog import stored_tool
from toolhub.web.doors import action, done, posted_switch
from toolhub.web.scopes import to_tool
from toolhub.web.templatetags.formats import duration
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.views.tools.namespaces import warn_of_move
from toolhub.web.views.tools.status import status_of


class Field(NamedTuple):
    label: str
    kind: Literal["flag", "access", "text", "list", "number", "seconds"]
    hint: str


FIELDS = {
    "access": Field(
        "Access", "access", "Whether it only reads. A namespace that asks for writes asks for unknown too."
    ),
    "requires_approval": Field(
        "Requires approval", "flag", "Each call waits for a person, unless a rule allows it."
    ),
    "approvers": Field(
        "Sign-off from",
        "list",
        "Groups, separated by commas. Every call then waits for people from any of them, and no rule waives "
        "that. Only an admin can loosen it.",
    ),
    "approvals": Field(
        "People needed",
        "number",
        "How many different people must approve. Above 1, every call waits. Only an admin can lower it.",
    ),
    "approval_timeout": Field(
        "Approval expires after", "seconds", "Seconds that a call waits for a decision."
    ),
    "timeout": Field("Time limit", "seconds", "Seconds that one call may run."),
    "rate_limit": Field(
        "Rate limit", "text", "Such as 10/minute, or by second, hour or day. Empty for none."
    ),
    "cost": Field("Cost", "number", "What one call takes from a budget."),
    "idempotent": Field(
        "Recognise retries", "flag", "A repeated call shares the outcome of the one that is under way."
    ),
    "dedupe_seconds": Field(
        "Reuse results for",
        "seconds",
        "Seconds that an identical call gets the stored result. Empty for never.",
    ),
    "sensitive": Field("Sensitive arguments", "list", "Names to mask and erase, separated by commas."),
    "not_sensitive": Field(
        "Not secret", "list", "Names that only look like a secret's, such as token, separated by commas."
    ),
    "namespace": Field("Namespace", "text", "The tool takes on that namespace's switch, rules and keys."),
    "priority": Field("Priority", "number", "A higher one is offered first."),
    "tags": Field("Tags", "list", "Separated by commas."),
    "category": Field("Category", "text", "Empty for none."),
    "source": Field("Source", "text", "Empty for none."),
    "breaker.failure_threshold": Field(
        "Failures to trip", "number", "So many failures, close together, trip (open) the breaker."
    ),
    "breaker.window": Field("Failures count for", "seconds", "Seconds for which a failure counts."),
    "breaker.reset_timeout": Field(
        "Trial call after", "seconds", "Seconds from tripping until one call is let through."
    ),
    "breaker.success_threshold": Field(
        "Successes to recover", "number", "So many good trial calls in a row make it healthy (closed)."
    ),
    "breaker.count_error_results": Field(
        "Count error answers", "flag", "The tool's own error answers count as failures."
    ),
}


class Setting(NamedTuple):
    name: str
    field: Field
    value: Any
    declared: Any
    overridden: bool
    asked_by: str = ""

    @property
    def shown(self) -> str:
        return _shown(self.field, self.value)

    @property
    def shown_declared(self) -> str:
        return _shown(self.field, self.declared)

    @property
    def typed(self) -> str:
        return _typed(self.value)

    @property
    def version(self) -> str:
        return version({self.field.label: self.typed})


def settings_of(entry: ToolEntry, *, breaker: bool, asked_by: str = "") -> list[Setting]:
    """`asked_by` is the namespace that makes it require approval, which is no override of the tool's."""
    found = []
    for name, field in FIELDS.items():
        if name.startswith("breaker.") == breaker:
            value, declared = _read(entry.settings, name), _read(entry.declared, name)
            setting = Setting(name, field, value, declared, name in entry.overrides or value != declared)
            is_asked = asked_by and name == "requires_approval"
            found.append(setting._replace(value=True, asked_by=asked_by) if is_asked else setting)
    return found


@action(Permission.OPERATE, scoped=to_tool)
def change_setting(
    request: HttpRequest, hub: Hub, actor: Caller, name: str, setting: str = ""
) -> HttpResponse:
    """A switch has the setting in its address; the dialog that serves all the others posts it."""
    setting = setting or request.POST.get("setting", "")
    field = _field(setting)
    value = posted_switch(request) if field.kind == "flag" else _parsed(field, request.POST.get("value", ""))
    group, _, part = setting.partition(".")
    if setting == "namespace" and value:
        warn_of_move(request, hub, actor, [name], str(value))
    with unless_changed(request, hub, EventTopic.TOOL, name, lambda: _stored(name, setting)):
        try:
            change_tools(hub.database, actor, {name: {group: {part: value} if part else value}})
        except InvalidInputError as error:
            labelled = error.message.replace(f"Tool {name!r}: {setting!r}", f"{field.label} ({setting!r})")
            raise InvalidInputError(labelled) from None
    warning = tool_shortfall(hub.catalog, name) if setting in ("approvers", "approvals", "namespace") else ""
    return done(request, warning and f"Saved. {warning}", stays=True)


@action(Permission.OPERATE, scoped=to_tool)
def reset_setting(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    setting, entry = request.POST.get("setting", ""), status_of(hub, name).entry
    group, _, part = setting.partition(".")
    if setting == "namespace" and "namespace" in entry.overrides:
        warn_of_move(request, hub, actor, [name], entry.declared.namespace, is_typed=False)
    # A breaker's settings are overridden as one, so the override goes only with the last that differs.
    others = [each for each in settings_of(entry, breaker=True) if each.overridden and each.name != setting]
    if part and _field(setting) and others:
        change_tools(hub.database, actor, {name: {group: {part: _read(entry.declared, setting)}}})
    else:
        reset_tool(hub.database, actor, name, [group])
    return done(request)


def _stored(name: str, setting: str) -> Shown:
    entry = stored_tool(name)
    return {FIELDS[setting].label: _typed(_read(entry.settings, setting))} if entry else None


def _field(setting: str) -> Field:
    if setting not in FIELDS:
        raise InvalidInputError(f"There is no setting {setting[:60]!r}.{suggestion(setting, FIELDS)}")
    return FIELDS[setting]


def _read(settings: Settings, name: str) -> Any:
    group, _, part = name.partition(".")
    return getattr(getattr(settings, group), part) if part else getattr(settings, group)


def _parsed(field: Field, text: str) -> Any:
    text = text.strip()
    if field.kind == "list":
        return from_commas(text)
    if field.kind in ("text", "access") or not text:
        return text or None
    try:
        number = float(text)
    except ValueError:
        raise InvalidInputError(f"{field.label} must be a number, not {text[:60]!r}.") from None
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _typed(value: Any) -> str:
    if isinstance(value, list):
        return with_commas(value)
    return "" if value is None else value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _shown(field: Field, value: Any) -> str:
    if field.kind == "flag":
        return "yes" if value else "no"
    return duration(value) if field.kind == "seconds" and value else _typed(value) or "none"
