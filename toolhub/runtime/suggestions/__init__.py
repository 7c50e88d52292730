"""Suggestions: changes that the recorded calls speak for, which only a person applies."""
