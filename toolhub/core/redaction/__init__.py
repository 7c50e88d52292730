"""Hiding card numbers, addresses, keys and named fields in what tools return."""
