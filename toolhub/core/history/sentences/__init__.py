"""Each entry of the audit trail as one sentence. `wordings.py` has a line for each kind."""
