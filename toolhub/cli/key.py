from datetime import timedelta
from typing import Annotated, Any

import typer
from django.utils import timezone

from toolhub.api import access_shapes
from toolhub.cli.common import AsJson, Asks, Duration, assignments, database_session, session, show, show_list
from toolhub.core import limits
from toolhub.core.policy.callers import Role
from toolhub.runtime.controls import keys

app = typer.Typer()


@app.command()
def create(
    name: str,
    role: Annotated[Role, typer.Option(help="What the key may do.")],
    attr: Annotated[list[str] | None, typer.Option(metavar="K=V", help="An entry of its `custom`.")] = None,
    namespace: Annotated[list[str] | None, typer.Option(help="Limit it to this namespace.")] = None,
    trusted: Annotated[bool, typer.Option("--trusted", help="Believe the `custom` that it sends.")] = False,
    hold: Annotated[
        float, typer.Option(help="Seconds that a call waits for approval.")
    ] = limits.HOLD_SECONDS,
    rate_limit: Annotated[str | None, typer.Option(help="Such as 100/minute.")] = None,
    budget: Annotated[str | None, typer.Option(help="A budget that all its calls draw on.")] = None,
    app: Annotated[str | None, typer.Option(help="The program whose own tools it asks about.")] = None,
    ask: Asks = None,
    owner: Annotated[
        str | None,
        typer.Option(metavar="PERSON", help="Whom it acts for, and whose rights it never exceeds."),
    ] = None,
    seconds: Duration = None,
    search: Annotated[
        bool, typer.Option("--search", help="List it a few tools, and let it find the rest by words.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Create a key, and show it this once."""
    spec: dict[str, Any] = {
        "name": name,
        "role": role,
        "attributes": assignments(attr or ()),
        "namespaces": namespace or None,
        "trusted": trusted,
        "search": search,
        "hold_seconds": hold,
        "rate_limit": rate_limit,
        "budget": budget,
        "app": app,
        "ask": ask,
        "owner": owner,
        "expires_at": None if seconds is None else timezone.now() + timedelta(seconds=seconds),
    }
    database, actor = database_session()
    row, key = keys.create_key(database, actor, spec)
    if not as_json:
        typer.echo(f"Created the {role} key {name!r}. It is shown only this once:", err=True)
    _show(access_shapes.NewKey.of(row, key), as_json, key)
    if app and not (as_json or ask) and app not in database.refresh().asks:
        typer.echo(
            f"The app's tools run unasked, unless a setting or a rule says otherwise. To ask for writes, "
            f"create the key with `--ask writes`, or now: toolhub namespace ask {app} writes",
            err=True,
        )


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys, revoked ones too."""
    session()
    show_list(
        access_shapes.keys(),
        as_json,
        {
            "NAME": lambda key: key.name,
            "KEY": lambda key: "OAuth" if key.client_id else f"{key.prefix}…",
            "ROLE": lambda key: _narrowed(key, key.role, key.effective_role or "nothing"),
            "NAMESPACES": lambda key: _narrowed(
                key, _reach(key.namespaces), _reach(key.effective_namespaces)
            ),
            "OWNER": lambda key: key.owner,
            "APP": lambda key: key.app,
            "SEARCH": lambda key: "yes" if key.search else None,
            "LAST USED": lambda key: key.last_used_at,
            "EXPIRES": lambda key: key.expires_at,
            "REVOKED": lambda key: key.revoked_at,
            "SWITCHED OFF": lambda key: None if key.enabled else f"by {key.disabled_by}",
        },
        "There are no keys. Make one with `toolhub key create NAME --role agent`.",
    )


@app.command()
def change(
    name: str,
    settings: Annotated[list[str], typer.Argument(metavar="SETTING=VALUE...")],
    as_json: AsJson = False,
) -> None:
    """Change a key's settings, as in `rate_limit=100/minute` or `budget=null`."""
    changes = assignments(settings)
    if type(changes.get("owner")) is int:  # a person may be named 4711
        changes["owner"] = str(changes["owner"])
    row = keys.change_key(*database_session(), name, changes)
    _show(access_shapes.keys([row])[0], as_json, f"Changed the key {name!r}.")


@app.command()
def disable(
    name: str,
    reason: Annotated[str, typer.Option(help="The agent is told this with each refusal.")] = "",
    as_json: AsJson = False,
) -> None:
    """Switch a key off until it is enabled again. Its waiting calls are cancelled."""
    row = keys.switch_key(*database_session(), name, {"enabled": False, "reason": reason})
    _show(access_shapes.keys([row])[0], as_json, row.switched_off)


@app.command()
def enable(name: str, as_json: AsJson = False) -> None:
    """Switch a key on again."""
    row = keys.switch_key(*database_session(), name, {"enabled": True})
    _show(access_shapes.keys([row])[0], as_json, f"The key {name!r} is on.")


@app.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """Revoke a key. Its pending calls can no longer run."""
    row = keys.revoke_key(*database_session(), name)
    _show(access_shapes.keys([row])[0], as_json, f"Revoked the key {name!r}.")


def _show(key: access_shapes.Key, as_json: bool, words: str) -> None:
    show(key, as_json, words)
    if key.owner_note and not as_json:
        typer.echo(key.owner_note, err=True)


def _reach(namespaces: list[str] | None) -> str:
    return "all" if namespaces is None else ", ".join(sorted(set(namespaces))) or "none"


def _narrowed(key: access_shapes.Key, own: str, effective: str) -> str:
    return f"{own} (owner leaves {effective})" if key.owner_note and own != effective else own
