"""Keeping the last of the disk for operators. Start at `watch.py`."""
