"""The one folder that file tools may touch."""

import os
from pathlib import Path

from toolhub.core.errors import InvalidArgumentsError

_LONGEST_PATH = 1024


def home_folder() -> Path:
    return Path(os.environ.get("TOOLHUB_HOME") or ".toolhub").expanduser().resolve()


def workspace_path(path: str = ".") -> Path:
    """Where `path` lies in the workspace; `.` is the workspace itself.

    Raises `InvalidArgumentsError` for a path that leads outside, through a link too. Each file has one
    accepted spelling, so that `a/../.env` cannot slip past a rule about `.env`.
    """
    root = (home_folder() / "files").resolve()
    if path == ".":
        return root
    if len(path) > _LONGEST_PATH:
        raise InvalidArgumentsError(f"The path is longer than {_LONGEST_PATH} characters.")
    odd = any(character < " " or character == "\\" for character in path)
    if odd or any(part in ("", ".", "..") for part in path.split("/")):
        raise InvalidArgumentsError(
            f"The path {path!r} is not in plain form. Write it from the workspace down, like "
            "'notes/today.txt', with no '.', '..', backslash, or leading, doubled or trailing '/'."
        )
    if not Path(os.path.realpath(root / path)).is_relative_to(root):
        raise InvalidArgumentsError(f"The path {path!r} leads outside the workspace.")
    return root / path
