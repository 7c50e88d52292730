"""The audit trail, and exports of it and of the calls."""

from typing import Annotated, Any

from django.http import HttpResponseBase
from ninja import Query, Router

from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.downloads import download
from toolhub.store.queries.audit import AuditEntry, AuditFilter, find_events
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.exports import Format, export_calls, export_events

router = Router(tags=["audit"], auth=needs(Permission.READ))

_FILE: dict[str, Any] = {
    "responses": {200: {"description": "A file", "content": {each.media_type: {} for each in Format}}}
}


@router.get("/audit", response=Page[AuditEntry])
def list_changes(
    request: Request,
    wanted: Query[AuditFilter],
    cursor: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Page[AuditEntry]:
    """Who changed what, newest first. A key that is limited to namespaces may ask only by `call_id`."""
    events, following = find_events(request.actor, wanted, cursor, limit)
    return Page(items=[AuditEntry.of(event) for event in events], next=following)


@router.get("/exports/audit.{format}", openapi_extra=_FILE)
def export_audit(request: Request, format: Format, wanted: Query[AuditFilter]) -> HttpResponseBase:
    """Every matching change, streamed, newest first."""
    return download(request.hub.database, "audit", format, export_events(request.actor, wanted, format))


@router.get("/exports/calls.{format}", openapi_extra=_FILE)
def export_history(request: Request, format: Format, wanted: Query[CallFilter]) -> HttpResponseBase:
    """Every matching call, streamed, newest first. Secrets stay masked."""
    return download(request.hub.database, "calls", format, export_calls(request.actor, wanted, format))
