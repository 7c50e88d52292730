"""A person's role, groups and namespaces, from the posted form to what the runtime checks."""

from collections.abc import Collection
from typing import Any

from django.http import QueryDict

from toolhub.core.policy.callers import Role
from toolhub.core.text.labels import LABELS
from toolhub.core.text.lists import from_commas
from toolhub.store.queries.accounts import Account
from toolhub.web.versions import Shown
from toolhub.web.views.keys.form import namespaces_in_words, posted_namespaces

ROLES = {Role(role): each.meaning for role, each in LABELS["role"].items()}


def posted_settings(form: QueryDict, known_groups: Collection[str]) -> dict[str, Any]:
    """The form of someone from the identity provider has no role."""
    typed = form.get("more_groups", "").strip()
    more = [typed] if typed in known_groups else from_commas(typed)  # a known one needs no quotes
    groups = {name.strip() for name in [*form.getlist("group"), *more]} - {""}
    role = {"role": form["role"]} if "role" in form else {}
    return role | {"groups": sorted(groups), "namespaces": posted_namespaces(form)}


def shown(account: Account | None) -> Shown:
    if account is None:
        return None
    return {
        "Role": "" if account.issuer else account.role or "",
        "Groups": ", ".join(account.groups),
        "Namespaces": namespaces_in_words(account.namespaces),
    }
