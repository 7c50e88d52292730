"""Put a program's own tools behind a Toolhub's switches, rules and approvals."""

from toolhub_client.client import AsyncClient, Client
from toolhub_client.errors import ToolhubError

__all__ = ["AsyncClient", "Client", "ToolhubError"]
