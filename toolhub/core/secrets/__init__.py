"""Finding a call's secrets, and keeping them out of what is stored and shown."""
