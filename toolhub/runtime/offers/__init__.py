"""What each caller is offered and can find, worked out off the event loop and once for each change."""
