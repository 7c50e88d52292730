from django.contrib.auth.models import User
from django.db.models import Q

from toolhub.core.policy.callers import Caller, Role


def has_admin() -> bool:
    return User.objects.filter(Q(person__role=Role.ADMIN) | Q(person=None, is_superuser=True)).exists()


def caller_for(user: User) -> Caller | None:
    """A person as an actor, or None when they are inactive or have no role. A superuser is an admin."""
    person = getattr(user, "person", None)
    if not user.is_active or not (person or user.is_superuser):
        return None
    return Caller(f"user:{user.pk}", user.username, Role(person.role) if person else Role.ADMIN)


def caller_by_id(caller_id: str) -> Caller | None:
    user = User.objects.filter(pk=caller_id.removeprefix("user:")).select_related("person").first()
    return caller_for(user) if user else None
