"""Changing and removing the people who log in. The hub always keeps an admin."""

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.history.differences import changed_fields, sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import Role
from toolhub.store.models import Person
from toolhub.store.queries.people import as_caller, caller_for
from toolhub.store.transaction import Transaction
from toolhub.store.writes.rules import note_departure


def role_of(user: User) -> str:
    """Also of someone who may not log in at present."""
    person = getattr(user, "person", None)
    return str(person.role) if person else Role.ADMIN.value if user.is_superuser else ""


def change_access(tx: Transaction, user_id: int, role: Role, *, active: bool) -> None:
    user = _user(user_id)
    before, after = {"role": role_of(user), "active": user.is_active}, {"role": role.value, "active": active}
    if changed := changed_fields(before, after):
        if role != Role.ADMIN or not active:
            _keep_an_admin(user)
        Person.objects.update_or_create(user=user, defaults={"role": role.value})
        User.objects.filter(pk=user.pk).update(is_active=active)
        # On restoring too: a login that was under way at the suspension has stored its session since.
        if "active" in changed:
            _end_sessions(tx, user)
        tx.record(EventKind.PERSON_CHANGED, user.username, *sides_of(changed, before, after))


def set_password(tx: Transaction, user_id: int, password_hash: str) -> None:
    user = _user(user_id)
    User.objects.filter(pk=user.pk).update(password=password_hash)
    tx.record(EventKind.PERSON_PASSWORD_CHANGED, user.username)


def remove(tx: Transaction, user_id: int) -> None:
    user = _user(user_id)
    _keep_an_admin(user)
    tx.record(EventKind.PERSON_REMOVED, user.username, before={"role": role_of(user)})
    note_departure(as_caller(user))
    user.delete()


def _user(user_id: int) -> User:
    user = User.objects.filter(pk=user_id).select_related("person").first()
    if user is None:
        raise NotFoundError("That person has been removed.")
    return user


def _end_sessions(tx: Transaction, user: User) -> None:
    sessions = Session.objects.filter(expire_date__gt=tx.now)
    theirs = [each.pk for each in sessions if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()


def _keep_an_admin(leaving: User) -> None:
    callers = {user.pk: caller_for(user) for user in User.objects.select_related("person")}
    if [pk for pk, caller in callers.items() if caller and caller.role == Role.ADMIN] == [leaving.pk]:
        raise InvalidInputError(f"{leaving.username!r} is the only admin. Make someone else an admin first.")
