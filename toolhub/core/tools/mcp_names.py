"""The names that the hub goes by over MCP."""

SERVER = "toolhub"  # in a client's settings
WAIT_TOOL_NAME = "toolhub_wait"
SEARCH_TOOL_NAME = "toolhub_search"
CALL_TOOL_NAME = "toolhub_call"
OWN_TOOL_NAMES = (SEARCH_TOOL_NAME, CALL_TOOL_NAME, WAIT_TOOL_NAME)
