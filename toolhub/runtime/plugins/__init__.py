"""Finding plugins, loading them, and keeping them in step with their files."""
