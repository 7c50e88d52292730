"""Why?: each gate's verdict on a call, beside the tools that its caller would be offered."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from pydantic import BaseModel, Field

from toolhub.core.errors import InvalidInputError, ToolhubError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.visible import visible_keys, visible_tools
from toolhub.core.text.labels import label
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.fields import checking
from toolhub.core.values.jsonvalues import checked_copy, parse
from toolhub.runtime.hub import Hub
from toolhub.runtime.why.callers import caller_named
from toolhub.runtime.why.explanation import explain
from toolhub.runtime.why.preview import preview
from toolhub.web.doors import page
from toolhub.web.live.regions import region

_PAGE_ROWS = 100


class _Form(BaseModel):
    tool: str = ""
    caller: str = ""
    user: str = ""
    mode: str = ""
    current_task: str = ""
    input: str = ""
    recent_tools: str = ""
    token_budget: int | None = Field(None, ge=0)
    custom: str = ""
    arguments: str = ""
    run_id: str = ""
    budget_id: str = ""
    offered_page: int = 1
    left_out_page: int = 1

    def context(self) -> SelectionContext:
        custom = parse(self.custom or "{}", "Custom")
        if not isinstance(custom, dict):
            raise InvalidInputError('Custom must be a JSON object, such as {"role": "admin"}.')
        recent = self.recent_tools.replace(",", " ").split()
        return SelectionContext(
            self.input, self.mode, self.current_task, recent, self.token_budget, checked_copy(custom)
        )


@page(scoped=True)
def why(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    asked = {name: text for name in _Form.model_fields if (text := request.GET.get(name, "").strip())}
    catalog = hub.catalog
    choices = {
        "tools": sorted(name for name, entry in visible_tools(catalog, actor).items() if entry.declaration),
        "callers": sorted(key.name for key in visible_keys(catalog, actor)),
    }
    return render(request, "why/page.html", {"asked": asked, **choices})


@region("why/_answer.html", scoped=True)
def answer(hub: Hub, viewer: Caller, *, asked: dict[str, str]) -> dict[str, Any]:
    try:
        with checking("The question"):
            form = _Form.model_validate(asked)
        context = form.context()
        selection = preview(hub.database, hub.registry, viewer, form.caller, context)
    except ToolhubError as error:
        return {"error": error.message}
    groups = [
        ("", "offered_page", selection.offered, form.offered_page),
        ("Left out", "left_out_page", selection.left_out, form.left_out_page),
    ]
    return {
        "asked": asked,
        "tool_link": _link(asked, "tool"),
        "ignores_custom": context.custom and not caller_named(hub.catalog, viewer, form.caller).trusted,
        "preview": selection,
        "groups": [
            (heading, *_paged(tools, number), _link(asked, field)) for heading, field, tools, number in groups
        ],
        **(_verdicts(hub, viewer, form, context) if form.tool else {}),
    }


def _paged(tools: list[Any], number: int) -> "tuple[Page[Any], int]":
    """One page, and how many tools follow it."""
    shown = Paginator(tools, _PAGE_ROWS).get_page(max(number, 1))
    return shown, len(tools) - shown.end_index()


def _link(asked: dict[str, str], field: str) -> str:
    """This question's address, which ends where another value for `field` goes."""
    return "?" + urlencode([*(pair for pair in asked.items() if pair[0] != field), (field, "")])


def _verdicts(hub: Hub, viewer: Caller, form: _Form, context: SelectionContext) -> dict[str, Any]:
    try:
        arguments = parse(form.arguments, "Arguments") if form.arguments else None
        call = {"arguments": arguments, "run_id": form.run_id or None, "budget_id": form.budget_id or None}
        explanation = explain(
            hub.database, hub.registry, viewer, form.tool, form.caller, context, user=form.user, **call
        )
    except ToolhubError as error:
        return {"tool_error": error.message}
    return {
        "explanation": explanation,
        "tone": label("outcome", explanation.outcome).tone,
        # Text between backticks is code: it lands on the odd places.
        "gates": [(gate, gate.detail.split("`")) for gate in explanation.gates],
        "breaker": hub.catalog.breaker_state(explanation.tool, timezone.now()),
        "summary": explanation.summary.split("`"),
    }


urlpatterns = [path("why/", why, name="why")]
