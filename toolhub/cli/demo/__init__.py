"""The demo: a small shop with a week of history and a scripted agent, in a data folder of their own."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from toolhub.cli.demo.agent import ScriptedAgent
from toolhub.cli.demo.folder import filling_if_new
from toolhub.cli.serve import Host, Port, serve
from toolhub.core.policy.callers import local_caller
from toolhub.runtime import opening

app = typer.Typer()

_ACTOR = local_caller("system:demo", "demo")
_KEY = "demo-agent"


@app.command()
def demo(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Serve a small shop with a week of made-up history, in a folder apart. Short for `serve --demo`."""
    serve(host, port, demo=True)


@contextmanager
def running_demo(url: str) -> Iterator[None]:
    with filling_if_new() as is_new:
        opening.configure_django()
        if is_new:
            from toolhub.cli.demo.week import play_week

            play_week(_ACTOR)
        else:
            print("The demo goes on from its last start. For a new week, delete its folder.", file=sys.stderr)
    from toolhub.runtime.controls import keys

    hub = opening.open()
    if any(caller.name == _KEY for caller in hub.refresh().keys.values()):  # only its hash was kept
        keys.switch_key(hub.database, _ACTOR, _KEY, {"enabled": False})  # which cancels its waiting calls
        keys.revoke_key(hub.database, _ACTOR, _KEY)
    _, key = keys.create_key(hub.database, _ACTOR, {"name": _KEY, "role": "agent"})
    agent = ScriptedAgent(url, key)
    agent.start()
    try:
        yield
    finally:
        agent.stop()
