"""What operators do to upstreams, and what their connections report."""

from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventKind
from toolhub.core.upstreams.sign_ins import Auth
from toolhub.store.models import Process, Upstream, UpstreamLink
from toolhub.store.models.upstreams import Health
from toolhub.store.queries.upstreams import upstream_row
from toolhub.store.transaction import Transaction
from toolhub.store.writes import pins, switches

_SHOWN = ("transport", "address", "credential_names")
_OF_SIGN_INS = ("auth", "oauth_client_id", "oauth_scope")


def _shown(row: Upstream, *, with_auth: bool = False) -> dict[str, Any]:
    columns = _SHOWN + (_OF_SIGN_INS if with_auth or row.auth != Auth.HEADERS else ())
    return {column: getattr(row, column) for column in columns}


def add(tx: Transaction, name: str, target: dict[str, Any], enabled: bool, auto_accept: bool) -> None:
    if Upstream.objects.filter(name=name).exists():
        raise InvalidInputError(f"There is an upstream named {name!r} already.")
    row = Upstream(name=name, auto_accept=auto_accept, **target)
    imported = {"imported": row.imported} if row.imported else {}
    tx.record(EventKind.UPSTREAM_ADDED, name, after=_shown(row) | {"auto_accept": auto_accept} | imported)
    _start_afresh(tx, row)
    switches.turn(tx, row, enabled)


def retarget(tx: Transaction, name: str, target: dict[str, Any]) -> None:
    """The pins stay, so whatever the new target offers differently needs review."""
    row = upstream_row(name)
    with_auth = bool(row.realm or target["realm"])
    before = _shown(row, with_auth=with_auth)
    if row.realm != target["realm"]:
        _end_sign_ins(tx, row)
    if (row.address, row.oauth_client_id) != (target["address"], target["oauth_client_id"]):
        row.oauth_issuer = ""
    for column, value in target.items():
        setattr(row, column, value)
    tx.record(EventKind.UPSTREAM_CHANGED, name, before, _shown(row, with_auth=with_auth))
    _start_afresh(tx, row)


def _end_sign_ins(tx: Transaction, row: Upstream) -> None:
    for person in row.sign_ins.values_list("person__username", flat=True):
        tx.record(EventKind.UPSTREAM_SIGNED_OUT, row.name, person=person)
    row.sign_ins.all().delete()
    row.sign_in_steps.all().delete()
    row.last_error = ""  # it may be the 401 that led to this change
    row.last_error_at = None


def reconnect(tx: Transaction, name: str) -> None:
    row = upstream_row(name)
    tx.record(EventKind.UPSTREAM_RESTARTED, name)
    _start_afresh(tx, row)


def _start_afresh(tx: Transaction, row: Upstream) -> None:
    row.generation = row.revision = tx.revision
    row.failing = False
    row.sealed_challenge = ""
    row.save()


def set_auto_accept(tx: Transaction, name: str, on: bool) -> None:
    row = upstream_row(name)
    if row.auto_accept != on:
        row.auto_accept = on
        row.save(update_fields=["auto_accept"])
        tx.record(EventKind.UPSTREAM_CHANGED, name, {"auto_accept": not on}, {"auto_accept": on})
    if on:
        waiting = dict(row.tools.filter(needs_review=True).values_list("name", "digest"))
        pins.accept(tx, name, waiting, unread=True)


def remove(tx: Transaction, name: str) -> None:
    row = upstream_row(name)
    tx.record(EventKind.UPSTREAM_REMOVED, name, before=_shown(row))
    row.delete()


def report_waiting(tx: Transaction, upstream_id: int, waiting_for: str) -> None:
    UpstreamLink.objects.filter(upstream=upstream_id, process=tx.process).update(waiting_for=waiting_for)


def report(
    tx: Transaction,
    generation: int,
    revision: int,
    health: Health,
    error: str,
    facts: dict[str, str],
    sealed_challenge: str = "",
) -> None:
    """Store how this process's connection is. An outage is one event, however many processes meet it."""
    row = Upstream.objects.filter(generation=generation).first()
    process = Process.objects.filter(pk=tx.process).first()
    if row is None:
        return
    if set(row.links.filter(process__serves=True).values_list("health", flat=True)) == {Health.CONNECTED}:
        row.failing = False  # the process that failed has left
    is_back = process and process.serves and not row.links.filter(process=process, health=health).exists()
    if process:
        UpstreamLink.objects.update_or_create(
            upstream=row, process=process, defaults={"health": health, "revision": revision}
        )
    if error:
        row.last_error = error
        row.last_error_at = tx.now
    if sealed_challenge or (health in (Health.CONNECTED, Health.BROKEN) and row.auth == Auth.HEADERS):
        row.sealed_challenge = sealed_challenge
    if health == Health.NEEDS_SIGN_IN:
        row.failing = False
    elif health == Health.BROKEN and not row.failing:
        row.failing = True
        tx.record(EventKind.UPSTREAM_BROKEN, row.name, error=row.last_error)
    elif health == Health.CONNECTED:
        row.server = facts["server"]
        row.protocol = facts["protocol"]
        if (row.failing or is_back) and not row.links.filter(
            health=Health.BROKEN, process__serves=True
        ).exists():
            row.failing = False
            tx.record(EventKind.UPSTREAM_CONNECTED, row.name)
    row.save()
