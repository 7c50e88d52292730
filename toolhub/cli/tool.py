import textwrap
from typing import Annotated, Any

import typer

from toolhub.cli import why
from toolhub.cli.common import AsJson, Duration, assignments, moment, show, show_list
from toolhub.cli.connection import Connection, Json, connect, error_of
from toolhub.cli.contexts import BudgetId, RunId, User
from toolhub.core.errors import InvalidInputError, suggestion
from toolhub.core.history.status import Status
from toolhub.core.policy.presets import Preset
from toolhub.core.policy.sign_offs import SignOff
from toolhub.core.policy.tool_patterns import is_pattern
from toolhub.core.text.invisible import spelled_out
from toolhub.core.tools.options import Settings, checked_settings
from toolhub.core.tools.results import approvals_as_text, as_text, reason_as_text
from toolhub.core.values.jsonvalues import parse

app = typer.Typer()
app.add_typer(why.app)

Name = Annotated[str, typer.Argument(help="A tool's name, or a pattern in quotes, such as 'git__*'.")]
More = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME]...", help="More. All change, or none does.")
]
Scripts = Annotated[bool, typer.Option("--scripts", help="Include the tools of scripts.")]


@app.command("list")
def list_tools(scripts: Scripts = False, as_json: AsJson = False) -> None:
    """List every tool with its state."""
    show_list(
        connect(with_tools=True).items("tools", scripts=scripts),
        as_json,
        {
            "TOOL": lambda tool: tool["name"],
            "NAMESPACE": lambda tool: tool["namespace"],
            "APPROVAL": lambda tool: str(SignOff.of(tool) or ("yes" if tool["requires_approval"] else "no")),
            "BREAKER": lambda tool: tool["breaker_state"],
            "ACCESS": lambda tool: tool.get("access"),
            "PRESET": lambda tool: tool.get("preset"),
            "STATE": _state,
        },
        "There are no tools. Start one with `toolhub plugin create --name my-tools`.",
    )


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(help="What the tool does, or a part of its name.")],
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 10,
    scripts: Scripts = False,
    as_json: AsJson = False,
) -> None:
    """Find tools by words, best first."""
    if not (query := " ".join(words).strip()):
        raise InvalidInputError("Give a word to search for.")
    show_list(
        connect(with_tools=True).items("tools", q=query, limit=limit, scripts=scripts),
        as_json,
        {
            "TOOL": lambda tool: tool["name"],
            "NAMESPACE": lambda tool: tool["namespace"],
            "STATE": lambda tool: _state(tool).partition(":")[0],
            "DESCRIPTION": lambda tool: textwrap.shorten(tool["description"][:200], 70, placeholder="…"),
        },
        "No tool matches.",
    )


