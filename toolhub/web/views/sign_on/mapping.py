"""The section of the People page where an admin maps groups to roles."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.core.text.lists import listed
from toolhub.runtime.controls.sign_on import map_groups
from toolhub.runtime.hub import Hub
from toolhub.store.queries.people import group_roles
from toolhub.store.queries.sign_on import SignOnGroup, sign_on
from toolhub.web.doors import action, done
from toolhub.web.live.regions import region
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.warnings import warn_first

_MOST_UNMAPPED = 200


@region("people/_sign_on_groups.html", permission=Permission.ADMINISTER)
def groups(hub: Hub, viewer: Caller, *, host: str) -> dict[str, Any]:
    state = sign_on(viewer, f"http://{host}")
    unmapped = sorted((each for each in state.groups if not each.role), key=lambda each: -len(each.people))
    return {
        "sign_on": state,
        "mapped": [_row(each) for each in state.groups if each.role],
        "unmapped": [_row(each) for each in unmapped[:_MOST_UNMAPPED]],
        "left_out": len(unmapped[_MOST_UNMAPPED:]),
        "new_version": version(None),
    }


@action(Permission.ADMINISTER)
def map_group(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    group, role = request.POST.get("group", "").strip(), request.POST.get("role", "")
    if request.POST.get("version") == version(None) and (old := group_roles().get(group, role)) != role:
        raise InvalidInputError(f"“{group}” already has the role {old}. Change it in the list.")
    _change(request, hub, actor, group, role)
    return done(request, f"“{group}” now gives the role {role}.")


@action(Permission.ADMINISTER)
def unmap_group(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    group = request.POST.get("group", "")
    _change(request, hub, actor, group, None)
    return done(request, f"“{group}” now gives no role.")


def _change(request: HttpRequest, hub: Hub, actor: Caller, group: str, role: str | None) -> None:
    if role != Role.ADMIN and _is_admin_only_by(actor, group):
        warning = f"You are an admin through “{group}” alone, so you will lose this page."
        warn_first(request, [warning], heading="Give up your own role?", verb="Give it up")
    with unless_changed(request, hub, EventTopic.PERSON, group, lambda: _shown(group_roles().get(group))):
        map_groups(hub.database, actor, {group: role})


def _is_admin_only_by(actor: Caller, group: str) -> bool:
    mapped = [each for each in sign_on(actor, "").groups if each.role == Role.ADMIN]
    return [each.name for each in mapped if actor.name in each.people] == [group]


def _row(group: SignOnGroup) -> dict[str, Any]:
    return {"group": group, "people": listed(group.people, 3), "version": version(_shown(group.role))}


def _shown(role: Role | None) -> Shown:
    return {"Role": role.value} if role else None
