"""Storing, replacing and ending sign-ins. A write names its realm, so none lands on a changed upstream."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet

from toolhub.core import limits
from toolhub.core.errors import NotFoundError
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import number_in
from toolhub.core.upstreams.sign_ins import HUB
from toolhub.store.models import Process, SignIn, SignInStep, Upstream
from toolhub.store.transaction import Transaction


def sign_in(tx: Transaction, realm: str, owner: str, sealed: str) -> bool:
    """The tokens and their event are one commit, and replace whatever the owner had."""
    upstream, person = _parties(realm, owner)
    fields = {
        "person": person,
        "sealed": sealed,
        "written_by": "",
        "lost_because": "",
        "wanted_scope": "",
        "serial": tx.revision + 1,
        "signed_in_by": tx.actor.name,
        "signed_in_at": tx.now,
    }
    row, _ = SignIn.objects.update_or_create(upstream=upstream, owner=owner, defaults=fields)
    _record(tx, EventKind.UPSTREAM_SIGNED_IN, row)
    return True


def replace_tokens(tx: Transaction, realm: str, owner: str, expected: str | None, sealed: str) -> bool:
    """A refresh is no event: nobody decides differently for it."""
    written_by = tx.process if Process.objects.filter(pk=tx.process).exists() else ""
    return bool(_of(realm, owner).filter(sealed=expected).update(sealed=sealed, written_by=written_by))


def sign_out(tx: Transaction, realm: str, owner: str, **unchanged: object) -> bool:
    """Only while the `unchanged` columns have these values."""
    if (row := _of(realm, owner).filter(**unchanged).first()) is None:
        return False
    _record(tx, EventKind.UPSTREAM_SIGNED_OUT, row)
    row.upstream.sign_in_steps.filter(person=row.person).delete()
    row.delete()
    return True


def lose(tx: Transaction, realm: str, owner: str, serial: int, reason: str) -> None:
    """One event, however many calls and processes find it out. A newer sign-in is left alone."""
    if row := _of(realm, owner).filter(serial=serial, lost_because="").first():
        row.lost_because = reason
        row.save(update_fields=["lost_because"])
        _record(tx, EventKind.UPSTREAM_NEEDS_SIGN_IN, row, reason=reason)


def want_scope(tx: Transaction, realm: str, owner: str, serial: int, scopes: tuple[str, ...]) -> None:
    if row := _of(realm, owner).filter(serial=serial).first():
        wanted = " ".join(dict.fromkeys([*row.wanted_scope.split(), *scopes]))
        if len(wanted) <= limits.SCOPE_LENGTH:
            row.wanted_scope = wanted
            row.save(update_fields=["wanted_scope"])


def bind_client(tx: Transaction, realm: str, issuer: str) -> None:
    Upstream.objects.filter(realm=realm, oauth_issuer="").update(oauth_issuer=issuer)


def put_step(
    tx: Transaction, key: str, realm: str, owner: str, expected: str | None, sealed: str, seconds: int
) -> bool:
    upstream, person = _parties(realm, owner)
    SignInStep.objects.filter(expires_at__lte=tx.now).delete()
    if SignInStep.objects.filter(key=key).values_list("sealed", flat=True).first() != expected:
        return False
    fields = {"upstream": upstream, "person": person, "sealed": sealed}
    expires_at = tx.now + timedelta(seconds=seconds)
    SignInStep.objects.update_or_create(key=key, defaults=fields | {"expires_at": expires_at})
    theirs = upstream.sign_in_steps.filter(person=person).order_by("-id")
    SignInStep.objects.filter(
        pk__in=list(theirs.values_list("pk", flat=True)[limits.SIGN_IN_STEPS :])
    ).delete()
    return True


def note_state(tx: Transaction, key: str, state_hash: str) -> None:
    SignInStep.objects.filter(key=key).update(state_hash=state_hash)


def drop_step(tx: Transaction, key: str, expected: str | None) -> bool:
    return bool(SignInStep.objects.filter(key=key, sealed=expected).delete()[0])


def _of(realm: str, owner: str) -> QuerySet[SignIn]:
    return SignIn.objects.filter(upstream__realm=realm, owner=owner)


def _parties(realm: str, owner: str) -> tuple[Upstream, User | None]:
    upstream = Upstream.objects.filter(realm=realm).first()
    person = None if owner == HUB else User.objects.filter(pk=number_in(owner), is_active=True).first()
    if upstream is None or (owner != HUB and person is None):
        raise NotFoundError("The upstream or the person has changed meanwhile, so nothing was stored.")
    return upstream, person


def _record(tx: Transaction, kind: EventKind, row: SignIn, **data: str) -> None:
    tx.record(kind, row.upstream.name, person=row.person.username if row.person else None, **data)
    Upstream.objects.filter(pk=row.upstream_id).update(revision=tx.revision)
