"""Handing the loaded plugins' tools to the hub. The first tool of a name wins."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from toolhub.core.errors import ToolhubError, UnavailableError
from toolhub.runtime.plugins.slots import Slot
from toolhub.runtime.plugins.sources import Code

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub


def offer_tools(hub: "Hub", slots: Iterable[Slot], started: Iterable[Code]) -> None:
    """`started` includes the versions that have just been replaced or removed."""
    offers = [(slot, slot.code) for slot in slots if slot.code]
    for name in {code.plugin.name for code in started} - {code.plugin.name for _, code in offers}:
        hub.withdraw(f"plugin:{name}")
    winners: dict[str, str] = {}
    for slot, code in offers:
        declared = code.plugin.tools
        slot.shadowed = [
            {"tool": tool.name, "by": winners[tool.name]} for tool in declared if tool.name in winners
        ]
        slot.tools = [tool for tool in declared if tool.name not in winners]
        winners |= {tool.name: slot.file for tool in slot.tools}
    # A name that passes from one plugin to another is free only after the first round.
    for slot, code in [offer for offer in offers if _provide(hub, *offer)]:
        taken = _provide(hub, slot, code)
        slot.tools = [tool for tool in slot.tools if tool.name not in taken]
        slot.shadowed += [{"tool": name, "by": holder or "this script"} for name, holder in taken.items()]


def _provide(hub: "Hub", slot: Slot, code: Code) -> dict[str, str]:
    """Gives the names that are held already, each with its holder."""
    provider, held = f"plugin:{code.plugin.name}", hub.registry.held
    offered = {(id(each.tool), each.source) for each in held.copy().values() if each.provider == provider}
    if offered == {(id(tool), code.digest) for tool in slot.tools}:
        return {}
    try:
        taken = hub.provide(provider, slot.tools, code.digest)
    except UnavailableError:
        raise
    except ToolhubError as error:
        hub.withdraw(provider)
        slot.code, slot.tools, slot.error = None, [], f"{slot.file}: {error}"
        return {}
    return {name: each.provider for name in taken if (each := hub.registry.held.get(name))}
