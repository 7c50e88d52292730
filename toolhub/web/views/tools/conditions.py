"""Stored conditions, written as CEL or built from a field, an operator and a value."""

import json
import math
from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from toolhub.core.errors import InvalidInputError, ToolhubError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.tools.conditions import Condition
from toolhub.runtime.controls import tools
from toolhub.runtime.hub import Hub
from toolhub.store.queries.tool_pages import stored_conditions
from toolhub.web.doors import action, done

FIELDS = {
    "mode": "The mode",
    "current_task": "The current task",
    "input": "The input",
    "caller": "The caller's name",
    "custom": "A key's attribute",
}
OPERATORS = {
    "is": "{} == {}",
    "is not": "{} != {}",
    "is one of": "{} in {}",
    "contains": "{}.contains({})",
    "starts with": "{}.startsWith({})",
    "is above": "double({}) > {}",
    "is below": "double({}) < {}",
}


@action(Permission.OPERATE)
def check(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """What the form would store, or its fault. Nothing changes."""
    try:
        context = {"expression": _posted(request.POST).text}
    except ToolhubError as error:
        context = {"fault": error.message}
    return render(request, "tool/_condition_check.html", context)


@action(Permission.OPERATE)
def save(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    condition, editing = _posted(request.POST), request.POST.get("condition", "")
    if editing:
        tools.change_condition(hub.database, actor, name, _number(editing), condition.type, condition.text)
    else:
        tools.add_condition(hub.database, actor, name, condition.type, condition.text)
    return done(request)


@action(Permission.OPERATE)
def remove(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    wanted = _number(request.POST.get("condition", ""))
    row = next((row for row in stored_conditions(name) if row.pk == wanted), None)
    tools.remove_condition(hub.database, actor, name, wanted)
    fields = {"type": row.type, "expression": row.expression} if row else {}
    return done(request, "Removed the condition.", undo=(reverse("condition-save", args=[name]), fields))


def _posted(form: Mapping[str, Any]) -> Condition:
    if form.get("style") != "simple":
        return Condition(form.get("type", ""), form.get("expression", "").strip())
    field, operator, attribute = form.get("field"), form.get("operator"), form.get("attribute", "").strip()
    if field not in FIELDS or operator not in OPERATORS:
        raise InvalidInputError("Choose a field and an operator from the lists.")
    value = _operand(operator, form.get("value", "").strip())
    if field != "custom":
        return Condition("mode" if field == "mode" else "context", OPERATORS[operator].format(field, value))
    if not attribute:
        raise InvalidInputError("Name the attribute, such as role.")
    # As text, so that 3 and true match however the key's attribute was typed.
    key = _literal(attribute)
    return Condition(
        "custom", f"{key} in custom && " + OPERATORS[operator].format(f"string(custom[{key}])", value)
    )


def _operand(operator: str, text: str) -> str:
    if operator == "is one of":
        return _literal([each.strip() for each in text.split(",")])
    if operator not in ("is above", "is below"):
        return _literal(text)
    try:
        if math.isfinite(number := float(text)):
            return _literal(number)
    except ValueError:
        pass
    raise InvalidInputError(f"{operator.capitalize()} needs a number, not {text[:60]!r}.")


def _literal(value: Any) -> str:
    """JSON's strings, numbers and lists are CEL's too."""
    return json.dumps(value, ensure_ascii=False)


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise InvalidInputError(f"There is no condition {text[:60]!r}.")
    return int(text)
