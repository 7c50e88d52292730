"""The words of the record: a call's states, events, and latencies."""
