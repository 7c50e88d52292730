"""Why a call would run, wait or be refused, and what a caller would be offered."""

from typing import Any

from ninja import Router
from pydantic import Field

from toolhub.api.calls import Context
from toolhub.api.doors import Input, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.why.explanation import Explanation, explain
from toolhub.runtime.why.preview import Preview, preview

router = Router(tags=["why"], auth=needs(Permission.READ))


class Situation(Input):
    caller: str | None = Field(
        default=None, description="A key, a person or an agent; by default one with no limits"
    )
    context: Context = Context()


class Supposition(Situation):
    arguments: Any = Field(
        default=None, description="Without them, rules on arguments are reported as unknown"
    )
    user: str | None = Field(default=None, description="As a call states it. A key's owner wins")
    run_id: str | None = None
    budget_id: str | None = None


_NO_SITUATION, _NO_SUPPOSITION = Situation(), Supposition()


@router.post("/tools/{name}/why", response=Explanation)
def why(request: Request, name: str, body: Supposition = _NO_SUPPOSITION) -> Explanation:
    """Each gate's verdict on a call. Nothing runs, and nothing is charged or recorded."""
    call = body.model_dump(include={"user", "run_id", "budget_id"}) | {"arguments": body.arguments}
    return explain(
        request.hub.database,
        request.hub.registry,
        request.actor,
        name,
        body.caller,
        body.context.claimed(),
        **call,
    )


@router.post("/tools/preview", response=Preview)
def preview_selection(request: Request, body: Situation = _NO_SITUATION) -> Preview:
    """What a caller would be offered, in order, and why each other tool is left out."""
    return preview(
        request.hub.database, request.hub.registry, request.actor, body.caller, body.context.claimed()
    )
