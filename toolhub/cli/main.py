"""The `toolhub` command. A group's module is imported only when it is used."""

import atexit
import gc
import sys
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from toolhub.builtin.workspace import home_folder
from toolhub.cli.connection import is_remote
from toolhub.cli.encoding import use_utf8_streams, with_utf8_arguments
from toolhub.core.errors import InvalidInputError, SetupFailedError, ToolhubError
from toolhub.runtime.opening import configure_django, configure_django_for_help, ease_collector
from toolhub.store import home

COMMANDS = {
    "serve": "Migrate, load plugins, and serve the dashboard, REST and MCP.",
    "tool": "List, switch, set and call tools.",
    "namespace": "List and switch namespaces.",
    "pause": "Refuse every call until `resume`.",
    "resume": "Lift the pause.",
    "approval": "List and decide the calls that wait.",
    "run": "List what agents did in each conversation, and stop one.",
    "breaker": "List and reset circuit breakers.",
    "rule": "Allow, ask about or deny calls by their arguments.",
    "suggestion": "List and apply what the recorded calls speak for.",
    "budget": "Cap calls and their cost.",
    "state": "Export, import, save and restore the tools' settings.",
    "plugin": "Create, list, load and unload plugins.",
    "upstream": "Govern the MCP servers that you already run.",
    "mcp": "Bridge a stdio MCP client to a running hub.",
    "hook": "Print what puts a coding agent's tools behind the hub.",
    "agent": "Run a model with the hub's tools.",
    "key": "Create, list and revoke API keys.",
    "oauth": "Let people connect MCP clients with no key.",
    "user": "Manage the people who log in.",
    "sign-on": "Map the identity provider's groups to roles.",
    "notification": "Choose where news of approvals and breakers goes.",
    "audit": "Show who changed what.",
    "backup": "Copy a SQLite hub, even while it runs.",
}
_SINGLE = {"serve", "pause", "resume", "mcp", "backup"}
_WITHOUT_DJANGO = {"serve", "mcp", "hook"}  # the first picks its data folder; the others need none
_REMOTE = ("state", "pause", "resume", "tool", "namespace", "rule", "suggestion", "approval", "run")
_NEED_A_HUB = {"pause", "resume", "approval", "run", "breaker", "suggestion", "audit", "backup"}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return TyperGroup(name=cmd_name, help=COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        is_remote.set(ctx.params["remote"])
        if name and is_remote.get():
            _refuse_local_command(name)
            home.load_env_file()
        elif name and name not in _WITHOUT_DJANGO:
            home.load_env_file()
            if _asks_for_help(name, rest) and not home.is_prepared():
                configure_django_for_help()
                # Nothing may run on those settings, even if `--help` turns out to be an option's value.
                rest = rest and [*takewhile(lambda word: not word.startswith("-"), rest), "--help"]
            elif not home.hub_exists():
                _refuse_wrong_folder(name, rest)
                ctx.call_on_close(_announce_new_hub)
        return name, name and load_command(name), rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.BadParameter as error:
            error.message = error.message.removeprefix("Value error, ")  # pydantic's, passed on by Typer
            raise


def _asks_for_help(name: str, rest: list[str]) -> bool:
    if not rest:
        return name not in _SINGLE
    return "--help" in takewhile(lambda word: word != "--", rest)


def _refuse_local_command(name: str) -> None:
    if name not in _REMOTE:
        raise InvalidInputError(f"`{name}` does not take --remote. These do: {', '.join(_REMOTE)}.")


def _refuse_wrong_folder(name: str, rest: list[str]) -> None:
    """On a new hub these would report success, while the real one goes on."""
    home.refuse_unintended_hub()
    switches = name in ("tool", "namespace") and rest[:1] in (["enable"], ["disable"], ["preset"], ["ask"])
    # A project may switch its tools off before its first start.
    if name in _NEED_A_HUB or (switches and not Path("plugins").is_dir()):
        raise SetupFailedError(
            f"There is no hub in {home_folder()}. Run this in the hub's folder, or set TOOLHUB_HOME."
        )


def _announce_new_hub() -> None:
    if home.hub_exists():
        print(f"Created a new hub in {typer.format_filename(home_folder())}.", file=sys.stderr)


def load_command(name: str) -> Any:
    if name not in _WITHOUT_DJANGO and not is_remote.get():
        configure_django()
    module = "pause" if name == "resume" else name.replace("-", "_")
    group = typer.main.get_group(import_module(f"toolhub.cli.{module}").app)
    for command in group.commands.values():
        command.callback = command.callback and with_utf8_arguments(command.callback)
    if name in _SINGLE:
        return group.commands[name]
    group.help = group.help or COMMANDS[name]
    group.no_args_is_help = True
    return group


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"toolhub {version('toolhub')}")
        raise typer.Exit


@app.callback()
def toolhub(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_print_version, help="Print the version.")
    ] = False,
    remote: Annotated[
        bool, typer.Option("--remote", help="Act on the hub at TOOLHUB_URL, with TOOLHUB_KEY.")
    ] = False,
) -> None:
    """The control room for the tools that LLM agents call."""


def main() -> None:
    ease_collector()
    atexit.register(gc.freeze)  # a last search for cycles would take a fifth of a command's time
    use_utf8_streams()
    try:
        app(prog_name="toolhub")
    except ToolhubError as error:
        sys.exit(f"toolhub: {error.message}")
    except UnicodeDecodeError as error:
        sys.exit(f"toolhub: An argument or the input is not {error.encoding.upper()} text.")
