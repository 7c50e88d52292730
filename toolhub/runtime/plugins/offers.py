"""Handing the loaded plugins' tools to the hub. The first tool of a name wins."""

from collections.abc import Iterable

from toolhub.core.errors import ToolhubError, UnavailableError
from toolhub.runtime.plugins.slots import Slot
from toolhub.runtime.plugins.sources import Code
from toolhub.runtime.scopes.shared import SharedScope


def offer_tools(shared: SharedScope, slots: Iterable[Slot], started: Iterable[Code]) -> None:
    """`started` includes the versions that have just been replaced or removed."""
    offers = [(slot, slot.code) for slot in slots if slot.code]
    for name in {code.plugin.name for code in started} - {code.plugin.name for _, code in offers}:
        shared.withdraw(f"plugin:{name}")
    winners: dict[str, str] = {}
    for slot, code in offers:
        declared = code.plugin.tools
        slot.shadowed = [
            {"tool": tool.name, "by": winners[tool.name]} for tool in declared if tool.name in winners
        ]
        slot.tools = [tool for tool in declared if tool.name not in winners]
        winners |= {tool.name: slot.file for tool in slot.tools}
    # A name that passes from one plugin to another is free only after the first round.
    for slot, code in [offer for offer in offers if _provide(shared, *offer)]:
        taken = _provide(shared, slot, code)
        slot.tools = [tool for tool in slot.tools if tool.name not in taken]
        slot.shadowed += [{"tool": name, "by": holder or "this script"} for name, holder in taken.items()]


def _provide(shared: SharedScope, slot: Slot, code: Code) -> dict[str, str]:
    """Gives the names that are taken already, each with its holder."""
    provider, loaded = f"plugin:{code.plugin.name}", shared.toolset.loaded
    offered = {(id(each.tool), each.source) for each in loaded.copy().values() if each.provider == provider}
    if offered == {(id(tool), code.digest) for tool in slot.tools}:
        return {}
    try:
        taken = shared.provide(provider, slot.tools, code.digest)
    except UnavailableError:
        raise
    except ToolhubError as error:
        shared.withdraw(provider)
        slot.code = None
        slot.tools = []
        slot.error = f"{slot.file}: {error}"
        return {}
    return {name: each.provider for name in taken if (each := shared.toolset.loaded.get(name))}
