import sys
from typing import Annotated

import typer
from django.contrib.auth.models import User

from toolhub.cli.common import AsJson, database_session, session, show, show_list
from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion
from toolhub.core.policy.callers import Caller, Role
from toolhub.runtime.controls import accounts, people

app = typer.Typer()

PasswordStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from stdin.")]


@app.command()
def create(
    name: str,
    role: Annotated[Role, typer.Option(help="What the person may do.")],
    password_stdin: PasswordStdin = False,
    as_json: AsJson = False,
) -> None:
    """Create a login for the dashboard."""
    password = _read_password(password_stdin)
    user = people.create_person(*database_session(), name, role, password)
    show({"name": user.username, "role": role}, as_json, f"Created {user.username!r} with the role {role}.")


@app.command("list")
def list_people(as_json: AsJson = False) -> None:
    """List the people who can log in."""
    session()
    items = [
        {"name": user.username, "role": caller.role, "last_login": user.last_login}
        for user, caller in _people()
    ]
    show_list(
        items,
        as_json,
        {
            "NAME": lambda it: it["name"],
            "ROLE": lambda it: it["role"],
            "LAST LOGIN": lambda it: it["last_login"],
        },
        "Nobody can log in yet. Run `toolhub user create NAME --role admin`.",
    )


@app.command()
def password(name: str, password_stdin: PasswordStdin = False, as_json: AsJson = False) -> None:
    """Set someone's password, which ends their logins."""
    hub, actor = session()
    user_id, role = _find(name)
    accounts.change_person(
        hub.database, actor, user_id, role, active=True, password=_read_password(password_stdin)
    )
    show({"name": name, "role": role}, as_json, f"Set the password of {name!r}.")


@app.command()
def change(
    name: str, role: Annotated[Role, typer.Option(help="The new role.")], as_json: AsJson = False
) -> None:
    """Give someone another role."""
    hub, actor = session()
    accounts.change_person(hub.database, actor, _find(name)[0], role, active=True)
    show({"name": name, "role": role}, as_json, f"{name!r} now has the role {role}.")


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Delete a login. What they did stays in the audit trail."""
    hub, actor = session()
    accounts.remove_person(hub.database, actor, _find(name)[0])
    show({"name": name}, as_json, f"Removed {name!r}.")


def _find(name: str) -> tuple[int, Role]:
    known = {user.username: (user.pk, caller.role) for user, caller in _people() if caller.role}
    if name not in known:
        raise NotFoundError(f"Nobody named {name!r} can log in.{suggestion(name, known)}")
    return known[name]


def _people() -> list[tuple[User, Caller]]:
    users = User.objects.select_related("person").order_by("username")
    return [(user, caller) for user in users if (caller := people.caller_for(user))]


def _read_password(from_stdin: bool) -> str:
    if not from_stdin:
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    if not (line := sys.stdin.readline().rstrip("\r\n")):
        raise InvalidInputError("No password came on stdin.")
    return line
