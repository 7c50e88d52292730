"""What would happen to a new or a held call, and what a caller would be offered. Asking changes nothing."""
