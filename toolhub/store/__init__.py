"""The Django app that holds the state: models, queries, every write, and the event feed."""
