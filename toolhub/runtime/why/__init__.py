"""What would happen to a call, and what a caller would be offered. Asking changes nothing."""
