from typing import Annotated

import typer

from toolhub.api import shapes
from toolhub.cli.common import AsJson, session, show, show_list
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import with_kind
from toolhub.core.tools.results import as_text
from toolhub.core.values.jsonvalues import parse, shorten
from toolhub.store.queries.calls import CallFilter, matching_calls
from toolhub.store.queries.processes import a_server_runs

app = typer.Typer()

CallId = Annotated[str, typer.Argument(metavar="ID")]
Reason = Annotated[str, typer.Option(help="Kept with the decision, and told to the caller.")]


@app.command("list")
def list_pending(as_json: AsJson = False) -> None:
    """List the calls that wait for a decision, oldest first."""
    _, actor = session()
    show_list(
        [shapes.Call.of(call) for call in matching_calls(actor, CallFilter(status=Status.PENDING)).reverse()],
        as_json,
        {
            "ID": lambda call: call.id,
            "TOOL": lambda call: f"{call.tool}: {call.action}" if call.action else call.tool,
            "CALLER": lambda call: with_kind(call.caller, call.caller_id),
            "EXPIRES": lambda call: call.expires_at,
            "ARGUMENTS": lambda call: shorten(as_text(call.arguments), 200),
        },
        "Nothing waits for a decision.",
    )


@app.command()
def approve(
    call_id: CallId,
    reason: Reason = "",
    arguments: Annotated[str | None, typer.Option(metavar="JSON", help="Run these in its place.")] = None,
    as_json: AsJson = False,
) -> None:
    """Approve a call."""
    edited = None if arguments is None else parse(arguments, "The arguments' text")
    hub, actor = session()
    call = hub.approvals.approve(actor, call_id, reason=reason, arguments=edited)
    later = "" if call.owner or a_server_runs() else " It runs once a server starts."
    show(shapes.Call.of(call), as_json, f"Approved {call.tool}.{later}")


@app.command()
def deny(call_id: CallId, reason: Reason = "", as_json: AsJson = False) -> None:
    """Deny a call."""
    hub, actor = session()
    call = hub.approvals.deny(actor, call_id, reason=reason)
    show(shapes.Call.of(call), as_json, f"Denied {call.tool}.")


@app.command()
def reveal(call_id: CallId, as_json: AsJson = False) -> None:
    """Print a pending call's arguments with their secrets. The audit trail records it."""
    hub, actor = session()
    arguments = hub.approvals.reveal(actor, call_id)
    show({"arguments": arguments}, as_json, as_text(arguments))
