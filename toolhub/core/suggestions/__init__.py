"""What the hub suggests, and the values within which it would waive an approval."""
