"""A key's settings, from the posted form to what the runtime checks."""

import re
from datetime import timedelta
from typing import Any

from django.http import QueryDict
from django.utils import timezone
from pydantic_core import from_json

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Role
from toolhub.store.models import ApiKey
from toolhub.web.templatetags.formats import in_utc, pretty
from toolhub.web.versions import Shown

ROLES = {
    Role.AGENT: "lists and calls its tools",
    Role.VIEWER: "reads everything, calls nothing",
    Role.APPROVER: "reads, and decides approvals",
    Role.OPERATOR: "also switches, sets rules and calls",
    Role.ADMIN: "also manages keys and plugins",
}
LIFETIMES = {"1": "In a day", "7": "In a week", "30": "In 30 days", "90": "In 90 days", "365": "In a year"}


def posted_settings(form: QueryDict) -> dict[str, Any]:
    owner = {"owner": form["owner"] or None} if "owner" in form else {}
    return {
        **owner,
        "role": form.get("role"),
        "namespaces": posted_namespaces(form),
        "attributes": _attributes(form.get("attributes", "")),
        "trusted": "trusted" in form,
        "search": "search" in form,
        "hold_seconds": form.get("hold_seconds"),
        "rate_limit": form.get("rate_limit", "").strip() or None,
        "budget": form.get("budget") or None,
        "app": form.get("app", "").strip() or None,
    } | _expiry(form.get("expires", ""))


def shown(key: ApiKey) -> Shown:
    return {
        "Role": key.role,
        "Expires": in_utc(key.expires_at) if key.expires_at else "never",
        "Owner": key.owner or "",
        "App": key.app or "",
        "Namespaces": namespaces_in_words(key.namespaces),
        "Tool search": "yes" if key.search else "no",
        "Hold": f"{key.hold_seconds:g} s",
        "Rate limit": key.rate_limit,
        "Budget": key.budget,
        "Attributes": pretty(key.attributes) if key.attributes else "",
        "Trusted": "yes" if key.trusted else "no",
    }


def namespaces_in_words(namespaces: list[str] | None) -> str:
    return "all, future ones too" if namespaces is None else ", ".join(sorted(namespaces))


def posted_namespaces(form: QueryDict) -> list[str] | None:
    if form.get("reach") == "all":
        return None
    names = [*form.getlist("namespace"), *re.split("[,;]", form.get("more_namespaces", ""))]
    return sorted({name.strip() for name in names} - {""})


def _attributes(text: str) -> Any:
    try:
        return from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        place = str(error).rpartition(" at ")[2]
        example = '{"team": "ops"}'
        raise InvalidInputError(f"The attributes must be JSON, such as {example}. Look at {place}.") from None


def _expiry(choice: str) -> dict[str, Any]:
    if choice in LIFETIMES:
        return {"expires_at": timezone.now() + timedelta(days=int(choice))}
    if choice not in ("never", "unchanged"):
        raise InvalidInputError(f"The expiry must be never, or one of {', '.join(LIFETIMES)} days.")
    return {"expires_at": None} if choice == "never" else {}
