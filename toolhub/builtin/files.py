"""`file_read` and `file_write`."""

import base64
import os
import secrets
import shutil
import stat
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from toolhub.builtin.workspace import workspace_path
from toolhub.core.errors import InvalidArgumentsError
from toolhub.core.limits import MIB
from toolhub.core.tools.tool import tool

READ_BYTES = 4 * MIB
WorkspacePath = Annotated[str, Field(description="Relative to the workspace, like notes/today.txt.")]
Encoding = Annotated[str, Field(description="A text encoding, or base64 for binary data.", max_length=40)]


def _encoded(content: str, encoding: str) -> bytes:
    try:
        return base64.b64decode(content, validate=True) if encoding == "base64" else content.encode(encoding)
    except LookupError:
        raise InvalidArgumentsError(
            f"{encoding!r} is not a text encoding. Try utf-8, latin-1 or base64."
        ) from None
    except ValueError as error:
        raise InvalidArgumentsError(f"The content cannot be written as {encoding}: {error}.") from None


def _check(arguments: dict[str, Any]) -> None:
    workspace_path(arguments["path"])
    _encoded(arguments.get("content", ""), arguments.get("encoding", "utf-8"))


@tool(category="filesystem", check=_check, annotations={"readOnlyHint": True})
def file_read(path: WorkspacePath, encoding: Encoding = "utf-8") -> dict[str, Any]:
    """Read a file in the workspace, of up to 4 MiB."""
    file = workspace_path(path)
    try:
        if not stat.S_ISREG(file.stat().st_mode):  # reading a pipe would never end
            return {"error": f"{path!r} is not a file."}
        with file.open("rb") as stream:
            data = stream.read(READ_BYTES + 1)
    except OSError as error:
        return {"error": f"Cannot read {path!r}: {error.strerror}."}
    if len(data) > READ_BYTES:
        return {"error": f"{path!r} is larger than the limit of {READ_BYTES // MIB} MiB."}
    try:
        content = base64.b64encode(data).decode() if encoding == "base64" else data.decode(encoding)
    except UnicodeError as error:
        return {"error": f"{path!r} is not {encoding} text ({error}). Name its encoding, or ask for base64."}
    return {"path": path, "content": content, "size": len(data)}


@tool(category="filesystem", requires_approval=True, check=_check, annotations={"destructiveHint": True})
def file_write(path: WorkspacePath, content: str, encoding: Encoding = "utf-8") -> dict[str, Any]:
    """Create or replace a file in the workspace, making its folders as needed."""
    file, data = Path(os.path.realpath(workspace_path(path))), _encoded(content, encoding)
    try:
        if file.is_dir():
            return {"error": f"{path!r} is a folder."}
        file.parent.mkdir(parents=True, exist_ok=True)
        _replace(file, data)
    except OSError as error:
        return {"error": f"Cannot write {path!r}: {error.strerror}."}
    return {"path": path, "size": len(data)}


def _replace(file: Path, data: bytes) -> None:
    """A reader sees the old content or the new, even after a crash."""
    draft = file.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
