"""`toolhub hook`: what puts a coding agent behind the hub. It only prints, so it needs no hub."""

import re
from importlib.resources import files
from typing import Annotated

import typer
from pydantic import TypeAdapter

from toolhub.core import limits
from toolhub.core.hooks.agents import AGENTS, agent_named
from toolhub.core.hooks.settings import WAIT_SECONDS, settings_text
from toolhub.core.policy.apps import AppName
from toolhub.core.values.addresses import hub_address
from toolhub.core.values.fields import checking
from toolhub.store import home

app = typer.Typer()

_POLICY_APP = "coding"  # the app that the shipped file is written for


@app.callback()
def _read_the_hubs_address() -> None:
    home.load_env_file()


@app.command("print")
def print_settings(
    agent: Annotated[str, typer.Argument(help=f"One of {', '.join(AGENTS)}.")],
    url: Annotated[
        str, typer.Option(envvar="TOOLHUB_URL", help="The hub's address, as laptops reach it.")
    ] = "http://127.0.0.1:8000",
    wait: Annotated[
        int,
        typer.Option(min=0, max=int(limits.LONGEST_WAIT_SECONDS), help="Seconds to wait for an approval."),
    ] = WAIT_SECONDS,
) -> None:
    """Print an agent's settings. They hold no key: the hook reads TOOLHUB_KEY."""
    address = hub_address(url)
    print(settings_text(agent_named(agent), address, wait))


@app.command()
def policy(
    app_name: Annotated[str, typer.Option("--app", help="The app that the agents' keys name.")] = _POLICY_APP,
) -> None:
    """Print a starter policy for coding agents, as a state file to import."""
    with checking("The app's name"):
        TypeAdapter(AppName).validate_python(app_name)
    text = files(__package__).joinpath("starter-policy.json").read_text(encoding="utf-8")
    print(re.sub(rf'\b{_POLICY_APP}(?=__|")', app_name, text), end="")
