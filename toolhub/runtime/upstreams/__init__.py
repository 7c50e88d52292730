"""Upstream MCP servers: connecting to them, and providing their tools."""
