"""The MCP servers in a file of Claude Code or Desktop, Cursor, VS Code, Gemini CLI, Codex or Cline."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.core.upstreams.client_files.documents import FILE_BYTES as FILE_BYTES
from toolhub.core.upstreams.client_files.documents import Section, is_toml, read_document
from toolhub.core.upstreams.client_files.launching import target_of
from toolhub.core.upstreams.client_files.locations import Client, Location, Neighbours, locate
from toolhub.core.upstreams.client_files.restrictions import narrow
from toolhub.core.upstreams.client_files.servers import read_server
from toolhub.core.upstreams.client_files.variables import Variables, input_defaults
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.upstreams.targets import NAME_LENGTH, Target, checked_name
from toolhub.core.values.jsonvalues import storable

_SERVER_LISTS = (("mcpServers",), ("servers",), ("mcp", "servers"), ("mcp_servers",))


@dataclass(frozen=True)
class Entry:
    name: str
    target: Target | None = None
    enabled: bool = True
    reason: str = ""  # why there is no target
    record: ImportRecord = field(default_factory=ImportRecord)

    @property
    def address(self) -> str:
        return self.target.address if self.target else ""


@dataclass(frozen=True)
class _Listed:
    name: str  # as the file and its restrictions spell it
    fields: Any
    location: Location
    settings: list[Section]  # all that may restrict it
    suffix: str = ""  # tells it from another project's server of this name


def read_client_file(path: Path, inputs: Mapping[str, str], project: Path | None = None) -> list[Entry]:
    """`inputs` answers VS Code's `${input:ID}`. `project` is the folder that the client would have open."""
    document = read_document(path)
    location = locate(path, project)
    inputs = input_defaults(document) | dict(inputs)
    projects = _projects(document)
    listed = list(_listed_servers(document, projects, location))
    entries = [_entry(each, inputs) for each in listed]
    unread = [
        *document.unread(),
        *(f"projects.*.{name}" for each in projects.values() for name in each.unread()),
    ]
    ignored = {"ignored_in_file": list(dict.fromkeys(unread))}
    return [
        replace(each, record=ImportRecord.model_validate(vars(each.record) | ignored)) for each in entries
    ]


def _projects(document: Section) -> dict[str, Section]:
    """Claude Code's, by folder. Codex has a table of the same name, which holds no servers."""
    return {} if is_toml(document.path) else document.sections("projects")


def _listed_servers(document: Section, projects: dict[str, Section], location: Location) -> Iterator[_Listed]:
    lists = (document.get(dict[str, Any], *place) for place in _SERVER_LISTS)
    servers = next((each for each in lists if each is not None), None)
    own = {folder: each.get(dict[str, Any], "mcpServers") for folder, each in projects.items()}
    if servers is None and all(each is None for each in own.values()):
        raise InvalidInputError(
            f'{document.path} has no "mcpServers" or "servers" object, nor Codex\'s "mcp_servers".'
        )
    neighbours = Neighbours(document.path)
    shared = [document, *neighbours.settings(location)]
    located = {
        folder: replace(location, client=Client.CLAUDE_USER, folder=Path(folder), is_project=True)
        for folder in projects
    }
    local = {
        folder: [each, *(other for other in neighbours.settings(located[folder]) if other not in shared)]
        for folder, each in projects.items()
    }
    for name, fields in (servers or {}).items():
        # One upstream serves every project, so it gets no more than the strictest of them allows.
        users = [folder for folder in projects if name not in (own[folder] or {})]
        yield _Listed(
            name, fields, location, [*shared, *(each for folder in users for each in local[folder])]
        )
    taken = set(servers or ())
    for folder, listed in own.items():
        for name, fields in (listed or {}).items():
            suffix = f"-{Path(folder).name}" if name in taken else ""
            yield _Listed(name, fields, located[folder], [*shared, *local[folder]], suffix)
            taken.add(name)


def _entry(listed: _Listed, inputs: Mapping[str, str]) -> Entry:
    given = storable(listed.name + listed.suffix)
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", given).lstrip("-_")[:NAME_LENGTH].rstrip("-") or given
    try:
        server, record = read_server(listed.fields)
        record.file = listed.settings[0].path.name
        variables = Variables(listed.location, inputs)
        target = target_of(server, variables)
        narrow(record, listed.name, target, variables, listed.settings)
        return Entry(checked_name(name), target, not record.off_because, record=record)
    except InvalidInputError as error:
        return Entry(name, reason=storable(error.message))
