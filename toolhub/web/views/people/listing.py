"""The live parts of the People pages."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.utils import timezone

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.shortfalls import Need, needs, shortfall
from toolhub.runtime.hub import Hub
from toolhub.store.queries.accounts import Account, all_accounts, find_account, keys_by_owner
from toolhub.store.queries.keys import key_callers
from toolhub.store.queries.people import group_roles
from toolhub.web.live.regions import region

_PAGE_SIZE = 50


class Group(NamedTuple):
    name: str
    members: list[Account]
    needs: list[str]  # the tools and rules whose sign-off names it
    short: list[str]  # those of them that too few people can meet
    role: str


@region("people/_table.html", permission=Permission.ADMINISTER)
def table(hub: Hub, viewer: Caller, *, search: str, group: str, show: str, start: int) -> dict[str, Any]:
    keys = keys_by_owner()
    found = [
        (account, keys.get(account.id, []))
        for account in all_accounts()
        if (not group or group in account.all_groups)
        and (not show or account.active == (show == "active"))
        and _matches(account, [key.name for key in keys.get(account.id, ())], search)
    ]
    end = start + _PAGE_SIZE
    return {
        "people": found[start:end],
        "count": len(found),
        "previous": max(start - _PAGE_SIZE, 0),
        "next": end if end < len(found) else None,
        "now": timezone.now(),
        "search": search,
        "group": group,
        "show": show,
        "start": start,
    }


@region("people/_groups.html", permission=Permission.ADMINISTER)
def groups(hub: Hub, viewer: Caller) -> dict[str, Any]:
    catalog, roles = hub.catalog, group_roles()
    members: dict[str, list[Account]] = defaultdict(list)
    for account in all_accounts():
        for name in account.all_groups:
            members[name].append(account)
    needed: dict[str, list[Need]] = defaultdict(list)
    for need in needs(catalog, timezone.now()):
        for name in need.sign_off.approvers:
            needed[name].append(need)

    def group(name: str) -> Group:
        short = [each.subject for each in needed[name] if shortfall(catalog, each.sign_off, each.eligibility)]
        return Group(name, members[name], [each.subject for each in needed[name]], short, roles.get(name, ""))

    names = sorted({*members, *needed, *roles}, key=lambda name: (name.casefold(), name))
    return {"groups": [group(name) for name in names]}


@region("people/_facts.html", permission=Permission.ADMINISTER)
def facts(hub: Hub, viewer: Caller, *, user_id: int) -> dict[str, Any]:
    person = find_account(user_id)
    rows = keys_by_owner().get(person.id, []) if person else []
    return {"person": person, "keys": list(zip(rows, key_callers(rows), strict=True)), "now": timezone.now()}


def _matches(account: Account, keys: list[str], search: str) -> bool:
    """Every word is somewhere in what their row shows."""
    state = "" if account.active else "suspended"
    login = {"password": "password", "provider": "single sign-on", "none": "no password"}[account.login]
    parts = [account.name, account.role or "no role", *account.all_groups, *(account.namespaces or ())]
    text = " ".join([*parts, *keys, login, state]).casefold()
    return all(word in text for word in search.casefold().split())
