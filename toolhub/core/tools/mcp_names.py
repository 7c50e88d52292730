"""The names that the hub goes by over MCP."""

SERVER = "toolhub"  # in a client's settings
WAIT_TOOL_NAME = "toolhub_wait"
