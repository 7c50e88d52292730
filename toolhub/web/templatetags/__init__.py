"""Template tags. Those of `ui` and `formats` need no `{% load %}`."""
