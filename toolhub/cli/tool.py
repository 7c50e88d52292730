import asyncio
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer
from django.utils import timezone

from toolhub.api import shapes
from toolhub.cli import why
from toolhub.cli.common import AsJson, Duration, assignments, load_tools, session, show, show_list
from toolhub.cli.contexts import BudgetId, RunId
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.governed import govern
from toolhub.core.text.invisible import spelled_out
from toolhub.core.tools.results import as_text, reason_as_text
from toolhub.core.values.jsonvalues import parse
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.runtime.controls import tools
from toolhub.runtime.hub import Hub

app = typer.Typer()
app.add_typer(why.app)


@app.command("list")
def list_tools(
    scripts: Annotated[bool, typer.Option("--scripts", help="Include the tools of scripts.")] = False,
    as_json: AsJson = False,
) -> None:
    """List every tool with its state."""
    hub, actor = session(with_tools=True)
    show_list(
        shapes.tools(hub.catalog, actor, scripts=scripts),
        as_json,
        {
            "TOOL": lambda tool: tool.name,
            "NAMESPACE": lambda tool: tool.namespace,
            "APPROVAL": lambda tool: "yes" if tool.requires_approval else "no",
            "BREAKER": lambda tool: tool.breaker_state,
            "STATE": _state,
        },
        "There are no tools. Start one with `toolhub plugin create --name my-tools`.",
    )


@app.command()
def enable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch a tool on."""
    _change(name, {"enabled": True}, seconds, as_json)


@app.command()
def disable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch a tool off, for every door and process."""
    _change(name, {"enabled": False}, seconds, as_json)


@app.command("set")
def set_settings(
    name: str,
    settings: Annotated[list[str], typer.Argument(metavar="SETTING=VALUE...")],
    as_json: AsJson = False,
) -> None:
    """Override settings, as in `requires_approval=true rate_limit=10/minute`."""
    _change(name, assignments(settings), None, as_json)


@app.command()
def reset(
    name: str, settings: Annotated[list[str] | None, typer.Argument()] = None, as_json: AsJson = False
) -> None:
    """Drop the overrides of some settings, or of all, so that the code's values hold again."""
    hub, actor = _session_knowing(name)
    tools.reset_tool(hub.database, actor, name, settings or None)
    _show_tool(hub, name, as_json)


@app.command()
def forget(name: str, as_json: AsJson = False) -> None:
    """Delete a tool that nothing provides. Operators' settings, such as "off", go too; its calls stay."""
    # With no server running, a plugin's tool would pass for dead unless the plugin is loaded here.
    hub, actor = session(with_tools=True)
    tools.forget_tools(hub.database, actor, [name])
    show({"forgotten": name}, as_json, f"Forgot {name}, and what operators had set on it.")


@app.command()
def call(
    name: str,
    arguments: Annotated[str, typer.Argument(metavar="JSON")] = "{}",
    idempotency_key: Annotated[str | None, typer.Option(help="A repeat shares the first outcome.")] = None,
    run_id: RunId = None,
    budget_id: BudgetId = None,
    as_json: AsJson = False,
) -> None:
    """Call a tool here, through every gate, and wait for its approval if it needs one."""
    parsed = parse(arguments, "The arguments' text")
    hub, actor = session()
    load_tools(hub)
    request = CallRequest(name, parsed, actor, "cli", None, idempotency_key, run_id, budget_id)
    with redirect_stdout(sys.stderr):
        ticket = asyncio.run(_carry(hub, request))
    if as_json:
        show(shapes.Call.of(ticket.call, ticket.replayed), as_json, "")
    elif not ticket.call.error or ticket.call.answered_with_error:
        show(None, as_json, as_text(ticket.call.result))
    if error := ticket.call.error:
        raise error


async def _carry(hub: Hub, request: CallRequest) -> Ticket:
    ticket = await hub.calls.submit(request)
    if ticket.call.status == Status.PENDING:
        typer.echo(f"Waiting for approval: toolhub approval approve {ticket.call.id}", err=True)
    await hub.calls.wait(ticket, None)
    if reason := ticket.call.approval_reason:
        typer.echo(spelled_out(reason_as_text(reason)), err=True)
    return ticket


def _session_knowing(name: str) -> tuple[Hub, Caller]:
    hub, actor = session()
    return (hub, actor) if name in hub.catalog.tools else session(with_tools=True)


def _change(name: str, settings: dict[str, Any], seconds: float | None, as_json: bool) -> None:
    hub, actor = _session_knowing(name)
    tools.change_tools(hub.database, actor, {name: settings}, seconds)
    _show_tool(hub, name, as_json)


def _show_tool(hub: Hub, name: str, as_json: bool) -> None:
    governed, now = govern(hub.catalog, name), timezone.now()
    tool, flips = shapes.Tool.of(hub.catalog, governed, now), governed.flips(now)
    until = f", until {flips[0]:%Y-%m-%d %H:%M:%S} UTC" if flips else ""
    show(tool, as_json, f"{name} is {f'off: {tool.reason}' if tool.reason else 'on'}{until}.")


def _state(tool: shapes.Tool) -> str:
    if tool.reason:
        return f"off: {tool.reason}"
    return "on" if tool.loaded else "not loaded"
