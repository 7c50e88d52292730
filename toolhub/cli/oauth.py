from typing import Annotated, Any

import typer

from toolhub.api.access_shapes import OAuth
from toolhub.cli.common import AsJson, database_session, show, show_list, warn
from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion
from toolhub.core.text.lists import counted
from toolhub.runtime.controls.oauth import change_oauth, surprises

app = typer.Typer()

Group = Annotated[str, typer.Argument(help="A group of people, or '*' for everyone.")]


@app.command("show")
def show_oauth(as_json: AsJson = False) -> None:
    """Show whether OAuth is on, and which groups may connect to what."""
    _show(OAuth.of(database_session()[0].refresh().oauth), as_json)


@app.command("enable")
def enable(as_json: AsJson = False) -> None:
    """Let people in the allowed groups connect MCP clients with no key."""
    _change({"enabled": True}, as_json)


@app.command("disable")
def disable(as_json: AsJson = False) -> None:
    """Stop every grant, until it is on again."""
    _change({"enabled": False}, as_json)


@app.command("allow")
def allow(
    group: Group,
    namespace: Annotated[list[str] | None, typer.Option(help="As often as needed.")] = None,
    all_namespaces: Annotated[bool, typer.Option("--all-namespaces", help="Future ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let a group connect, to these namespaces in place of those that it had."""
    if bool(namespace) == all_namespaces:
        raise InvalidInputError("Give either --namespace or --all-namespaces.")
    _change({"groups": {group: namespace or None}}, as_json)


@app.command("disallow")
def disallow(group: Group, as_json: AsJson = False) -> None:
    """Take a group off the list."""
    if group not in (groups := database_session()[0].refresh().oauth.groups):
        raise NotFoundError(f"The group {group[:200]!r} is not on the list.{suggestion(group, groups)}")
    _change({"groups": {group: []}}, as_json)


@app.command("days")
def set_days(days: int, as_json: AsJson = False) -> None:
    """Set how long a new grant lasts."""
    _change({"days": days}, as_json)


def _change(changes: dict[str, Any], as_json: bool) -> None:
    database, actor = database_session()
    policy = change_oauth(database, actor, changes)
    state = OAuth.of(policy, surprises(database.catalog, changes.get("groups", {})))
    warn(state.warnings)
    _show(state, as_json)


def _show(state: OAuth, as_json: bool) -> None:
    words = (
        f"OAuth is on. People connect to {state.address}, for {counted(state.days, 'day')} at a time."
        if state.enabled
        else "OAuth is off. Turn it on with `toolhub oauth enable`."
    )
    show(state, as_json, f"{words}\n")
    if not as_json:
        show_list(
            list(state.groups.items()),
            as_json,
            {"GROUP": lambda row: row[0], "NAMESPACES": lambda row: ", ".join(row[1] or ["all"])},
            "No group may connect. Let one with `toolhub oauth allow GROUP --namespace NAME`.",
        )
