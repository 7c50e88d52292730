"""Text for people and other programs, in which a model's words stay words."""
