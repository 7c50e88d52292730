import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

import typer
from django.utils import timezone

from toolhub.cli.common import AsJson, session, show_list
from toolhub.core.errors import InvalidInputError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import with_kind
from toolhub.core.values.durations import parse_duration
from toolhub.core.values.fields import checking
from toolhub.store.queries.audit import AuditEntry, AuditFilter, find_events
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.exports import Format, export_calls, export_events

app = typer.Typer()


def _moment(text: str) -> str:
    """A duration counts back from now. Anything else is left for the filter to read as a time."""
    with suppress(InvalidInputError, OverflowError):
        return (timezone.now() - timedelta(seconds=parse_duration(text))).isoformat()
    return text


_WHEN = "15m, 2h or 7d ago, or a time such as 2030-01-31T09:00Z."
Since = Annotated[str | None, typer.Option(parser=_moment, metavar="WHEN", help=f"From {_WHEN}")]
Until = Annotated[str | None, typer.Option(parser=_moment, metavar="WHEN", help=f"Up to {_WHEN}")]
Kind = Annotated[str | None, typer.Option(help="Such as tool:disabled, or its subject alone: tool.")]
Name = Annotated[str | None, typer.Option(help="Of the tool, key or other thing that changed.")]
Actor = Annotated[str | None, typer.Option(help="Who made the change.")]
OfTool = Annotated[str | None, typer.Option(help="A tool's history, with its namespace, source and rules.")]
OfCall = Annotated[str | None, typer.Option(help="The entries of one call.")]
Housekeeping = Annotated[bool, typer.Option(help="Include processes' comings and goings.")]
AsFormat = Annotated[Format, typer.Option("--format", help="CSV or JSON Lines.")]


@app.command("list")
def list_changes(
    kind: Kind = None,
    name: Name = None,
    actor: Actor = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many to show.")] = 50,
    as_json: AsJson = False,
    tool: OfTool = None,
    call_id: OfCall = None,
    housekeeping: Housekeeping = True,
) -> None:
    """List the latest changes, newest first."""
    wanted = _changes(
        kind=kind,
        name=name,
        actor=actor,
        since=since,
        until=until,
        tool=tool,
        call_id=call_id,
        housekeeping=housekeeping,
    )
    _, reader = session()
    show_list(
        [AuditEntry.of(event) for event in find_events(reader, wanted, limit=limit).items],
        as_json,
        {
            "WHEN": lambda each: each.at,
            "WHO": lambda each: with_kind(each.actor, each.actor_id),
            "WHAT": lambda each: each.kind,
            "NAME": lambda each: each.name,
            "CHANGE": lambda each: each.sentence,
        },
        "No change matches.",
    )


@app.command()
def export(
    format: AsFormat = Format.JSONL,
    kind: Kind = None,
    name: Name = None,
    actor: Actor = None,
    since: Since = None,
    until: Until = None,
    tool: OfTool = None,
    call_id: OfCall = None,
    housekeeping: Housekeeping = True,
) -> None:
    """Write every matching change to standard output."""
    wanted = _changes(
        kind=kind,
        name=name,
        actor=actor,
        since=since,
        until=until,
        tool=tool,
        call_id=call_id,
        housekeeping=housekeeping,
    )
    _, reader = session()
    _write(export_events(reader, wanted, format))


@app.command("export-calls")
def export_history(
    format: AsFormat = Format.JSONL,
    tool: str | None = None,
    caller: str | None = None,
    user: str | None = None,
    status: Status | None = None,
    run_id: str | None = None,
    run: Annotated[int | None, typer.Option(metavar="ID", help="From `toolhub run list`.")] = None,
    search: Annotated[str | None, typer.Option(metavar="TEXT", help="Text in the arguments.")] = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """Write every matching call to standard output. Secrets stay masked."""
    with checking("The filter"):
        wanted = CallFilter.model_validate(
            {
                "tool": tool,
                "caller": caller,
                "user": user,
                "status": status,
                "run_id": run_id,
                "run": run,
                "q": search,
                "since": since,
                "until": until,
            }
        )
    _, reader = session()
    _write(export_calls(reader, wanted, format))


def _changes(**fields: str | bool | None) -> AuditFilter:
    with checking("The filter"):
        return AuditFilter.model_validate(fields)


def _write(pieces: Iterator[str]) -> None:
    """As bytes, so that the file is UTF-8 with its own line ends, whatever the terminal's are."""
    sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
