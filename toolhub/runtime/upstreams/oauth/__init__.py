"""The hub as an OAuth client of its upstreams. The MCP SDK speaks the protocol, and is slow to import."""
