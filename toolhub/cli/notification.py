import sys
from typing import Annotated, Any

import typer

from toolhub.api.notifications import Destination, NewDestination
from toolhub.cli.common import AsJson, database_session, show, show_list
from toolhub.runtime.notifications import controls as notifications

app = typer.Typer()

_ADDRESS = "An Apprise address or a webhook's. With -, it is read from standard input."
Topics = Annotated[
    list[str] | None, typer.Option("--topic", help="approval, breaker or definition. Give it once for each.")
]
Group = Annotated[
    str | None, typer.Option(help="Send only the calls that wait for this group. '' takes the group away.")
]


@app.command()
def add(
    name: str,
    url: Annotated[str, typer.Argument(help=_ADDRESS)],
    topics: Topics = None,
    group: Group = None,
    kind: Annotated[str | None, typer.Option(help="apprise or webhook, if the address misleads.")] = None,
    secret: Annotated[str | None, typer.Option(help="A webhook's signing secret, if you have one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a destination. It gets every topic, unless you name some, or a group."""
    spec = {"name": name, "url": _address(url), "kind": kind, "secret": secret}
    database, actor = database_session()
    row, secret = notifications.add_destination(
        database, actor, spec | {"topics": topics or None, "group": group or None}
    )
    words = f"Added {name!r} ({row.hint}). Try it with `toolhub notification test`."
    if secret:
        words += f"\nIts signing secret is shown only this once:\n{secret}"
    _show(NewDestination.of(database.refresh(), row, secret=secret), as_json, words)


@app.command("list")
def list_destinations(as_json: AsJson = False) -> None:
    """List the destinations, and how sending to each has gone."""
    database, actor = database_session()
    catalog = database.refresh()
    show_list(
        [Destination.of(catalog, row) for row in notifications.list_destinations(database, actor)],
        as_json,
        {
            "NAME": lambda each: each.name,
            "TO": lambda each: each.hint,
            "TOPICS": _topics,
            "ON": lambda each: "yes" if each.enabled else "no",
            "LAST SENT": lambda each: each.last_sent_at,
            "FAILING": lambda each: each.last_error,
        },
        "There are no destinations. Add one with `toolhub notification add NAME URL`.",
    )


@app.command("test")
def send_test(name: str, as_json: AsJson = False) -> None:
    """Send a test message now."""
    notifications.send_test(*database_session(), name)
    show({"name": name, "delivered": True}, as_json, f"The test reached {name!r}.")


@app.command()
def change(
    name: str,
    url: Annotated[str | None, typer.Option(help=_ADDRESS)] = None,
    topics: Topics = None,
    group: Group = None,
    as_json: AsJson = False,
) -> None:
    """Change a destination's address, topics or group."""
    values = {"url": url and _address(url), "topics": topics or None}
    _change(name, values | ({} if group is None else {"group": group or None}), as_json, "Changed")


@app.command()
def enable(name: str, as_json: AsJson = False) -> None:
    """Send to a destination again, starting with what happens next."""
    _change(name, {"enabled": True}, as_json, "Switched on")


@app.command()
def disable(name: str, as_json: AsJson = False) -> None:
    """Stop sending to a destination."""
    _change(name, {"enabled": False}, as_json, "Switched off")


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Remove a destination, with its address and its secret."""
    notifications.remove_destination(*database_session(), name)
    show({"name": name}, as_json, f"Removed {name!r}.")


def _address(url: str) -> str:
    return sys.stdin.readline() if url == "-" else url


def _change(name: str, values: dict[str, Any], as_json: bool, verb: str) -> None:
    database, actor = database_session()
    row = notifications.change_destination(database, actor, name, values)
    _show(Destination.of(database.refresh(), row), as_json, f"{verb} {name!r}.")


def _show(destination: Destination, as_json: bool, words: str) -> None:
    show(destination, as_json, "\n".join(filter(None, [destination.warning, words])))


def _topics(destination: Destination) -> str:
    group = f" for {destination.group}" if destination.group else ""
    return ", ".join(destination.topics) + group + (" (which has no approver)" if destination.warning else "")
