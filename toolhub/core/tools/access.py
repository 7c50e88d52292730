"""Whether a tool reads or writes, and which of a namespace's tools must therefore ask first."""

from collections.abc import Mapping
from typing import Any, Literal

Access = Literal["read", "write", "unknown"]
Ask = Literal["nothing", "writes", "everything"]


def hinted_access(annotations: Mapping[str, Any] | None) -> Access:
    """From MCP's hints. Where they contradict each other, the tool writes."""
    hints = annotations or {}
    if hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True:
        return "write"
    return "read" if hints.get("readOnlyHint") is True else "unknown"


def asks_for(ask: Ask, access: Access) -> bool:
    return ask == "everything" or (ask == "writes" and access != "read")
