"""The built-in tools, written as any plugin is."""
