"""Listing, switching and setting tools, and their stored conditions."""

import json
from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from toolhub.api import shapes, tool_lists
from toolhub.api.doors import Input, Page, Request, any_key, needs
from toolhub.core import limits
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.catalog import ToolEntry
from toolhub.core.policy.presets import Preset
from toolhub.core.policy.tool_patterns import expanded
from toolhub.core.policy.visible import visible_tool
from toolhub.core.tools.conditions import ConditionType, SelectionContext
from toolhub.core.tools.options import Settings
from toolhub.core.values.fields import Seconds
from toolhub.runtime.controls import bulk, tools
from toolhub.runtime.offers.service import offers_of
from toolhub.store import models

router = Router(tags=["tools"], auth=needs(Permission.OPERATE))


class ToolChange(Settings):
    """Only the settings that are sent change."""

    seconds: Seconds | None = Field(None, description="With `enabled`: revert the switch after this long")


class Chosen(Input):
    tools: list[Annotated[str, Field(max_length=200)]] = Field(
        min_length=1, max_length=limits.TOOLS, description="Names, and patterns such as `git__*`"
    )


class ToolsChange(ToolChange, Chosen):
    """Only the settings that are sent change."""


class ToolsPreset(Chosen):
    preset: Preset


class ToolsReset(Chosen):
    settings: list[str] | None = Field(None, description="By default, all")


class Forgotten(BaseModel):
    forgotten: list[str]


class NewCondition(Input):
    type: ConditionType = "custom"
    expression: str


class Condition(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    type: ConditionType
    expression: str


@router.get("/tools", auth=any_key, response=Page[shapes.Tool])
async def list_tools(
    request: Request,
    mode: str | None = None,
    current_task: str | None = None,
    scripts: bool = False,
    q: Annotated[str, Query(description="Words to search for. The best match comes first")] = "",
    limit: Annotated[int, Query(ge=1, le=limits.TOOLS, description="With `q`: how many to give")] = 20,
) -> HttpResponse:
    """An agent's key sees what it may call, by priority. Others see every tool in their scope."""
    hub, actor, query = request.hub, request.actor, q.strip()

    def listed() -> bytes:
        if actor.may(Permission.READ):
            if query:
                return tool_lists.found_for_reader(hub, actor, scripts, query, limit)
            return tool_lists.for_reader(hub, actor, scripts)
        context = SelectionContext(mode=mode, current_task=current_task)
        if query:
            return tool_lists.found_for_agent(hub, actor, context, query, limit)
        return tool_lists.for_agent(hub, actor, context)

    return tool_lists.json_response(await offers_of(hub).in_turn(actor, listed, searches=bool(query)))


@router.patch("/tools", response=Page[shapes.Tool])
async def change_many_tools(request: Request, body: ToolsChange) -> Page[shapes.Tool]:
    """All or nothing, as are the three routes below. A pattern that matches no tool is a 404."""

    def change() -> Page[shapes.Tool]:
        names = _names(request, body)
        changes = dict.fromkeys(names, _changes(request, body))
        tools.change_tools(request.hub.database, request.actor, changes, body.seconds)
        return _shown(request, names)

    # It shares its path with an async route, so Ninja would run a plain function on a thread of its own.
    return await request.hub.on_thread(change)


# No tool's name starts with a hyphen.
@router.post("/tools/-preset", response=Page[shapes.Tool])
def set_preset(request: Request, body: ToolsPreset) -> Page[shapes.Tool]:
    """Where something else decides, the answer's `preset` differs, and `preset_reason` says why."""
    names = _names(request, body)
    bulk.set_preset(request.hub.database, request.actor, names, body.preset)
    return _shown(request, names)


@router.post("/tools/-reset", response=Page[shapes.Tool])
def reset_many_tools(request: Request, body: ToolsReset) -> Page[shapes.Tool]:
    names = _names(request, body)
    tools.reset_tools(request.hub.database, request.actor, names, body.settings or None)
    return _shown(request, names)


@router.post("/tools/-forget", response=Forgotten)
def forget_many_tools(request: Request, body: Chosen) -> Forgotten:
    names = _names(request, body)
    tools.forget_tools(request.hub.database, request.actor, names)
    return Forgotten(forgotten=names)


def _names(request: Request, body: Chosen) -> list[str]:
    return expanded(request.hub.catalog, request.actor, body.tools)


def _shown(request: Request, names: list[str]) -> Page[shapes.Tool]:
    return Page(items=shapes.named_tools(request.hub.catalog, request.actor, names))


def _changes(request: Request, body: ToolChange) -> dict[str, Any]:
    changes = body.model_dump(exclude_unset=True, exclude={"tools", "seconds", "breaker"})
    if "breaker" in body.model_fields_set:
        # Only the breaker's settings that were sent, which its validated form no longer tells.
        changes["breaker"] = json.loads(request.body)["breaker"]
    return changes


def _entry(request: Request, name: str) -> ToolEntry:
    return visible_tool(request.hub.catalog, request.actor, name)


@router.get("/tools/{name}", auth=needs(Permission.READ), response=shapes.Tool)
def get_tool(request: Request, name: str) -> shapes.Tool:
    return _shown(request, [_entry(request, name).name]).items[0]


@router.patch("/tools/{name}", response=shapes.Tool)
def change_tool(request: Request, name: str, body: ToolChange) -> shapes.Tool:
    tools.change_tools(request.hub.database, request.actor, {name: _changes(request, body)}, body.seconds)
    return get_tool(request, name)


@router.delete("/tools/{name}", response={204: None})
def forget_tool(request: Request, name: str) -> Status[None]:
    """Its switch, overrides, conditions and breaker go too. 409 while it is loaded or has an open call."""
    tools.forget_tools(request.hub.database, request.actor, [name])
    return Status(204, None)


@router.post("/tools/{name}/reset", response=shapes.Tool)
def reset_tool(
    request: Request, name: str, setting: Annotated[list[str] | None, Query()] = None
) -> shapes.Tool:
    """Drop the operators' overrides, of some settings or of all."""
    tools.reset_tool(request.hub.database, request.actor, name, setting or None)
    return get_tool(request, name)


@router.get("/tools/{name}/conditions", auth=needs(Permission.READ), response=Page[Condition])
def list_conditions(request: Request, name: str) -> Page[Condition]:
    rows = models.Condition.objects.filter(tool__name=_entry(request, name).name)
    return Page(items=[Condition.model_validate(row) for row in rows])


@router.post("/tools/{name}/conditions", response={201: Condition})
def add_condition(request: Request, name: str, body: NewCondition) -> Status[models.Condition]:
    return Status(
        201, tools.add_condition(request.hub.database, request.actor, name, body.type, body.expression)
    )


@router.put("/tools/{name}/conditions/{int:id}", response=Condition)
def change_condition(request: Request, name: str, id: int, body: NewCondition) -> models.Condition:
    return tools.change_condition(request.hub.database, request.actor, name, id, body.type, body.expression)


@router.delete("/tools/{name}/conditions/{int:id}", response={204: None})
def remove_condition(request: Request, name: str, id: int) -> Status[None]:
    tools.remove_condition(request.hub.database, request.actor, name, id)
    return Status(204, None)
