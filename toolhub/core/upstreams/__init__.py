"""What is known of upstream MCP servers without talking to one."""
