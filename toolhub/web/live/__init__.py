"""Regions of a page that the server renders again, and pushes, when they change."""
