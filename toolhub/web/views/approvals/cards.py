"""Everything that one card says about a call that waits."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from toolhub.core import limits
from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.core.policy.catalog import Catalog
from toolhub.core.schemas.schema import declared_schema
from toolhub.core.secrets.masking import MASK, mask
from toolhub.core.values.jsonvalues import compact
from toolhub.runtime.controls.allowances import spans_for
from toolhub.runtime.hub import Hub
from toolhub.runtime.why.held import obstacle
from toolhub.store.models import Call
from toolhub.store.queries.decisions import last_editor
from toolhub.store.queries.history import Brief
from toolhub.store.queries.inbox import HeldCall
from toolhub.web.arguments.layout import Layout, lay_out, with_servers_defaults
from toolhub.web.views.approvals.signing import Signing, signing

# Indented, or with its text escaped, a value is longer than it was in the request.
WHOLE_LENGTH = 8 * limits.REQUEST_BYTES


@dataclass(frozen=True)
class Card:
    call: Call
    description: str
    layout: Layout
    is_cut: bool
    hides_text: bool
    parent: Brief | None
    earlier: list[Brief]
    cause: Brief | None
    caller_waits: bool
    obstacle: str  # why it would be refused, were it approved now
    spans: tuple[str, ...]
    signing: Signing
    viewer: str
    editor: str  # whoever changed its arguments last


def cards(
    hub: Hub, viewer: Caller, calls: list[HeldCall], now: datetime, *, whole: bool = False
) -> list[Card]:
    has_person = any(each.call.caller_kind == CallerKind.PERSON for each in calls)
    catalog = hub.feed.reread_people() if has_person else hub.catalog
    return [_card(hub, viewer, each, catalog, now, whole) for each in calls]


def _card(hub: Hub, viewer: Caller, held: HeldCall, catalog: Catalog, now: datetime, whole: bool) -> Card:
    call = held.call
    if whole:
        layout = whole_layout(held.arguments, catalog, call)
    else:
        layout = _layout(held.arguments, catalog, call, most_rows=24, length=12_000)
    declaration = _declaration(catalog, call)
    if held.is_whole and not call.action and not declaration.get("fill_defaults", True):
        defaults = declared_schema(declaration).defaults(held.arguments)
        layout = with_servers_defaults(layout, defaults, schema_of(catalog, call), most=500 if whole else 24)
    return Card(
        call=call,
        description=declaration.get("description", ""),
        layout=layout,
        is_cut=layout.is_cut or not held.is_whole,
        hides_text=_hides_text(held),
        parent=held.parent,
        earlier=held.earlier,
        cause=held.cause,
        caller_waits=bool(call.parent_id or (call.awaited_until and call.awaited_until > now)),
        obstacle=obstacle(hub.database, hub.registry, catalog, call, held.seal),
        spans=spans_for(hub.database, call),
        signing=signing(catalog, viewer, call),
        viewer=viewer.name,
        editor=last_editor(call),
    )


def whole_layout(arguments: Any, catalog: Catalog, call: Call) -> Layout:
    layout = _layout(arguments, catalog, call, most_rows=500, length=WHOLE_LENGTH)
    if layout.is_cut:  # too many for a row each, so they become one block of JSON
        return lay_out({"arguments": arguments}, {}, most_rows=500, length=WHOLE_LENGTH)
    return layout


def _layout(arguments: Any, catalog: Catalog, call: Call, *, most_rows: int, length: int) -> Layout:
    app_tool = call.tool.removeprefix(f"{call.app}__") if call.app else ""
    return lay_out(arguments, schema_of(catalog, call), most_rows=most_rows, length=length, app_tool=app_tool)


def schema_of(catalog: Catalog, call: Call) -> Any:
    """A running tool's request has details of its own, which the tool's schema does not describe."""
    return {} if call.action else _declaration(catalog, call).get("parameters", {})


def _hides_text(held: HeldCall) -> bool:
    """Whether there are more masks than secret fields. A caller can hide any text by calling it a secret."""
    if not held.has_masks:
        return False
    secrets: list[Any] = []
    shown = mask(held.arguments, held.call.sensitive or (), secrets)
    return compact(shown).count(MASK) > len(secrets)


def _declaration(catalog: Catalog, call: Call) -> Any:
    entry = catalog.tools.get(call.tool)
    return (entry and entry.declaration) or {}
