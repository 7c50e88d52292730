"""What coding agents send to their hooks, what they take in answer, and the settings that set them up."""
