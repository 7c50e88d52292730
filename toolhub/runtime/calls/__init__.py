"""The life of a call, from any door."""
