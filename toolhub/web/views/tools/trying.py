"""Try it: a real call, made as the person who is logged in, through every gate."""

import asyncio
import uuid
from contextvars import Context
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import ToolEntry
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.jsonvalues import digest, parse, shorten
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.hub import Hub
from toolhub.store.queries.calls import readable_call
from toolhub.web.arguments import form
from toolhub.web.doors import action
from toolhub.web.live.regions import region
from toolhub.web.scopes import to_call, to_tool
from toolhub.web.templatetags.formats import pretty
from toolhub.web.views.tools.status import status_of

_LONGEST_RESULT = 20_000


def trial_form(entry: ToolEntry) -> list[form.Input]:
    schema, settings = (entry.declaration or {}).get("parameters", {}), entry.settings
    return form.inputs(schema, sensitive=settings.sensitive, not_sensitive=settings.not_sensitive)


def shape_of(inputs: list[form.Input]) -> str:
    return digest([(each.name, each.widget) for each in inputs])


@action(Permission.CALL, scoped=to_tool)
def try_tool(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    entry, posted = status_of(hub, name).entry, request.POST
    if posted.get("style") == "json":
        arguments = _json_object(posted.get("arguments", ""), "The field Arguments")
    else:
        inputs = trial_form(entry)
        # Inputs are numbered, so a form from before the tool was reloaded would fill the wrong ones.
        if posted.get("shape") != shape_of(inputs):
            raise InvalidInputError("The tool's parameters have changed. Reload the page.")
        arguments = form.parse(inputs, posted)
    context = SelectionContext(
        mode=posted.get("mode") or None,
        current_task=posted.get("current_task") or None,
        input=posted.get("input") or None,
        custom=_json_object(posted.get("custom", ""), "The field Attributes"),
    )
    # With a key of its own, a trial never joins an earlier one that had the same arguments.
    call = CallRequest(name, arguments, actor, "dashboard", context, idempotency_key=str(uuid.uuid4()))
    # The call outlives this request, so it must not inherit the request's context variables.
    ticket = Context().run(asyncio.run_coroutine_threadsafe, hub.calls.submit(call), hub.loop).result()
    return render(request, "tool/_trial.html", {"call_id": ticket.call.id, "replayed": ticket.replayed})


@region("tool/_outcome.html", calls=True, scoped=to_call, personal=True)
def outcome(hub: Hub, viewer: Caller, *, call_id: str) -> dict[str, Any]:
    call = readable_call(viewer, call_id)
    has_result = call.status == Status.SUCCEEDED or call.answered_with_error
    return {"call": call, "result": shorten(pretty(call.result), _LONGEST_RESULT) if has_result else ""}


def _json_object(text: str, subject: str) -> dict[str, Any]:
    value = parse(text.strip() or "{}", subject)
    if not isinstance(value, dict):
        raise InvalidInputError(f'{subject} must be a JSON object, such as {{"name": "value"}}.')
    return value
