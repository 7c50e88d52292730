"""Upstreams as the doors show them: health, tools and definitions to review. Never their credentials."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from django.db.models import Count, Q
from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.policy.presets import Preset, preset_of
from toolhub.core.tools.access import hinted_access
from toolhub.core.upstreams.definitions import Json, is_destructive
from toolhub.core.upstreams.lapses import lapsing
from toolhub.core.upstreams.sign_ins import Auth
from toolhub.store.models import Provision, SignIn, Upstream, UpstreamLink, UpstreamTool
from toolhub.store.models.upstreams import Health
from toolhub.store.queries.names import row_named
from toolhub.store.queries.sign_ins import described_sign_ins

Described = dict[str, Any]
_COLUMNS = (
    *("name", "transport", "address", "credential_names", "auto_accept", "server", "protocol"),
    *("listed_at", "warning", "last_error", "last_error_at", "switched_by", "switched_at"),
    *("auth", "oauth_client_id", "oauth_scope", "oauth_issuer"),
)
_WORST_FIRST = (Health.BROKEN, Health.NEEDS_SIGN_IN, Health.CONNECTING, Health.CONNECTED)
_USABLE = Q(tools__offered__isnull=False, tools__needs_review=False, tools__problem="")


def upstream_row(name: str) -> Upstream:
    return row_named(Upstream.objects.all(), "upstream", name)


def visible_upstream(reader: Caller, name: str) -> Upstream:
    """An upstream belongs to the namespace of its name."""
    reach = Q() if reader.namespaces is None else Q(name__in=reader.namespaces)
    return row_named(Upstream.objects.filter(reach), "upstream", name)


def list_upstreams(**filters: Any) -> list[Described]:
    now, links = timezone.now(), defaultdict(list)
    live = UpstreamLink.objects.filter(process__serves=True, process__lease_until__gt=now)
    waiting: dict[int, str] = {}
    for upstream, health, waiting_for in live.values_list("upstream", "health", "waiting_for"):
        links[upstream].append(health)
        waiting[upstream] = waiting_for or waiting.get(upstream, "")
    rows = Upstream.objects.filter(**filters).order_by("name")
    counted = rows.annotate(
        available=Count("tools", filter=_USABLE),
        held=Count("tools", filter=Q(tools__needs_review=True)),
        unusable=Count("tools", filter=Q(tools__problem__gt="")),
    )
    working, lost = _count_sign_ins([row.pk for row in counted if row.auth != Auth.HEADERS])
    return [
        {column: getattr(row, column) for column in (*_COLUMNS, "available", "held", "unusable")}
        | {"enabled": (on := row.switch.read(now) is not False)}
        | {"status": _status(row, links[row.pk], working[row.pk]) if on else "off"}
        | {"signed_in": working[row.pk], "lost_sign_ins": lost[row.pk]}
        | {"offers_sign_in": on and row.auth == Auth.HEADERS and bool(row.sealed_challenge)}
        | {"waiting_for": waiting.get(row.pk, "") if on else ""}
        for row in counted
    ]


def _count_sign_ins(upstream_ids: list[int]) -> tuple[Counter[int], Counter[int]]:
    """Those that work, and those that are lost. A suspended person can neither use nor renew theirs."""
    counted = SignIn.objects.filter(upstream__in=upstream_ids).exclude(person__is_active=False)
    rows = counted.values_list("upstream", "lost_because")
    return Counter(each for each, lost in rows if not lost), Counter(each for each, lost in rows if lost)


def _status(row: Upstream, links: list[str], signed_in: int) -> str:
    """The worst of the servers' connections or, with no server, what the last attempt found."""
    unserved = Health.BROKEN if row.failing else Health.IDLE
    status = next((health for health in _WORST_FIRST if health in links), unserved)
    lacks_sign_in = row.auth != Auth.HEADERS and not signed_in
    return str(Health.NEEDS_SIGN_IN if lacks_sign_in and status != Health.BROKEN else status)


def needing_attention() -> list[Described]:
    return [
        each
        for each in list_upstreams()
        if each["status"] in (Health.BROKEN, Health.NEEDS_SIGN_IN)
        or each["held"]
        or (each["lost_sign_ins"] and each["enabled"])
    ]


