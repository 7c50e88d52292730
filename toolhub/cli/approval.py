from typing import Annotated

import typer

from toolhub.cli.common import AsJson, moment, show, show_list
from toolhub.cli.connection import Json, connect
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import with_kind
from toolhub.core.policy.sign_offs import lacking, tallies_of
from toolhub.core.policy.users import with_mark
from toolhub.core.tools.results import as_text
from toolhub.core.values.jsonvalues import parse, shorten

app = typer.Typer()

CallId = Annotated[str, typer.Argument(metavar="ID")]
Reason = Annotated[str, typer.Option(help="Kept with the decision, and told to the caller.")]


@app.command("list")
def list_pending(as_json: AsJson = False) -> None:
    """List the calls that wait for a decision, oldest first."""
    show_list(
        connect().items("calls", status=Status.PENDING.value, limit=1000)[::-1],
        as_json,
        {
            "ID": lambda call: call["id"],
            "TOOL": lambda call: f"{call['tool']}: {call['action']}" if call["action"] else call["tool"],
            "CALLER": lambda call: with_kind(call["caller"], call["caller_id"]),
            "USER": _user,
            "NEEDS": lambda call: _lacking(call) or "any approver",
            "EXPIRES": lambda call: moment(call["expires_at"]),
            "ARGUMENTS": lambda call: shorten(as_text(call["arguments"]), 200),
        },
        "Nothing waits for a decision.",
    )


@app.command()
def approve(
    call_id: CallId,
    reason: Reason = "",
    arguments: Annotated[str | None, typer.Option(metavar="JSON", help="Run these in its place.")] = None,
    edits: Annotated[int | None, typer.Option(help="Only if it has been edited just so many times.")] = None,
    as_json: AsJson = False,
) -> None:
    """Approve a call. Toward a sign-off, only `--remote` with a key that has an owner counts."""
    edited = None if arguments is None else parse(arguments, "The arguments' text")
    hub = connect()
    body = {"reason": reason, "arguments": edited} | ({} if edits is None else {"edits": edits})
    call = hub.send("POST", "calls", call_id, "approve", body=body)
    if call["status"] == Status.PENDING:
        later = f" It still needs {_lacking(call)}."
    else:
        later = " It runs once a server starts." if hub.awaits_a_server(call_id) else ""
    show(call, as_json, f"Approved {call['tool']}.{later}")


@app.command()
def deny(call_id: CallId, reason: Reason = "", as_json: AsJson = False) -> None:
    """Deny a call."""
    call = connect().send("POST", "calls", call_id, "deny", body={"reason": reason})
    show(call, as_json, f"Denied {call['tool']}.")


@app.command()
def reveal(call_id: CallId, as_json: AsJson = False) -> None:
    """Print a pending call's arguments with their secrets. The audit trail records it."""
    revealed = connect().send("POST", "calls", call_id, "reveal")
    show(revealed, as_json, as_text(revealed["arguments"]))


def _user(call: Json) -> str:
    return with_mark(call["user"], call["user_verified"]) if call["user"] else ""


def _lacking(call: Json) -> str:
    return lacking(tallies_of(call["sign_offs"]))
