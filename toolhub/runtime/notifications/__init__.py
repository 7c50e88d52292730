"""Telling people, off the call path, what waits for them."""
