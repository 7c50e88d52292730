"""The routes of an app, whose tools run in its own process: declare, ask, and report the outcome."""

from typing import Annotated, Any, Self

from django.http import HttpResponse
from ninja import Router
from pydantic import BaseModel, FailFast, Field, model_validator

from toolhub.api import shapes
from toolhub.api.calls import KEY_HEADER, NewCall
from toolhub.api.doors import Input, Page, Request, app_key
from toolhub.core.errors import InvalidInputError
from toolhub.core.history.status import WAITING, Status
from toolhub.core.policy.apps import AppTool

router = Router(tags=["apps"], auth=app_key)


class AppTools(Input):
    tools: Annotated[list[AppTool], FailFast()]


class Offer(BaseModel):
    name: str = Field(description="The app's own name for the tool")
    tool: str = Field(description="The hub's name for it")
    offered: bool
    reason: str | None = Field(description="Why it is not offered")


class AppCall(shapes.Call):
    go: bool = Field(False, description="True once: run the tool now, with these `arguments`")
    redacts: bool = Field(False, description="With the go: give the model only what the outcome's answer has")
    trace_context: dict[str, str] | None = Field(
        None, description="With the go: the call's span, if it is traced"
    )


class Outcome(Input):
    result: Any = None
    error: str | None = Field(None, description="The tool broke, which its breaker counts")

    @model_validator(mode="after")
    def _is_one_of_them(self) -> Self:
        if "result" not in self.model_fields_set and self.error is None:
            raise ValueError("must have a 'result' or an 'error'")
        if self.result is not None and self.error is not None:
            raise ValueError("must have a 'result' or an 'error', not both")
        return self


@router.put("/app/tools", response=Page[Offer])
async def declare_tools(request: Request, body: AppTools) -> Page[Offer]:
    """Describe the app's tools, and learn which to offer to its model. Tools that are left out stay."""
    objections = await request.hub.apps.declare(request.actor, body.tools)
    return Page(
        items=[
            Offer(name=tool.name, tool=name, offered=reason is None, reason=reason)
            for tool, (name, reason) in zip(body.tools, objections.items(), strict=True)
        ]
    )


@router.post(
    "/app/calls",
    response={200: AppCall, 202: AppCall},
    openapi_extra={"parameters": [KEY_HEADER | {"required": True}]},
)
async def ask(request: Request, body: NewCall) -> HttpResponse:
    """Run the tool only if `go` is true. 202 while the call waits: send the same request again."""
    call_request = body.call_request(request, "app")
    if not call_request.idempotency_key:
        raise InvalidInputError("Send the header Idempotency-Key, so that a repeat cannot run a tool twice.")
    ticket = await request.hub.apps.ask(call_request, body.seconds(request))
    if ticket.call.status == Status.REFUSED and ticket.call.error:
        raise ticket.call.error
    answer = AppCall.of(ticket.call, ticket.replayed)
    if ticket.go is not None:
        answer.go = True
        answer.redacts = request.hub.apps.redacts(ticket.call)
        answer.trace_context = request.hub.apps.trace_context(ticket.call)
        answer.arguments = ticket.go
    return HttpResponse(
        answer.model_dump_json(), "application/json", 202 if answer.status in WAITING else 200
    )


@router.post("/app/calls/{id}/outcome", response=shapes.Call)
async def report_outcome(request: Request, id: str, body: Outcome) -> HttpResponse:
    """Gives the call, with the result that the model should see. 409 when it has ended already."""
    error = body.error if body.error is None else body.error.strip() or "The tool failed."
    call = await request.hub.apps.report(request.actor, id, result=body.result, error=error)
    return HttpResponse(shapes.Call.of(call).model_dump_json(), "application/json")
