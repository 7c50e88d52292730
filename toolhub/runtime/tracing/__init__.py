"""Calls as OpenTelemetry spans. Only `spans.py` and `exporting.py` import the SDK."""
