"""Plain Python with no Django and no I/O: what a tool is, and how a call is judged."""
