"""Changes to the database. Each takes a `Transaction`, and runs on the writer's thread."""
