"""JSON Schema: reading a tool's parameters, and checking arguments against them."""
