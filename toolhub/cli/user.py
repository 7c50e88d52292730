import sys
from datetime import timedelta
from typing import Annotated, Any

import typer
from django.conf import settings

from toolhub.api import access_shapes
from toolhub.cli.common import AsJson, Duration, database_session, session, show, show_list, warn
from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Role
from toolhub.runtime.controls import accounts, people
from toolhub.runtime.controls.person_warnings import about_change
from toolhub.store.queries.accounts import Account, account_by_id, account_named

app = typer.Typer()

PasswordStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from stdin.")]


@app.command()
def create(
    name: str,
    role: Annotated[Role, typer.Option(help="What the person may do.")],
    group: Annotated[list[str] | None, typer.Option(help="Put them in this group.")] = None,
    namespace: Annotated[list[str] | None, typer.Option(help="Limit them to this namespace.")] = None,
    link: Annotated[
        bool, typer.Option("--link", help="Ask for no password: print a link with which they set one.")
    ] = False,
    password_stdin: PasswordStdin = False,
    as_json: AsJson = False,
) -> None:
    """Create a login for the dashboard."""
    if link and password_stdin:
        raise InvalidInputError("Give --link or --password-stdin, not both.")
    database, actor = database_session()
    reach: dict[str, Any] = {"groups": group or [], "namespaces": namespace or None}
    warnings = about_change(database.catalog, None, reach)
    if link:
        user, made = people.invite_person(database, actor, name, role, **reach)
        _show_link(account_by_id(user.pk), made, as_json)
    else:
        user = people.create_person(database, actor, name, role, _read_password(password_stdin), **reach)
        _show(account_by_id(user.pk), as_json, f"Created {user.username!r} with the role {role}.")
    warn(warnings)


@app.command("list")
def list_people(as_json: AsJson = False) -> None:
    """List the people, suspended ones too."""
    session()
    show_list(
        access_shapes.people(),
        as_json,
        {
            "NAME": lambda it: it.name,
            "ROLE": lambda it: it.role,
            "GROUPS": lambda it: ", ".join(sorted({*it.groups, *it.provider_groups})),
            "NAMESPACES": lambda it: "all" if it.namespaces is None else ", ".join(it.namespaces) or "none",
            "LOGIN": lambda it: it.login if it.active else "suspended",
            "KEYS": lambda it: ", ".join(it.keys),
            "LAST LOGIN": lambda it: it.last_login,
        },
        "Nobody can log in yet. Run `toolhub user create NAME --role admin`.",
    )


@app.command()
def change(
    name: str,
    role: Annotated[Role | None, typer.Option(help="The new role.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="Their groups, in place of the old.")] = None,
    no_groups: Annotated[bool, typer.Option("--no-groups", help="Take them out of every group.")] = False,
    namespace: Annotated[
        list[str] | None, typer.Option(help="Their namespaces, in place of the old.")
    ] = None,
    all_namespaces: Annotated[bool, typer.Option("--all-namespaces", help="Lift their limit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Change someone's role, groups or namespaces."""
    if group and no_groups:
        raise InvalidInputError("Give --group or --no-groups, not both.")
    if namespace and all_namespaces:
        raise InvalidInputError("Give --namespace or --all-namespaces, not both.")
    changes: dict[str, Any] = {"role": role} if role else {}
    if group or no_groups:
        changes["groups"] = group or []
    if namespace or all_namespaces:
        changes["namespaces"] = namespace or None
    if not changes:
        raise InvalidInputError("Say what to change, with --role, --group or --namespace.")
    account = _change(name, changes)
    _show(account, as_json, f"{name!r} now has {_rights(account)}.")


@app.command()
def suspend(name: str, as_json: AsJson = False) -> None:
    """End someone's logins and stop their keys, until you restore them."""
    _show(_change(name, {"active": False}), as_json, f"Suspended {name!r}.")


@app.command()
def restore(name: str, as_json: AsJson = False) -> None:
    """Let someone who is suspended log in again. Their keys work again too."""
    _show(_change(name, {"active": True}), as_json, f"Restored {name!r}.")


@app.command()
def password(name: str, password_stdin: PasswordStdin = False, as_json: AsJson = False) -> None:
    """Set someone's password, which ends their logins."""
    database, actor = database_session()
    user_id = account_named(name).pk
    accounts.set_password(database, actor, user_id, _read_password(password_stdin))
    _show(account_by_id(user_id), as_json, f"Set the password of {name!r}.")


@app.command("link")
def make_link(
    name: str,
    end_password: Annotated[
        bool, typer.Option("--end-password", help="End their password and their logins now.")
    ] = False,
    seconds: Duration = None,
    as_json: AsJson = False,
) -> None:
    """Print a link with which someone sets their password, once. It replaces their last link."""
    database, actor = database_session()
    user_id = account_named(name).pk
    lifetime = accounts.LINK_LIFETIME if seconds is None else timedelta(seconds=seconds)
    link = accounts.make_link(database, actor, user_id, lifetime=lifetime, end_password=end_password)
    _show_link(account_by_id(user_id), link, as_json)


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Delete a login, and revoke its keys. What they did stays in the audit trail."""
    database, actor = database_session()
    account = account_named(name)
    warnings = about_change(database.catalog, account, {"active": False})
    accounts.remove_person(database, actor, account.pk)
    warn(warnings)
    show({"name": name}, as_json, f"Removed {name!r}.")


def _change(name: str, changes: dict[str, Any]) -> Account:
    database, actor = database_session()
    account = account_named(name)
    warnings = about_change(database.catalog, account, changes)
    changed = accounts.change_person(database, actor, account.pk, **changes)
    warn(warnings)
    return changed


def _rights(account: Account) -> str:
    parts = [f"the role {account.role}" if account.role else "no role"]
    if account.all_groups:
        parts.append(f"the groups {', '.join(account.all_groups)}")
    if account.namespaces is not None:
        parts.append(f"only the namespaces {', '.join(account.namespaces) or '(none)'}")
    return "; ".join(parts)


def _show(account: Account, as_json: bool, words: str) -> None:
    show(access_shapes.people([account])[0], as_json, words)


def _show_link(account: Account, link: accounts.Link, as_json: bool) -> None:
    address = settings.TOOLHUB_URL + link.path
    if not as_json:
        where = "" if settings.TOOLHUB_URL else ", after the hub's address"
        until = f"{link.expires_at:%Y-%m-%d %H:%M} UTC"
        typer.echo(f"Give {account.name!r} this link{where}. It works once, until {until}:", err=True)
    show(access_shapes.people([account])[0].model_dump() | {"link": address}, as_json, address)


def _read_password(from_stdin: bool) -> str:
    if not from_stdin:
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    if not (line := sys.stdin.readline().rstrip("\r\n")):
        raise InvalidInputError("No password came on stdin.")
    return line
