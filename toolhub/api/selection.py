"""The tools to offer a model now, for a caller with a loop of its own."""

from typing import Any

from django.utils import timezone
from ninja import Router
from pydantic import Field

from toolhub.api.calls import Context
from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.selection import select
from toolhub.core.tools.formats import Alias, Format, definitions
from toolhub.core.tools.tool import Tool

router = Router(tags=["selection"], auth=needs(Permission.CALL))


class Wanted(Context):
    """The fields of a context, and the form of the answer."""

    format: Format | None = Field(
        default=None, description="Give the items as this API's `tools` parameter takes them"
    )


class Selection(Page[dict[str, Any]]):
    token_cost: int
    aliases: dict[str, Alias] = Field(
        description="The own names of tools and arguments that the format renames"
    )


_EVERYTHING = Wanted()


@router.post("/tools/select", response=Selection)
def select_tools(request: Request, body: Wanted = _EVERYTHING) -> Selection:
    """The key's tools that are on and whose conditions pass, by priority, within the token budget."""
    hub, context = request.hub, Context.model_construct(**body.model_dump(exclude={"format"})).claimed()
    chosen = select(hub.registry.all(hub.catalog), request.actor, context, timezone.now())
    tools = [each.effective_tool for each in chosen]
    cost = sum(each.token_cost for each in chosen)
    if body.format is None:
        return Selection(items=[_plain(tool) for tool in tools], token_cost=cost, aliases={})
    listed = definitions(tools, body.format)
    return Selection(items=listed, token_cost=cost, aliases=listed.aliases)


@router.get("/tools/formats/{format}", response=Selection)
def list_in_format(
    request: Request, format: Format, mode: str | None = None, current_task: str | None = None
) -> Selection:
    """The key's tools as the `tools` parameter of an OpenAI or an Anthropic request."""
    return select_tools(request, Wanted(format=format, mode=mode, current_task=current_task))


def _plain(tool: Tool) -> dict[str, Any]:
    fields = ("name", "description", "parameters", "namespace", "priority", "requires_approval", "token_cost")
    return {name: getattr(tool, name) for name in fields}
