"""`db_query`, and its two kinds of database."""
