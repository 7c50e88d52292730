"""What operators change. Each function checks its actor, validates, and commits with an audit event."""
