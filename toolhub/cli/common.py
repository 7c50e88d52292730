"""What commands share: the hub and who is acting on it, and printing as a table or as JSON."""

import getpass
import logging
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from pydantic_core import to_json

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, local_caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.tools.access import Ask
from toolhub.core.values.durations import parse_duration
from toolhub.core.values.jsonvalues import parse
from toolhub.runtime import opening
from toolhub.runtime.logs import configure_logging

# With `--remote`, Django is never set up. So whatever needs it is imported where it is used.
if TYPE_CHECKING:
    from toolhub.runtime.database import Database
    from toolhub.runtime.hub import Hub

T = TypeVar("T")

WithTools = bool | Callable[[Catalog], bool]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Asks = Annotated[
    Ask | None,
    typer.Option("--ask", help="Which calls in its namespace wait for approval, of later tools too."),
]
Duration = Annotated[
    float | None,
    typer.Option(
        "--for", parser=parse_duration, metavar="TIME", help="End it after this long: 90s, 15m, 1h."
    ),
]


def session(*, with_tools: WithTools = False) -> tuple["Hub", Caller]:
    """The hub, and this machine's user as an admin. `with_tools` loads the plugins unless a server has."""
    from toolhub.store.queries.processes import a_server_runs

    configure_logging(logging.WARNING)
    hub = opening.open()
    hub.tidy()
    if (with_tools(hub.catalog) if callable(with_tools) else with_tools) and not a_server_runs():
        load_tools(hub)
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = "someone"
    return hub, local_caller(f"cli:{user}", f"{user} (command line)")


def database_session() -> tuple["Database", Caller]:
    """As `session`, for the controls that take only the database."""
    hub, actor = session()
    return hub.database, actor


def load_tools(hub: "Hub") -> None:
    """Hold in this process what a server would."""
    from toolhub.runtime.plugins.public import load_default_plugins
    from toolhub.runtime.upstreams.service import load_upstreams

    with redirect_stdout(sys.stderr):  # a plugin's `print` must not spoil the JSON
        load_default_plugins(hub)
        load_upstreams(hub)


def assignments(pairs: Iterable[str]) -> dict[str, Any]:
    """`NAME=VALUE` arguments. A value is JSON where it reads as JSON, and text otherwise."""
    values = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise InvalidInputError(f"Write NAME=VALUE, not {pair[:100]!r}.")
        try:
            values[name] = parse(text, name)
        except InvalidInputError:
            values[name] = text
    return values


def show(data: Any, as_json: bool, words: str) -> None:
    print(to_json(data, indent=2).decode() if as_json else "\n".join(map(_printable, words.split("\n"))))


def warn(warnings: list[str], about: str | None = None) -> None:
    heading = "Warning" if about is None else f"Warning about {about!r}"
    with redirect_stdout(sys.stderr):  # so that JSON stays JSON
        for warning in warnings:
            show(None, False, f"{heading}: {warning}")


def show_list(
    items: Sequence[T], as_json: bool, columns: Mapping[str, Callable[[T], object]], empty: str
) -> None:
    """`columns` maps each heading to what an item shows under it."""
    rows = [list(columns), *([_cell(read(item)) for read in columns.values()] for item in items)]
    show({"items": items}, as_json, _aligned(rows) if items else empty)


def moment(text: str | None) -> str:
    """A time from REST as a table shows it, or nothing."""
    return _cell(datetime.fromisoformat(text)) if text else ""


def _aligned(rows: Iterable[list[str]]) -> str:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S} UTC"
    return "-" if value is None or value == "" else _printable(str(value))


def _printable(text: str) -> str:
    """A model's text must not steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
