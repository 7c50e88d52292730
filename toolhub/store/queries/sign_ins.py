"""Who has signed in to which upstream. Never their tokens, but for `stored_tokens`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from toolhub.core.policy.callers import Role
from toolhub.core.upstreams.sign_ins import Auth, SignIns
from toolhub.store.models import Process, SignIn, Upstream
from toolhub.store.queries.people import group_roles_for, role_of

_NONE: Mapping[str, SignIns] = {}  # always this one, so that a hub with no sign-ins sees no change


def all_sign_ins() -> Mapping[str, SignIns]:
    auths = dict(Upstream.objects.exclude(auth=Auth.HEADERS).values_list("name", "auth"))
    if not auths:
        return _NONE
    rows = defaultdict(list)
    found = SignIn.objects.select_related("upstream", "person__person").defer("sealed", "upstream__sealed")
    for row in found.order_by("id"):
        rows[row.upstream.name].append(row)
    return {name: _sign_ins(rows[name], per_person=auth == Auth.PER_PERSON) for name, auth in auths.items()}


def _sign_ins(rows: list[SignIn], *, per_person: bool) -> SignIns:
    usable = [row for row in rows if not row.lost_because and (row.person is None or row.person.is_active)]
    roles = group_roles_for([row.person for row in usable if row.person])
    admins = [row for row in usable if row.person and role_of(row.person, roles) == Role.ADMIN]
    return SignIns(
        per_person=per_person,
        working={row.owner: row.serial for row in rows if not row.lost_because},
        lost=frozenset(row.owner for row in rows if row.lost_because),
        lister=next((row.owner for row in admins or usable), None),
        lists_all=bool(admins) or not per_person,
    )


def described_sign_ins(**filters: Any) -> list[dict[str, Any]]:
    """Those that need attention come first."""
    columns = ("owner", "serial", "signed_in_by", "signed_in_at", "lost_because", "wanted_scope")
    rows = SignIn.objects.filter(**filters).values_list("upstream__name", "person__username", *columns)
    found = [dict(zip(("upstream", "person", *columns), row, strict=True)) for row in rows]
    for each in found:
        each["status"] = "needs_sign_in" if each["lost_because"] else "signed_in"
    return sorted(found, key=lambda each: (not each["lost_because"], (each["person"] or "").casefold()))


def stored_tokens(realm: str, owner: str) -> tuple[str | None, bool]:
    """The sealed record, and whether the process that wrote it is known to be gone."""
    row = (
        SignIn.objects.filter(upstream__realm=realm, owner=owner).values_list("sealed", "written_by").first()
    )
    if row is None:
        return None, False
    return row[0], bool(row[1]) and not Process.objects.filter(pk=row[1]).exists()
