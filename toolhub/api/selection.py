"""The tools to offer a model now, for a caller with a loop of its own."""

from typing import Any

from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from toolhub.api.calls import Context
from toolhub.api.doors import Page, Request, needs
from toolhub.api.tool_lists import encoded, json_response, page_of
from toolhub.core.policy.callers import Permission
from toolhub.core.tools.formats import Alias, Format, definitions
from toolhub.core.tools.tool import Tool
from toolhub.runtime.offers.offer import Offer
from toolhub.runtime.offers.pacing import paced
from toolhub.runtime.offers.service import offers_of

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
async def select_tools(request: Request, body: Wanted = _EVERYTHING) -> HttpResponse:
    """The key's tools that are on and whose conditions pass, by priority, within the token budget."""
    offers = offers_of(request.hub)

    def selected() -> bytes:
        context = Context.model_construct(**body.model_dump(exclude={"format"})).claimed()
        offer = offers.offer(request.actor, context)
        key = ("selection", offer.digest, body.format)
        return offers.bodies.get(key, offer.lineup_number, lambda: _selection(offer, body.format))

    return json_response(await offers.in_turn(request.actor, selected))


@router.get("/tools/formats/{format}", response=Selection)
async def list_in_format(
    request: Request, format: Format, mode: str | None = None, current_task: str | None = None
) -> HttpResponse:
    """The key's tools as the `tools` parameter of an OpenAI or an Anthropic request."""
    return await select_tools(request, Wanted(format=format, mode=mode, current_task=current_task))


def _selection(offer: Offer, format: Format | None) -> bytes:
    tools = [each.effective_tool for each in paced(offer.governed)]
    cost = sum(each.token_cost for each in offer.governed)
    if format is None:
        return page_of((encoded(_plain(tool)) for tool in paced(tools)), token_cost=cost, aliases={})
    listed = definitions(tools, format)
    aliases = {name: vars(alias) for name, alias in listed.aliases.items()}
    return page_of(map(encoded, paced(listed)), token_cost=cost, aliases=aliases)


def _plain(tool: Tool) -> dict[str, Any]:
    fields = ("name", "description", "parameters", "namespace", "priority", "requires_approval", "token_cost")
    return {name: getattr(tool, name) for name in fields}
