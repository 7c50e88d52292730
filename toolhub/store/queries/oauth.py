"""Who may connect with OAuth, and the clients and grants of those who have."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet

from toolhub.core import limits
from toolhub.core.errors import RateLimitedError
from toolhub.core.policy.oauth import OAuthPolicy, Reach
from toolhub.store.models import ApiKey, Consent, OAuthClient, OAuthSettings, Person
from toolhub.store.queries.people import groups_of, own_namespaces

_MINUTE = timedelta(minutes=1)


def oauth_policy() -> OAuthPolicy:
    return (OAuthSettings.objects.first() or OAuthSettings()).as_policy()


def reach_of(user: User | None, policy: OAuthPolicy) -> Reach:
    """`user` is None once they are gone."""
    if user is None:
        return Reach(refusal="its owner has been removed")
    if not user.is_active:
        return Reach(refusal=f"{user.username!r} is suspended")
    person = getattr(user, "person", None) or Person()
    return policy.reach(user.username, groups_of(person), own_namespaces(person))


def grants(owner_id: str | None = None) -> QuerySet[ApiKey]:
    """Those that are not revoked, the newest first."""
    rows = ApiKey.objects.filter(revoked_at=None, client_id__isnull=False).order_by("-id")
    return rows.filter(owner_id=owner_id) if owner_id else rows


def last_grant(owner_id: str, client_id: str) -> ApiKey | None:
    """It may have been revoked."""
    return ApiKey.objects.filter(owner_id=owner_id, client_id=client_id).order_by("-id").first()


def find_client(client_id: str, now: datetime) -> OAuthClient | None:
    return OAuthClient.objects.filter(id=client_id, expires_at__gt=now).first()


def find_consent(consent_id: str, now: datetime) -> Consent | None:
    rows = Consent.objects.select_related("client", "key")
    return rows.filter(id=consent_id, expires_at__gt=now).first()


def require_room_to_register(address: str, now: datetime) -> None:
    recent = OAuthClient.objects.filter(created_at__gt=now - _MINUTE, registered_from__isnull=False)
    for rows, most, whose in (
        (recent.filter(registered_from=address), limits.REGISTRATIONS_PER_ADDRESS, "from this address"),
        (recent, limits.REGISTRATIONS, "at this hub"),
    ):
        if oldest := rows.order_by("-created_at").values_list("created_at", flat=True)[most - 1 : most]:
            raise RateLimitedError(
                f"Only {most} clients a minute may register {whose}.",
                retry_after=(oldest[0] + _MINUTE - now).total_seconds(),
            )
