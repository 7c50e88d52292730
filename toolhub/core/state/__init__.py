"""The state document: what operators have set, as one versioned JSON file."""
