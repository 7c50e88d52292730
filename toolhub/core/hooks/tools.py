"""What we know of coding agents' own tools."""

from toolhub.core.tools.access import Access

# Each takes a `command`.
SHELLS = frozenset({"Bash", "PowerShell", "Shell", "run_shell_command"})
PATCH = "apply_patch"  # its `command` is a patch
# Each takes a file's whole `content`, or an `old_string` and a `new_string`, or a list of such `edits`.
FILE_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "replace", "write_file"})
# All that run a command or change a file. The starter policy names each.
RISKY = SHELLS | FILE_EDITORS | {PATCH, "Monitor", "NotebookEdit", "Delete"}
READERS = frozenset(
    {"Read", "Glob", "Grep", "LS", "NotebookRead", "WebFetch", "WebSearch", "view_image"}
    | {"read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"}
    | {"web_fetch", "google_web_search"}
)


def remarks_of(name: str) -> tuple[str, ...]:
    """The arguments that a model words anew each time, and that have no bearing on what runs."""
    return ("description",) if name in SHELLS else ()


def known_access(name: str) -> Access:
    return "write" if name in RISKY else "read" if name in READERS else "unknown"
