from datetime import datetime
from typing import Literal

from django.http import HttpResponse
from ninja import Router, Status
from pydantic import BaseModel, ConfigDict, StrictBool

from toolhub.api.doors import Input, Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.state.changes import Change
from toolhub.core.state.document import NOW
from toolhub.core.state.outcome import Outcome
from toolhub.core.state.reading import parse_file
from toolhub.runtime.controls import states
from toolhub.store import models

router = Router(tags=["states"], auth=needs(Permission.READ))
_operates = needs(Permission.OPERATE)

_DOCUMENT = {"application/json": {"schema": {"type": "object"}}}
_GIVES_FILE = {"responses": {200: {"description": "The state", "content": _DOCUMENT | {"text/csv": {}}}}}
_TAKES_FILE = {"requestBody": {"required": True, "content": _DOCUMENT}}


class SavedState(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    name: str
    note: str
    summary: str
    automatic: bool
    created_by: str
    created_at: datetime


class NewState(Input):
    name: str
    note: str = ""
    overwrite: StrictBool = False


@router.get("/state", openapi_extra=_GIVES_FILE)
def export_state(request: Request, format: Literal["json", "csv"] = "json") -> HttpResponse:
    """Everything that operators have set, as a state document."""
    return export_saved_state(request, NOW, format)


@router.post("/state", response=Outcome, openapi_extra=_TAKES_FILE)
def import_state(
    request: Request,
    dry_run: bool = False,
    replace: bool = False,
    expect: str | None = None,
    check: bool = False,
    keep_off: bool = False,
    source: str = "a state",
) -> Outcome:
    """Merge the document in the body, whole or not at all. `expect` is the `digest` of a dry run.

    `check` writes nothing, and any reader may: see `matches`. `keep_off` switches nothing on that is
    switched off. `source` names the file in the audit trail.
    """
    if not check:
        request.actor.require(Permission.OPERATE)
    return states.import_state(
        request.hub.database,
        request.actor,
        parse_file(request.body),
        source=source,
        replace=replace,
        dry_run=dry_run,
        expect=expect,
        check=check,
        keep_off=keep_off,
    )


@router.get("/states", response=Page[SavedState])
def list_saved_states(request: Request, cursor: int | None = None, limit: int = 100) -> Page[SavedState]:
    """Newest first."""
    page = states.list_states(request.hub.database, request.actor, cursor, limit)
    return Page(items=[SavedState.model_validate(row) for row in page.items], next=page.next)


@router.post("/states", response={201: SavedState}, auth=_operates)
def save_state(request: Request, body: NewState) -> Status[models.SavedState]:
    row = states.save_state(
        request.hub.database, request.actor, body.name, body.note, overwrite=body.overwrite
    )
    return Status(201, row)


@router.get("/states/{name}", openapi_extra=_GIVES_FILE)
def export_saved_state(request: Request, name: str, format: Literal["json", "csv"] = "json") -> HttpResponse:
    text = states.export_file(request.hub.database, request.actor, name, format)
    return HttpResponse(text, content_type=states.MEDIA_TYPES[format])


@router.delete("/states/{name}", response={204: None}, auth=_operates)
def delete_saved_state(request: Request, name: str) -> Status[None]:
    states.delete_state(request.hub.database, request.actor, name)
    return Status(204, None)


@router.get("/states/{name}/diff", response=Page[Change])
def compare_states(request: Request, name: str, to: str = NOW) -> Page[Change]:
    """What changes from this state to another, or to `now`."""
    return Page(items=states.compare_states(request.hub.database, request.actor, name, to))


@router.post("/states/{name}/restore", response=Outcome, auth=_operates)
def restore_state(request: Request, name: str, dry_run: bool = False, expect: str | None = None) -> Outcome:
    """Replace all overrides and rules with this state's, whole or not at all."""
    return states.restore_state(request.hub.database, request.actor, name, dry_run=dry_run, expect=expect)
