"""Put a program's own tools behind a Toolhub's switches, rules and approvals."""

from importlib import import_module
from typing import TYPE_CHECKING

from toolhub_client.client import AsyncClient, Client
from toolhub_client.errors import ToolhubError

__all__ = ["AsyncClient", "Client", "ToolhubError"]

if not TYPE_CHECKING:

    def __getattr__(name):
        """An adapter imports its framework, so it is loaded only when it is named."""
        if name in ("langchain", "openai_agents", "pydantic_ai"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
