"""The sentence form, which rules and conditions share. `static/toolhub/sentences/` draws it."""
