"""A test as a sentence: its data, the CEL that it writes and reads back, and its words."""
