"""A call's arguments as a person reads and edits them, guided by the tool's schema."""
