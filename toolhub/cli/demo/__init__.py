"""`serve --demo`: a small shop with a week of history and a scripted agent, in a folder of their own."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from toolhub.cli.demo.agent import ScriptedAgent
from toolhub.cli.demo.folder import filling_if_new
from toolhub.core.policy.callers import local_caller
from toolhub.runtime import opening

_ACTOR = local_caller("system:demo", "demo")
_KEY = "demo-agent"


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
