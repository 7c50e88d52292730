"""An example plugin: list and delete files in the workspace."""

from typing import Any

from toolhub import Plugin, workspace_path

plugin = Plugin("file_ops", version="1.0.0", description="List and delete files in the workspace.")
MOST_ENTRIES = 1000


def check_path(arguments: dict[str, Any]) -> None:
    """Runs before anyone is asked to approve. `workspace_path` raises for a path that leads outside."""
    workspace_path(arguments["path"])


@plugin.tool(category="filesystem", access="read", check=check_path)
def file_list(path: str = ".") -> dict[str, Any]:
    """List a folder of the workspace."""
    try:
        found = sorted(workspace_path(path).iterdir())
    except OSError as error:
        # An expected failure is returned, not raised, so that the breaker does not count it.
        return {"error": f"Cannot list {path!r}: {error.strerror}."}
    entries = [
        {"name": each.name, "type": "link" if each.is_symlink() else "folder" if each.is_dir() else "file"}
        for each in found[:MOST_ENTRIES]
    ]
    return {"path": path, "entries": entries, "truncated": len(found) > MOST_ENTRIES}


@plugin.tool(category="filesystem", access="write", check=check_path, requires_approval=True)
def file_delete(path: str) -> dict[str, Any]:
    """Delete one file from the workspace."""
    try:
        workspace_path(path).unlink()
    except OSError as error:
        return {"error": f"Cannot delete {path!r}: {error.strerror}."}
    return {"deleted": path}