@app.command()
def enable(name: Name, more: More = None, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch tools on."""
    _change([name, *(more or ())], {"enabled": True, "seconds": seconds}, as_json)


@app.command()
def disable(name: Name, more: More = None, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch tools off, for every door and process."""
    _change([name, *(more or ())], {"enabled": False, "seconds": seconds}, as_json)


@app.command("preset")
def set_preset(preset: Preset, name: Name, more: More = None, as_json: AsJson = False) -> None:
    """Let tools run at once (free), have their calls wait for a person (ask), or switch them off (never)."""
    names = [name, *(more or ())]
    answer = _connect_knowing(names).send("POST", "tools", "-preset", body={"tools": names, "preset": preset})
    show(answer, as_json, "\n".join(_preset_line(tool, preset) for tool in answer["items"]))


@app.command("set")
def set_settings(
    name: Name,
    settings: Annotated[list[str], typer.Argument(metavar="[NAME]... SETTING=VALUE...")],
    as_json: AsJson = False,
) -> None:
    """Override settings of tools, as in `access=write rate_limit=10/minute`."""
    first = next((index for index, word in enumerate(settings) if "=" in word), len(settings) - 1)
    changes = assignments(settings[first:])
    checked_settings(f"Tool {name!r}", changes)  # REST's own complaint would not show the value
    _change([name, *settings[:first]], changes, as_json)


@app.command()
def reset(
    name: Name,
    settings: Annotated[list[str] | None, typer.Argument(metavar="[NAME]... [SETTING]...")] = None,
    as_json: AsJson = False,
) -> None:
    """Drop the overrides of some settings, or of all, so that the code's values hold again."""
    chosen = [word for word in settings or () if word in Settings.model_fields]
    more = [word for word in settings or () if word not in chosen]
    hub = _connect_knowing([name, *more])
    _refuse_slips(hub, more)
    if _is_one([name, *more]):
        answer = hub.send("POST", "tools", name, "reset", setting=chosen or None)
    else:
        answer = hub.send("POST", "tools", "-reset", body={"tools": [name, *more], "settings": chosen})
    _show(answer, as_json, with_access="access" in chosen)


@app.command()
def forget(name: Name, more: More = None, as_json: AsJson = False) -> None:
    """Delete tools that nothing provides. Operators' settings, such as "off", go too; their calls stay."""
    # With no server running, a plugin's tool would pass for dead unless the plugin is loaded here.
    hub, names = connect(with_tools=True), [name, *(more or ())]
    if _is_one(names):
        hub.send("DELETE", "tools", name)
        answer = {"forgotten": name}
    else:
        answer = hub.send("POST", "tools", "-forget", body={"tools": names})
        names = list(answer["forgotten"])
    show(answer, as_json, "\n".join(f"Forgot {each}, and what operators had set on it." for each in names))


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


def _connect_knowing(names: list[str]) -> Connection:
    """No pattern is a known name, so with one the plugins are loaded."""
    return connect(with_tools=lambda catalog: any(name not in catalog.tools for name in names))


def _is_one(names: list[str]) -> bool:
    """One name has routes of its own, which answer with the tool and not with a list."""
    return len(names) == 1 and not is_pattern(names[0])


def _refuse_slips(hub: Connection, words: list[str]) -> None:
    """A word that is no tool may have been meant as either."""
    if names := [word for word in words if not is_pattern(word)]:
        known = [tool["name"] for tool in hub.items("tools", scripts=True)]
        if slip := next((name for name in names if name not in known), None):
            hint = suggestion(slip, [*Settings.model_fields, *known])
            raise InvalidInputError(f"There is no setting {slip!r}, and no such tool.{hint}")


def _change(names: list[str], settings: dict[str, Any], as_json: bool) -> None:
    hub = _connect_knowing(names)
    if _is_one(names):
        answer = hub.send("PATCH", "tools", names[0], body=settings)
    else:
        answer = hub.send("PATCH", "tools", body={"tools": names} | settings)
    _show(answer, as_json, with_access="access" in settings)


def _show(answer: Json, as_json: bool, *, with_access: bool) -> None:
    """`answer` is one tool, or a list of them."""
    show(answer, as_json, "\n".join(_line(tool, with_access) for tool in answer.get("items", [answer])))


def _line(tool: Json, with_access: bool) -> str:
    state = f"off: {tool['reason']}" if tool["reason"] else "on"
    until = f", until {moment(tool['flips_at'])}" if tool["flips_at"] else ""
    # A new access can free a tool, or have it ask.
    access = (
        f" Its access is {tool['access']}, and it is {Preset(tool['preset']).label}." if with_access else ""
    )
    needs = f" Its calls need {sign_off}." if (sign_off := SignOff.of(tool)) else ""
    warning = f"\n{tool['warning']}" if tool.get("warning") else ""
    return f"{tool['name']} is {state}{until}.{access}{needs}{warning}"


def _preset_line(tool: Json, chosen: Preset) -> str:
    verb = "is" if tool["preset"] == chosen else "is still"
    reason = f" ({tool['preset_reason'].removesuffix('.')})" if tool["preset_reason"] else ""
    return f"{tool['name']} {verb} {Preset(tool['preset']).label}{reason}."


def _state(tool: Json) -> str:
    if tool["reason"]:
        return f"off: {tool['reason']}"
    return "on" if tool["loaded"] else "not loaded"
