"""The hub: runs calls, applies changes, and keeps house."""
