"""What an admin may not expect of a change to a person. None of it is refused. This reads the database."""

from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from toolhub.core.errors import suggestion
from toolhub.core.policy.callers import Role
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.owners import loses_rights
from toolhub.core.policy.shortfalls import left_short
from toolhub.core.text.lists import listed
from toolhub.runtime.controls.accounts import checked
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.store.queries.accounts import (
    Account,
    holders_of_links_by,
    keys_by_owner,
    known_groups,
    user_after,
)
from toolhub.store.queries.keys import with_owner
from toolhub.store.queries.people import as_caller, group_roles_for


def about_change(catalog: Catalog, account: Account | None, changes: Mapping[str, Any]) -> list[str]:
    """`account` is None for someone new. A removal is told as a suspension."""
    changes = checked(changes)
    warnings = [*_misspelt_groups(catalog, account, changes), *_unknown_namespaces(catalog, account, changes)]
    if account is None:
        return warnings
    user = user_after(account.pk, changes)
    roles = group_roles_for([user])
    after = as_caller(user, roles)
    losing = [
        row.name
        for row in keys_by_owner().get(account.id, ())
        if (was := catalog.keys.get(row.hash))
        and loses_rights(was, with_owner(row, user, roles, catalog.oauth))
    ]
    if losing:
        keys = f"Their key{'s' * (len(losing) > 1)} {listed(losing, 5)}"
        warnings.append(f"{keys} will {'lose rights too' if after.role else 'stop working'}.")
    stays_admin = after.role == Role.ADMIN and after.reaches(None)
    if not stays_admin and (holders := holders_of_links_by(account, timezone.now())):
        links = f"The link{'s' * (len(holders) > 1)} that they made for {listed(holders, 5)}"
        warnings.append(f"{links} will stop working.")
    return warnings + left_short(catalog, after, timezone.now())


def _misspelt_groups(catalog: Catalog, account: Account | None, changes: Mapping[str, Any]) -> list[str]:
    added = [name for name in changes.get("groups", ()) if not (account and name in account.groups)]
    known = known_groups(catalog) if added else set()
    warnings = []
    for name in sorted(set(added) - known):
        if twins := [
            each for each in sorted({*known, *added} - {name}) if each.casefold() == name.casefold()
        ]:
            warnings.append(f"The group {name!r} is not {twins[0]!r}: capitals make it another group.")
    return warnings


def _unknown_namespaces(catalog: Catalog, account: Account | None, changes: Mapping[str, Any]) -> list[str]:
    known = known_namespaces(catalog) | set((account and account.namespaces) or ())
    return [
        f"There is no namespace named {name!r}, so it gives them nothing yet.{suggestion(name, known)}"
        for name in changes.get("namespaces") or ()
        if name not in known
    ]
