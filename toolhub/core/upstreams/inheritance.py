"""What an upstream would come into by its name alone. Rules, settings and keys attach to names."""

from collections.abc import Iterator
from datetime import datetime

from toolhub.core.policy.apps import app_id
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.rules import Effect
from toolhub.core.text.lists import listed
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.values.jsonvalues import shorten


def inherited(catalog: Catalog, name: str, now: datetime, record: ImportRecord | None = None) -> list[str]:
    """A sentence for each thing that would leave a new upstream of this name more open than any other."""
    tools = [entry for entry in catalog.tools.values() if _would_be_its(catalog, name, entry.name)]
    namespaces = {name, *(entry.overrides["namespace"] for entry in tools if "namespace" in entry.overrides)}
    return [
        *_neighbours(catalog, name),
        *_keys(catalog, namespaces, now),
        *_rules(catalog, name, namespaces, now),
        *_settings(name, tools, record or ImportRecord()),
    ]


def _would_be_its(catalog: Catalog, name: str, tool: str) -> bool:
    """A plugin or an app keeps its tools' names, and so does another upstream while it is there."""
    provider = catalog.tools[tool].provider if tool in catalog.tools else ""
    is_taken = provider != f"upstream:{name}" and (
        provider in catalog.providers or provider.startswith(("plugin:", app_id()))
    )
    return tool.startswith(f"{name}__") and not is_taken


def _neighbours(catalog: Catalog, name: str) -> Iterator[str]:
    others = [
        entry.name
        for entry in catalog.tools.values()
        if entry.declaration
        and entry.settings.namespace == name
        and not _would_be_its(catalog, name, entry.name)
    ]
    if others:
        yield (
            f"There is a namespace {name} already. Its switch and its rules, which are for "
            f"{listed(others)}, hold for this upstream's tools too."
        )


def _keys(catalog: Catalog, namespaces: set[str], now: datetime) -> Iterator[str]:
    keys = [key for key in catalog.keys.values() if key.may(Permission.CALL) and not key.has_expired(now)]
    for namespace in sorted(namespaces):
        if names := sorted(key.name for key in keys if namespace in (key.namespaces or ())):
            yield f"Keys for the namespace {namespace} can call its tools at once: {listed(names)}."


def _rules(catalog: Catalog, name: str, namespaces: set[str], now: datetime) -> Iterator[str]:
    waivers = [
        f"rule {rule.id} ({shorten(str(rule), 200)})"
        for rule in catalog.rules
        if rule.effect == Effect.ALLOW
        and not rule.has_expired(now)
        and (_would_be_its(catalog, name, rule.tool) if rule.tool else rule.namespace in namespaces)
    ]
    if waivers:
        yield f"Earlier rules let its calls run without approval: {listed(waivers, separator='; ')}."


def _settings(name: str, tools: list[ToolEntry], record: ImportRecord) -> Iterator[str]:
    found = {
        "need no approval, even if they destroy data": [
            entry.name
            for entry in tools
            # What an imported file asks for wins over this setting.
            if entry.overrides.get("requires_approval") is False
            and not record.asks(entry.name.removeprefix(f"{name}__"))
        ],
        "count as only reading, whatever they do": [
            entry.name for entry in tools if entry.overrides.get("access") == "read"
        ],
        "show arguments that look like secrets": [
            f"{entry.name} ({', '.join(shown)})"
            for entry in tools
            if (shown := entry.overrides.get("not_sensitive"))
        ],
        "go into another namespace": [
            f"{entry.name} ({other})"
            for entry in tools
            if (other := entry.overrides.get("namespace", name)) != name
        ],
    }
    for effect, names in found.items():
        if names:
            yield f"By earlier settings, these tools {effect}: {listed(names)}."
