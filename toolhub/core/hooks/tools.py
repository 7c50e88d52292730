"""What we know of coding agents' own tools."""

# Each takes a `command`. Its `description` is only the model's remark on it.
SHELLS = frozenset({"Bash", "PowerShell", "Shell", "run_shell_command"})
PATCH = "apply_patch"  # its `command` is a patch
# Each takes a file's whole `content`, or an `old_string` and a `new_string`, or a list of such `edits`.
FILE_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "replace", "write_file"})
# All that run a command or change a file. The starter policy names each.
RISKY = SHELLS | FILE_EDITORS | {PATCH, "Monitor", "NotebookEdit", "Delete"}