def imported_off() -> list[str]:
    """The upstreams that their client's file had switched off."""
    return [row.name for row in Upstream.objects.only("name", "imported") if row.import_record.off_because]


def describe_upstream(name: str, catalog: Catalog) -> Described:
    row = upstream_row(name)
    tools = [_describe_tool(tool, row, catalog) for tool in row.tools.all()]
    imported = row.import_record if row.imported else None
    sign_ins = described_sign_ins(upstream=row) if row.auth != Auth.HEADERS else []
    lister = catalog.sign_ins[name].lister if name in catalog.sign_ins else None
    return next(iter(list_upstreams(pk=row.pk)), {}) | {
        "sign_ins": [each | {"lists_tools": each["owner"] == lister} for each in sign_ins],
        "tools": tools,
        "imported": imported,
        "ask": catalog.asks.get(name, "nothing"),
        "unasked": sum(tool["status"] == "accepted" and tool["preset"] == Preset.FREE for tool in tools),
    }


def _describe_tool(row: UpstreamTool, upstream: Upstream, catalog: Catalog) -> Described:
    provider, record = f"upstream:{upstream.name}", upstream.import_record
    entry, problem = catalog.tools.get(row.name), row.problem
    if entry and entry.loaded and entry.provider not in ("", provider):
        problem = f"Its name is taken by a tool of {entry.provider}."
    declared = bool(entry and entry.provider == provider)
    status = (
        "unusable"
        if problem
        else "gone"
        if row.offered is None
        else "held"
        if row.needs_review
        else "accepted"
    )
    description = (row.accepted or row.offered or {}).get("description")
    now = timezone.now()
    switched = entry.switch.read(now) if entry else None
    tool = _as_accepted(catalog, row, upstream, row.accepted or {})
    return {
        "name": row.name,
        "remote_name": row.remote_name,
        "description": description if isinstance(description, str) else "",
        "status": status,
        "problem": problem,
        "declared": declared,
        "enabled": record.allows(row.remote_name) if switched is None else switched,
        "requires_approval": tool.settings.asks_first,
        "access": tool.access,
        "preset": preset_of(catalog, tool, now),
        "once_accepted": _once_accepted(catalog, row, upstream) if row.needs_review else None,
        "changed_at": row.changed_at,
        "change": {"digest": row.digest, "before": row.accepted, "after": row.offered}
        if row.needs_review
        else None,
    }


def _as_accepted(
    catalog: Catalog, row: UpstreamTool, upstream: Upstream, definition: Json, ended: Collection[str] = ()
) -> Governed:
    """The tool under this definition, less the overrides that `ended`. No process need have declared it."""
    record, entry = upstream.import_record, catalog.tools.get(row.name) or ToolEntry(row.name)
    settings = {
        "namespace": upstream.name,
        "enabled": record.allows(row.remote_name),
        "access": hinted_access(definition.get("annotations")),
        "requires_approval": row.destructive or is_destructive(definition) or record.asks(row.remote_name),
    }
    entry = replace(
        entry,
        provider=f"upstream:{upstream.name}",
        declaration={"settings": settings},
        overrides={name: value for name, value in entry.overrides.items() if name not in ended},
    )
    return govern(replace(catalog, tools={row.name: entry}), row.name)


def _once_accepted(catalog: Catalog, row: UpstreamTool, upstream: Upstream) -> Described:
    overrides = catalog.tools[row.name].overrides if row.name in catalog.tools else {}
    ended = lapsing(overrides, row.accepted or {}, row.offered, unread=False)
    tool = _as_accepted(catalog, row, upstream, row.offered, ended)
    return {"access": tool.access, "preset": preset_of(catalog, tool, timezone.now()), "ended": ended}


def is_applied(name: str, processes: Collection[str], *, connected: bool) -> bool:
    """Whether these processes have acted on the last change and, with `connected`, have tried to connect."""
    row = Upstream.objects.filter(name=name).first()
    if row is None:
        return not Provision.objects.filter(process__in=processes, tool__provider=f"upstream:{name}").exists()
    links = row.links.filter(process__in=processes, revision__gte=row.revision)
    if connected:
        links = links.exclude(health=Health.CONNECTING)
    return links.count() == len(processes)
