"""`serve --demo`: a small shop, and a scripted agent that works in it, in a data folder of their own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from toolhub.cli.demo.agent import ScriptedAgent
from toolhub.core.policy.callers import local_caller
from toolhub.runtime import opening

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

_ACTOR = local_caller("system:demo", "demo")
_KEY = "demo-agent"
_LARGE_REFUND = "has(args.amount) && args.amount != null && args.amount > 100"  # as the form writes it


def use_demo_folder() -> None:
    """Call this before Django is set up. The demo never touches the real hub's folder or database."""
    home = Path(os.environ.get("TOOLHUB_HOME") or ".toolhub")
    os.environ.update(TOOLHUB_HOME=f"{home}-demo", TOOLHUB_DATABASE_URL="")


@contextmanager
def running_demo(url: str) -> Iterator[None]:
    hub = opening.open()
    from toolhub.runtime.controls import keys

    if not (shop := Path(os.environ["TOOLHUB_HOME"]) / "shop.py").exists():
        _furnish(hub, shop)
    if any(caller.name == _KEY for caller in hub.refresh().keys.values()):
        keys.revoke_key(hub.database, _ACTOR, _KEY)  # only its hash was kept
    _, key = keys.create_key(hub.database, _ACTOR, {"name": _KEY, "role": "agent"})
    hub.close()  # the server loads the plugins afresh, on its own loop
    agent = ScriptedAgent(url, key)
    agent.start()
    try:
        yield
    finally:
        agent.stop()


def _furnish(hub: "Hub", shop: Path) -> None:
    """The plugin is a copy, so that it can be edited while the demo runs."""
    from toolhub.runtime.controls import groups, rules
    from toolhub.runtime.plugins import controls as plugins

    shutil.copyfile(Path(__file__).with_name("shop.py"), shop)
    plugins.load_path(hub, _ACTOR, str(shop))
    rule = {"effect": "ask", "tool": "order_refund", "test": _LARGE_REFUND, "reason": "Refunds over 100"}
    rules.add_rule(hub.database, _ACTOR, rule)
    for name, description in {
        "catalogue": "Products, prices and stock.",
        "orders": "Placing and refunding orders. Money moves here.",
        "shipping": "The courier, which has bad days.",
    }.items():
        groups.change_namespace(hub.database, _ACTOR, name, description=description, create=True)
