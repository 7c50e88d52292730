"""Pinned definitions: what an upstream offers, and what operators have accepted of it."""

from collections.abc import Mapping

from django.db.models import Q

from toolhub.core.errors import DefinitionChangedError, NotFoundError, suggestion
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.apps import app_id
from toolhub.core.upstreams.definitions import Listing, Offer, fingerprint, hub_name, is_destructive
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.upstreams.lapses import lapsing
from toolhub.store.models import Tool, Upstream, UpstreamTool
from toolhub.store.queries.upstreams import upstream_row
from toolhub.store.transaction import Transaction
from toolhub.store.writes import tools


def record_listing(tx: Transaction, generation: int, listing: Listing, *, is_whole: bool) -> None:
    """Compare a list with the pins. The same list from a second process changes nothing."""
    upstream = Upstream.objects.filter(generation=generation).first()
    if upstream is None:
        return
    rows = {row.remote_name: row for row in upstream.tools.all()}
    unlisted = [row for name, row in rows.items() if name not in listing.offers and row.offered is not None]
    gone = unlisted if is_whole else []
    new = _new_rows(upstream, [name for name in listing.offers if name not in rows])
    _drop_wider_overrides(tx, upstream.import_record, new)
    rows |= new
    changed = [rows[name] for name, offer in listing.offers.items() if _take(tx, rows[name], offer)]
    is_first = upstream.listed_at is None
    if not (changed or gone or is_first or listing.warning != upstream.warning):
        return
    upstream.listed_at = tx.now
    upstream.warning = listing.warning
    upstream.save(update_fields=["listed_at", "warning"])
    tx.record(
        EventKind.UPSTREAM_LISTED, upstream.name, after={"offered": _names(changed), "gone": _names(gone)}
    )
    unreviewed = [row for row in changed if row.needs_review]
    if is_first:
        for row in unreviewed:
            _pin(row)
    elif unreviewed and upstream.auto_accept:
        _accept(tx, upstream, unreviewed, unread=True)
    elif unreviewed:
        tx.record(EventKind.UPSTREAM_NEEDS_REVIEW, upstream.name, tools=_names(unreviewed))
    _save(tx, changed, gone)


def accept(tx: Transaction, name: str, reviewed: Mapping[str, str], *, unread: bool = False) -> None:
    """Accept tools, each only in the form that was reviewed, which its digest names. All or nothing."""
    upstream = upstream_row(name)
    rows = {row.name: row for row in upstream.tools.all()}
    for tool, digest in reviewed.items():
        if tool not in rows:
            raise NotFoundError(f"Upstream {name!r} offers no tool {tool[:200]!r}.{suggestion(tool, rows)}")
        if rows[tool].digest != digest or rows[tool].problem:
            raise DefinitionChangedError(
                f"{tool!r} is no longer what was reviewed, so nothing was accepted. Review it again."
            )
    if unreviewed := [rows[tool] for tool in reviewed if rows[tool].needs_review]:
        _accept(tx, upstream, unreviewed, unread=unread)
        _save(tx, unreviewed, [])


def _new_rows(upstream: Upstream, remote_names: list[str]) -> dict[str, UpstreamTool]:
    if not remote_names:
        return {}
    taken = set(UpstreamTool.objects.values_list("name", flat=True))
    others = Tool.objects.filter(Q(provider__startswith="plugin:") | Q(provider__startswith=app_id()))
    taken.update(others.values_list("name", flat=True))
    rows = {}
    for remote_name in remote_names:
        name = hub_name(upstream.name, remote_name, taken)
        taken.add(name)
        rows[remote_name] = UpstreamTool(upstream=upstream, remote_name=remote_name, name=name)
    return rows


def _drop_wider_overrides(tx: Transaction, record: ImportRecord, new: Mapping[str, UpstreamTool]) -> None:
    """Settings outlive an upstream, and those of an earlier one of this name must not undo the file's."""
    off = [row.name for name, row in new.items() if not record.allows(name)]
    asked = [row.name for name, row in new.items() if record.asks(name)]
    for tool in Tool.objects.filter(Q(enabled=True) | Q(switch_fallback=True), name__in=off):
        tools.reset_tool(tx, tool.name, ["enabled"])
    for tool in Tool.objects.filter(name__in=asked):
        if tool.overrides.get("requires_approval") is False:
            tools.reset_tool(tx, tool.name, ["requires_approval"])


def _take(tx: Transaction, row: UpstreamTool, offer: Offer) -> bool:
    """Note an offer on its row. True when it is news."""
    if (row.digest, row.problem) == (offer.digest, offer.problem):
        return False
    row.offered = offer.definition
    row.digest = offer.digest
    row.problem = offer.problem
    row.changed_at = tx.now
    row.needs_review = not offer.problem and offer.digest != fingerprint(row.accepted)
    return True


def _pin(row: UpstreamTool) -> None:
    row.accepted = row.offered
    row.needs_review = False
    row.destructive = row.destructive or is_destructive(row.offered)


def _accept(tx: Transaction, upstream: Upstream, rows: list[UpstreamTool], *, unread: bool) -> None:
    before = {row.name: row.accepted for row in rows}
    overrides = dict(Tool.objects.filter(name__in=before).values_list("name", "overrides"))
    for row in rows:
        # A tool that is new here may find the settings of an earlier one of its name.
        if ended := lapsing(overrides.get(row.name, {}), row.accepted or {}, row.offered, unread=unread):
            tools.reset_tool(tx, row.name, ended)
        _pin(row)
    tx.record(
        EventKind.UPSTREAM_ACCEPTED,
        upstream.name,
        before,
        {row.name: row.accepted for row in rows},
        tools=_names(rows),
    )
    upstream.revision = tx.revision
    upstream.save(update_fields=["revision"])


def _save(tx: Transaction, changed: list[UpstreamTool], gone: list[UpstreamTool]) -> None:
    for row in changed:
        if row.pk:
            row.save()
    UpstreamTool.objects.bulk_create([row for row in changed if not row.pk])
    for row in gone:
        if row.accepted is None:
            row.delete()
        else:  # the pin stays, for when it comes back
            row.offered = None
            row.digest = ""
            row.problem = ""
            row.needs_review = False
            row.changed_at = tx.now
            row.save()


def _names(rows: list[UpstreamTool]) -> list[str]:
    return [row.name for row in rows]
