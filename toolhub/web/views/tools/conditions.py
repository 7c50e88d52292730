"""A tool's stored conditions: checking, saving and removing them."""

import re

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse

from toolhub.core import expressions
from toolhub.core.errors import InvalidInputError, NotFoundError, ToolhubError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.visible import visible_keys
from toolhub.core.sentences.words import in_words
from toolhub.core.sentences.writing import as_cel
from toolhub.core.text.lists import listed
from toolhub.core.tools.conditions import Condition, ConditionType, SelectionContext
from toolhub.runtime.controls import tools
from toolhub.runtime.hub import Hub
from toolhub.store import models
from toolhub.store.queries.tool_pages import stored_condition
from toolhub.web.doors import action, done
from toolhub.web.scopes import to_tool
from toolhub.web.sentences.rows import is_a_sentence, posted_sentence
from toolhub.web.versions import Shown, unless_changed
from toolhub.web.warnings import warn_first

_TEXTS = re.compile(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'""")
_CALLERS_WORD = re.compile(r"(?<![.\w])(input|mode|current_task|recent_tools)\b")
_KEYS_OWN = re.compile(r"(?<![.\w])(custom|caller)\b")


def shown(row: models.Condition | None) -> Shown:
    return {"Type": row.type, "When": in_words(row.expression)} if row else None


@action(Permission.OPERATE, scoped=True)
def check(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """What the form would store, or its fault. Nothing changes."""
    try:
        condition = posted_condition(request.POST)
    except ToolhubError as error:
        return render(
            request,
            "tool/_condition_check.html",
            {"fault": error.message, "is_a_sentence": is_a_sentence(request.POST)},
        )
    context = {"expression": condition.text, "doubts": _doubts(condition, hub.catalog, actor)}
    return render(request, "tool/_condition_check.html", context)


@action(Permission.OPERATE, scoped=to_tool)
def save(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    condition, editing = posted_condition(request.POST), request.POST.get("condition", "")
    if "style" in request.POST:  # an Undo has none, and only puts back what was there
        doubts = _doubts(condition, hub.catalog, actor)
        warn_first(request, doubts, heading="Save it anyway?", verb="Save anyway")
    if not editing:
        tools.add_condition(hub.database, actor, name, condition.type, condition.text)
        return done(request)
    wanted = _number(editing)
    with unless_changed(
        request, hub, EventTopic.CONDITION, name, lambda: shown(stored_condition(name, wanted))
    ):
        tools.change_condition(hub.database, actor, name, wanted, condition.type, condition.text)
    return done(request)


@action(Permission.OPERATE, scoped=to_tool)
def remove(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    try:
        row = tools.remove_condition(hub.database, actor, name, _number(request.POST.get("condition", "")))
    except NotFoundError:
        return done(request, "That condition had been removed already.")
    fields = {"type": row.type, "expression": row.expression}
    return done(request, "Removed the condition.", undo=(reverse("condition-save", args=[name]), fields))


def posted_condition(form: QueryDict) -> Condition:
    if not is_a_sentence(form):
        return Condition(form.get("type", ""), form.get("expression", "").strip())  # type: ignore[arg-type]
    sentence = posted_sentence(form)
    roots = {clause.subject.root for clause in sentence.clauses}
    if not roots:
        raise InvalidInputError("Choose what the condition is about.")
    kind: ConditionType = "mode" if roots == {"mode"} else "custom" if "custom" in roots else "context"
    return Condition(kind, as_cel(sentence))


def _doubts(condition: Condition, catalog: Catalog, actor: Caller) -> list[str]:
    """A condition that reads only a key's name and attributes can be tried on each key now."""
    code = _TEXTS.sub("", condition.text)
    if _CALLERS_WORD.search(code) or not _KEYS_OWN.search(code):
        return []
    outcomes = {
        key.name: expressions.evaluate(
            condition.text, "condition", SelectionContext(custom=key.attributes, caller=key.name).bound_facts
        )
        for key in visible_keys(catalog, actor)
        if key.may(Permission.CALL)
    }
    doubts = []
    if outcomes and True not in outcomes.values():
        doubts.append("No key passes this with the name and attributes that it has now.")
    # CEL's own words could quote an attribute, which only admins may read.
    if unfit := sorted(name for name, outcome in outcomes.items() if "overload" in str(outcome)):
        doubts.append(
            f"It blocks the key {listed(unfit, 1)}, whose attribute is of a kind that it cannot compare. "
            "For a list, use “contains”."
        )
    return doubts


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise InvalidInputError(f"There is no condition {text[:60]!r}.")
    return int(text)
