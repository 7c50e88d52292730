"""One agent's own settings, as a state document and back."""

from collections.abc import Mapping, Sequence
from typing import Any

from toolhub.core.state.catalogs import conditions_of, described, settings_of
from toolhub.core.state.document import State
from toolhub.core.state.reading import read_state
from toolhub.core.tools.conditions import Condition


def layer_document(
    overrides: Mapping[str, Mapping[str, Any]],
    conditions: Mapping[str, Sequence[Condition]],
    namespaces: Mapping[str, bool],
) -> dict[str, Any]:
    """What is on, or has no conditions, is written so too: loading must undo a change."""
    tools = {
        name: {**overrides.get(name, {}), "conditions": described(conditions.get(name, ()))}
        for name in {*overrides, *conditions}
    }
    used = {entry["namespace"]: True for entry in tools.values() if "namespace" in entry}
    switches = {name: {"enabled": on} for name, on in {**used, **namespaces}.items()}
    return State(tools, switches).document


def read_layer(
    value: Any,
) -> tuple[dict[str, dict[str, Any]], dict[str, tuple[Condition, ...]], dict[str, bool]]:
    """Settings and conditions by tool, and namespaces' switches. The rest of a state is the operators'."""
    state = read_state(value)
    return (
        {name: settings_of(entry) for name, entry in state.tools.items()},
        {name: conditions_of(entry) for name, entry in state.tools.items() if "conditions" in entry},
        {name: entry["enabled"] for name, entry in state.namespaces.items() if "enabled" in entry},
    )
