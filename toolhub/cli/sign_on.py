from typing import Annotated

import typer

from toolhub.cli.common import AsJson, database_session, show, show_list
from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.policy.callers import Role
from toolhub.core.text.lists import listed
from toolhub.runtime.controls.sign_on import map_groups
from toolhub.runtime.origin import origin
from toolhub.store.queries.people import group_roles
from toolhub.store.queries.sign_on import sign_on

app = typer.Typer()

Group = Annotated[str, typer.Argument(help="Exactly as the identity provider spells it.")]


@app.command("show")
def show_sign_on(as_json: AsJson = False) -> None:
    """Show whether single sign-on is on, and each group with its role."""
    state = sign_on(database_session()[1], origin())
    words = (
        f"Single sign-on is on, through {state.issuer}. Groups come from the claim {state.groups_claim!r}."
        if state.enabled
        else "Single sign-on is off. Set TOOLHUB_OIDC_ISSUER, TOOLHUB_OIDC_CLIENT_ID and "
        "TOOLHUB_OIDC_CLIENT_SECRET."
    )
    show(state, as_json, f"{words}\nThe address to register with the provider is {state.callback}\n")
    if not as_json:
        show_list(
            state.groups,
            as_json,
            {
                "GROUP": lambda group: group.name,
                "ROLE": lambda group: group.role,
                "PEOPLE": lambda group: listed(group.people, 5),
            },
            "No group has a role. Give one with `toolhub sign-on map GROUP ROLE`.",
        )


@app.command("map")
def map_group(group: Group, role: Role, as_json: AsJson = False) -> None:
    """Give a role to the provider's people in a group."""
    map_groups(*database_session(), {group: role})
    show({"name": group, "role": role}, as_json, f"The group {group!r} now gives the role {role}.")


@app.command("unmap")
def unmap_group(group: Group, as_json: AsJson = False) -> None:
    """Take a group's role away."""
    database, actor = database_session()
    if group not in (roles := group_roles()):
        raise NotFoundError(f"The group {group[:200]!r} has no role.{suggestion(group, roles)}")
    map_groups(database, actor, {group: None})
    show({"name": group, "role": None}, as_json, f"The group {group!r} now gives no role.")
