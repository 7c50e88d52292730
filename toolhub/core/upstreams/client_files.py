"""The list of MCP servers that Claude Desktop, Claude Code, Cursor, VS Code and their kin keep."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import json5
from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.fields import describe
from toolhub.core.jsonvalues import compact
from toolhub.core.upstreams.targets import NAME_LENGTH, Target, checked_name, checked_target

FILE_BYTES = 512 * 1024
_TRANSPORTS = {"stdio": "stdio", "sse": "sse", "http": "http", "streamablehttp": "http"}
_VARIABLE = re.compile(r"\$\{([^{}]+)\}")

Plain = Annotated[
    str, BeforeValidator(lambda value: compact(value) if isinstance(value, int | float) else value)
]


@dataclass(frozen=True)
class Entry:
    name: str
    target: Target | None = None
    enabled: bool = True
    reason: str = ""  # why there is no target


class _Server(BaseModel):
    """Each client has fields of its own too, which mean nothing here."""

    type: str = Field("", validation_alias=AliasChoices("type", "transport", "transportType"))
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, Plain] = {}
    command: str = ""
    args: list[Plain] = []
    env: dict[str, Plain | None] = {}
    env_file: str = Field("", alias="envFile")
    cwd: str = ""
    disabled: bool = False
    enabled: bool = True


def read_client_file(path: Path, inputs: Mapping[str, str]) -> list[Entry]:
    """`inputs` answers VS Code's `${input:ID}`."""
    folder = path.absolute().parent
    workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
    known = {"workspaceFolder": str(workspace), "workspaceFolderBasename": workspace.name}
    known |= {"userHome": os.path.expanduser("~"), "pathSeparator": os.sep, "/": os.sep}
    known |= {f"input:{name}": value for name, value in inputs.items()}
    return [_entry(name, server, known) for name, server in _servers(path).items()]


def _servers(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(FILE_BYTES + 1)
        if len(data) > FILE_BYTES:
            raise TooLargeError(f"{path} is larger than the limit of {FILE_BYTES // 1024} KiB.")
        document = json5.loads(data.decode("utf-8-sig"), allow_duplicate_keys=False)
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path} is not JSON: {str(error).replace('<string>:', 'line ')}.") from None
    match document:
        case {"mcpServers": dict(servers)} | {"servers": dict(servers)} | {"mcp": {"servers": dict(servers)}}:
            return servers
    raise InvalidInputError(f'{path} has no "mcpServers" or "servers" object.')


def _entry(given: str, fields: Any, known: Mapping[str, str]) -> Entry:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", given).lstrip("-_")[:NAME_LENGTH].rstrip("-") or given
    try:
        if not isinstance(fields, dict):
            raise InvalidInputError("The entry is not an object.")
        server = _Server.model_validate({key: value for key, value in fields.items() if value is not None})
        return Entry(checked_name(name), _target(server, known), server.enabled and not server.disabled)
    except ValidationError as error:
        return Entry(name, reason=f"The entry: {describe(error, values=False)}.")
    except InvalidInputError as error:
        return Entry(name, reason=error.message)


def _target(server: _Server, known: Mapping[str, str]) -> Target:
    kind = re.sub("[-_]", "", server.type.lower()) or ("stdio" if server.command else "http")
    if kind not in _TRANSPORTS:
        raise InvalidInputError(f"Its type {server.type[:50]!r} is none of stdio, http and sse.")
    if kind != "stdio":
        url = _expanded(server.url, known)
        headers = {name: _expanded(value, known) for name, value in server.headers.items()}
        # Cursor names no type, and leaves the address to tell the older transport.
        is_sse = not server.type and url.partition("?")[0].rstrip("/").endswith("/sse")
        return checked_target(
            transport="sse" if is_sse else _TRANSPORTS[kind], url=url or None, headers=headers
        )
    workspace = known["workspaceFolder"]
    env = _env_file(os.path.join(workspace, _expanded(server.env_file, known))) if server.env_file else {}
    env |= {name: _expanded(value, known) for name, value in server.env.items() if value is not None}
    command = [_expanded(word, env | dict(known)) for word in (server.command, *server.args)]
    cwd = os.path.normpath(os.path.join(workspace, _expanded(server.cwd, known)))
    return checked_target(transport="stdio", command=command, env=env, cwd=cwd)


def _env_file(path: str) -> dict[str, str]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return {name: value or "" for name, value in dotenv_values(stream=file).items()}
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"Its envFile cannot be read: {error}.") from None


def _expanded(text: str, known: Mapping[str, str]) -> str:
    """Fill in `${NAME}`, `${NAME:-default}`, `${env:NAME}`, `${input:ID}` and the editors' own variables."""

    def value_of(found: re.Match[str]) -> str:
        name, has_default, default = found[1].partition(":-")
        value = known.get(name, os.environ.get(name.removeprefix("env:")))
        if has_default:
            return value or default
        if value is not None:
            return value
        if name.startswith("input:"):
            raise InvalidInputError(
                f"It asks for a value. Give it with --input {name.removeprefix('input:')}=VALUE."
            )
        raise InvalidInputError(f"It uses the variable {name.removeprefix('env:')}, which is not set.")

    return _VARIABLE.sub(value_of, text)
