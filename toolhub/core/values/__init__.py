"""JSON, typed fields, durations and addresses, as Toolhub accepts them."""
