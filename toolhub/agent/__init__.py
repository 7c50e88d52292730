"""A tool-calling loop over a model provider."""
