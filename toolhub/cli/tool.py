from typing import Annotated, Any

import typer

from toolhub.cli import why
from toolhub.cli.common import AsJson, Duration, assignments, moment, show, show_list
from toolhub.cli.connection import Connection, Json, connect, error_of
from toolhub.cli.contexts import BudgetId, RunId, User
from toolhub.core.history.status import Status
from toolhub.core.policy.sign_offs import SignOff
from toolhub.core.text.invisible import spelled_out
from toolhub.core.tools.options import checked_settings
from toolhub.core.tools.results import approvals_as_text, as_text, reason_as_text
from toolhub.core.values.jsonvalues import parse

app = typer.Typer()
app.add_typer(why.app)


@app.command("list")
def list_tools(
    scripts: Annotated[bool, typer.Option("--scripts", help="Include the tools of scripts.")] = False,
    as_json: AsJson = False,
) -> None:
    """List every tool with its state."""
    show_list(
        connect(with_tools=True).items("tools", scripts=scripts),
        as_json,
        {
            "TOOL": lambda tool: tool["name"],
            "NAMESPACE": lambda tool: tool["namespace"],
            "APPROVAL": lambda tool: str(SignOff.of(tool) or ("yes" if tool["requires_approval"] else "no")),
            "BREAKER": lambda tool: tool["breaker_state"],
            "STATE": _state,
        },
        "There are no tools. Start one with `toolhub plugin create --name my-tools`.",
    )


@app.command()
def enable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch a tool on."""
    _change(name, {"enabled": True, "seconds": seconds}, as_json)


@app.command()
def disable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch a tool off, for every door and process."""
    _change(name, {"enabled": False, "seconds": seconds}, as_json)


@app.command("set")
def set_settings(
    name: str,
    settings: Annotated[list[str], typer.Argument(metavar="SETTING=VALUE...")],
    as_json: AsJson = False,
) -> None:
    """Override settings, as in `requires_approval=true rate_limit=10/minute`."""
    changes = assignments(settings)
    checked_settings(f"Tool {name!r}", changes)  # REST's own complaint would not show the value
    _change(name, changes, as_json)


@app.command()
def reset(
    name: str, settings: Annotated[list[str] | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """Drop the overrides of some settings, or of all, so that the code's values hold again."""
    _show_tool(_connect_knowing(name).send("POST", "tools", name, "reset", setting=settings or None), as_json)


@app.command()
def forget(name: str, as_json: AsJson = False) -> None:
    """Delete a tool that nothing provides. Operators' settings, such as "off", go too; its calls stay."""
    # With no server running, a plugin's tool would pass for dead unless the plugin is loaded here.
    connect(with_tools=True).send("DELETE", "tools", name)
    show({"forgotten": name}, as_json, f"Forgot {name}, and what operators had set on it.")


@app.command()
def call(
    name: str,
    arguments: Annotated[str, typer.Argument(metavar="JSON")] = "{}",
    idempotency_key: Annotated[str | None, typer.Option(help="A repeat shares the first outcome.")] = None,
    run_id: RunId = None,
    budget_id: BudgetId = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Call a tool through every gate, and wait for its approval if it needs one."""
    parsed = parse(arguments, "The arguments' text")
    hub = connect()
    ended = hub.call(
        {"tool": name, "arguments": parsed, "run_id": run_id, "budget_id": budget_id, "user": user},
        idempotency_key,
        lambda pending: typer.echo(_waiting(hub, pending), err=True),
    )
    if reason := ended["approval_reason"]:
        typer.echo(spelled_out(reason_as_text(reason)), err=True)
    error = ended["error"]
    # A tool's own error is in its result.
    if as_json or not error or (ended["status"] == Status.FAILED and ended["result"] is not None):
        show(ended, as_json, as_text(ended["result"]))
    if error:
        raise error_of(error["code"], error["message"], ended["id"])


def _waiting(hub: Connection, call: Json) -> str:
    if not call.get("sign_offs"):
        return f"Waiting for approval: {hub.program} approval approve {call['id']}"
    so_far = approvals_as_text(len(call["approvals"]["given"]), call["approvals"]["needed"])
    return f"Waiting for a sign-off of call {call['id']}, on the Approvals page. {so_far}"


def _connect_knowing(name: str) -> Connection:
    return connect(with_tools=lambda catalog: name not in catalog.tools)


def _change(name: str, settings: dict[str, Any], as_json: bool) -> None:
    _show_tool(_connect_knowing(name).send("PATCH", "tools", name, body=settings), as_json)


def _show_tool(tool: Json, as_json: bool) -> None:
    state = f"off: {tool['reason']}" if tool["reason"] else "on"
    until = f", until {moment(tool['flips_at'])}" if tool["flips_at"] else ""
    needs = f" Its calls need {sign_off}." if (sign_off := SignOff.of(tool)) else ""
    warning = f"\n{tool['warning']}" if tool.get("warning") else ""
    show(tool, as_json, f"{tool['name']} is {state}{until}.{needs}{warning}")


def _state(tool: Json) -> str:
    if tool["reason"]:
        return f"off: {tool['reason']}"
    return "on" if tool["loaded"] else "not loaded"
