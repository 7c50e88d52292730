"""How a client's settings, outside a server's own entry, narrow what that server may run.

Every kind is looked for in every file, since a copied file no longer tells whose it is. Where settings
disagree the narrowest holds, and one that is about some of a tool's calls holds for all of them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from toolhub.core.errors import InvalidInputError
from toolhub.core.upstreams.client_files.documents import Section
from toolhub.core.upstreams.client_files.locations import Client
from toolhub.core.upstreams.client_files.servers import read_server
from toolhub.core.upstreams.client_files.variables import Variables
from toolhub.core.upstreams.import_record import ImportRecord, client_spelling
from toolhub.core.upstreams.targets import Target

_CURSOR_PERMISSION = re.compile(r"mcp\((?P<server>[^:]*):?(?P<tool>.*)\)", re.IGNORECASE)


class _ServerMatcher(BaseModel):
    name: str | None = Field(None, alias="serverName")
    command: list[str] | None = Field(None, alias="serverCommand")
    url: str | None = Field(None, alias="serverUrl")


class _PolicyRule(BaseModel):
    decision: str
    server: str = Field("", alias="mcpName")
    tools: str | list[str] = Field("*", alias="toolName")


@dataclass(frozen=True)
class _Server:
    name: str
    target: Target
    variables: Variables
    record: ImportRecord

    def switch_off(self, settings: Section, *place: str) -> None:
        self.record.off_because = self.record.off_because or f"It is ruled out by {settings.cite(*place)}."


def narrow(
    record: ImportRecord, name: str, target: Target, variables: Variables, files: list[Section]
) -> None:
    server = _Server(name, target, variables, record)
    granting = [each for each in files if variables.location.owns(each.path)]
    for settings in files[1:]:
        _codex_layer(server, settings)
    for settings in files:
        _claude_server_lists(server, settings)
        _permissions(server, settings, [settings, *granting])
        _gemini_server_lists(server, settings)
        _gemini_tool_lists(server, settings)
        _gemini_policies(server, settings)
        _vs_code_settings(server, settings)
        if variables.location.client is not Client.CLAUDE_USER:
            _claude_project_approvals(server, settings, [settings, *granting])
    record.off = list(dict.fromkeys(record.off))
    record.ask = list(dict.fromkeys(record.ask))


def _claude_server_lists(server: _Server, settings: Section) -> None:
    if server.name in settings.names("disabledMcpServers"):
        server.switch_off(settings, "disabledMcpServers")
    if any(
        _is_matched(server, each) for each in settings.get(list[_ServerMatcher], "deniedMcpServers") or ()
    ):
        server.switch_off(settings, "deniedMcpServers")
    if (allowed := settings.get(list[_ServerMatcher], "allowedMcpServers")) is not None:
        # A name is enough only while the list has no entry of the server's own kind.
        of_its_kind = [each for each in allowed if (each.url if server.target.url else each.command)]
        if not any(_is_matched(server, each) for each in of_its_kind or allowed):
            server.switch_off(settings, "allowedMcpServers")


def _is_matched(server: _Server, matcher: _ServerMatcher) -> bool:
    if matcher.command:
        return [server.variables.expand(word, {}) for word in matcher.command] == server.target.command
    if matcher.url and server.target.url:
        scheme, _, rest = server.variables.expand(matcher.url).partition("://")
        host, slash, path = (rest or scheme).partition("/")
        url = urlsplit(server.target.url)
        parts = [
            (url.scheme, scheme if rest else "*"),
            (url.netloc.rpartition("@")[2].lower().rstrip("."), host.lower().rstrip(".")),
            ((url.path or "/") + (f"?{url.query}" if "?" in path else ""), slash + path or "*"),
        ]
        return all(re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), text) for text, pattern in parts)
    return matcher.name == server.name


def _claude_project_approvals(server: _Server, settings: Section, granting: list[Section]) -> None:
    if server.name in settings.names("disabledMcpjsonServers"):
        server.switch_off(settings, "disabledMcpjsonServers")
    approves_all = settings.get(bool, "enableAllProjectMcpServers")
    if (
        settings.names("enabledMcpjsonServers")
        and not approves_all
        and not any(
            each.get(bool, "enableAllProjectMcpServers") or server.name in each.names("enabledMcpjsonServers")
            for each in granting
        )
    ):
        server.switch_off(settings, "enabledMcpjsonServers")


def _permissions(server: _Server, settings: Section, granting: list[Section]) -> None:
    """Claude Code's and Cursor's."""
    server.record.off += _permission_patterns(server.name, settings.names("permissions", "deny"))
    server.record.ask += _permission_patterns(server.name, settings.names("permissions", "ask"))
    if settings.get(str, "permissions", "defaultMode") == "dontAsk":
        allowed = [entry for each in granting for entry in each.names("permissions", "allow")]
        exact = [
            entry
            for entry in allowed
            if f"{entry}__".startswith(f"mcp__{server.name}__") and "(" not in entry
        ]
        _keep_only(server, _permission_patterns(server.name, exact))


def _permission_patterns(server: str, entries: Iterable[str]) -> Iterator[str]:
    for entry in entries:
        if cursor := _CURSOR_PERMISSION.fullmatch(entry):
            if fnmatchcase(server.lower(), cursor["server"].lower()):
                yield cursor["tool"] or "*"
        elif client_spelling(tool := entry.partition("(")[0]) == client_spelling(f"mcp__{server}"):
            yield "*"
        else:
            yield from _after_prefix(tool, f"mcp__{server}__")


def _codex_layer(server: _Server, settings: Section) -> None:
    """Codex merges the tables that its files have for one server."""
    place = ("mcp_servers", server.name)
    if not (fields := settings.get(dict[str, Any], *place)):
        return
    try:
        record, (_, layer) = server.record, read_server(fields)
    except InvalidInputError as error:
        raise InvalidInputError(f"{settings.cite(*place)}: {error.message}") from None
    if layer.off_because:
        server.switch_off(settings, *place)
    if layer.only is not None:
        record.keep_only(layer.only)
    excepted = dict.fromkeys(record.unasked + layer.unasked)
    record.unasked = [tool for tool in excepted if not (record.asks(tool) or layer.asks(tool))]
    record.off += layer.off
    record.ask += layer.ask


def _gemini_server_lists(server: _Server, settings: Section) -> None:
    def is_in(names: list[str]) -> bool:
        return server.name.lower() in [name.lower().strip() for name in names]

    for place in (("mcp", "excluded"), ("excludeMCPServers",)):
        if is_in(settings.names(*place)) or "*" in settings.names(*place):
            server.switch_off(settings, *place)
    for place in (("mcp", "allowed"), ("allowMCPServers",)):
        if (allowed := settings.get(list[str], *place)) is not None and not is_in(allowed):
            server.switch_off(settings, *place)
    is_by_server = settings.path.name == "mcp-server-enablement.json"
    switch = (server.name.lower(), "enabled") if is_by_server else ("admin", "mcp", "enabled")
    if settings.get(bool, *switch) is False:
        server.switch_off(settings, *switch)
    if settings.get(object, "tools", "sandbox") and server.target.command:
        raise InvalidInputError(
            f"{settings.cite('tools', 'sandbox')} confines it, and Toolhub has no such sandbox."
        )


def _gemini_tool_lists(server: _Server, settings: Section) -> None:
    for place in (("tools", "exclude"), ("excludeTools",), ("disabledTools",)):
        server.record.off += _gemini_patterns(server.name, settings.names(*place), or_bare=True)
    asked = list(_gemini_patterns(server.name, settings.names("tools", "confirmationRequired")))
    server.record.ask += asked
    if (core := settings.get(list[str], "tools", "core")) is not None:  # it denies all else, MCP tools too
        _keep_only(
            server, [*asked, *_gemini_patterns(server.name, core + settings.names("tools", "allowed"))]
        )


def _gemini_policies(server: _Server, settings: Section) -> None:
    for place in ("policyPaths", "adminPolicyPaths"):
        if settings.names(place):
            raise InvalidInputError(f"{settings.cite(place)} names policies, which Toolhub does not read.")
    lists = {"deny": server.record.off, "ask_user": server.record.ask}
    for rule in settings.get(list[_PolicyRule], "rule") or ():
        if rule.decision in lists and rule.server in ("", "*", server.name):
            tools = [rule.tools] if isinstance(rule.tools, str) else rule.tools
            lists[rule.decision] += _gemini_patterns(server.name, tools, or_bare=bool(rule.server))


def _gemini_patterns(server: str, entries: Iterable[str], *, or_bare: bool = False) -> Iterator[str]:
    prefixes = (f"mcp_{server}_", f"{server}__")  # today's, and that of earlier versions
    for entry in entries:
        tool = entry.partition("(")[0].replace("...", "*")  # a long name loses its middle
        found = [rest for prefix in prefixes for rest in _after_prefix(tool, prefix)]
        yield from found or ([entry] if or_bare and "(" not in entry else [])


def _vs_code_settings(server: _Server, settings: Section) -> None:
    if settings.get(bool, "chat.mcp.enabled") is False:
        server.switch_off(settings, "chat.mcp.enabled")
    if settings.get(str, "chat.mcp.access") not in (None, "all"):
        server.switch_off(settings, "chat.mcp.access")
    for name, is_eligible in (
        settings.get(dict[str, Any], "chat.tools.eligibleForAutoApproval") or {}
    ).items():
        if is_eligible is False and name.startswith(f"{server.name}/"):
            server.record.ask.append(name.removeprefix(f"{server.name}/"))


def _keep_only(server: _Server, patterns: Iterable[str]) -> None:
    if "*" not in (tools := list(patterns)):
        server.record.keep_only(tools)


def _after_prefix(pattern: str, prefix: str) -> list[str]:
    """The patterns that a tool's own name must match, for `prefix` and that name to match `pattern`."""
    rests = {client_spelling(pattern)}
    for letter in client_spelling(prefix):
        starred = {rest for rest in rests if rest.startswith("*")}
        unstarred = (rest.lstrip("*") for rest in rests)
        rests = starred | {rest[1:] for rest in unstarred if rest[:1] in (letter, "?")}
    return sorted(rests - {""})
