"""Reads of the database, for the runtime and the doors."""
