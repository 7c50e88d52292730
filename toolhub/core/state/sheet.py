"""A state as a table for spreadsheets: what holds for each tool, then groups and rules."""

from collections.abc import Iterator
from typing import Any

from toolhub.core.policy.catalog import Catalog
from toolhub.core.state.changes import declared, in_words
from toolhub.core.state.document import SECTIONS, State
from toolhub.core.text.spreadsheet import BOM, csv_text
from toolhub.core.tools.breaker import BreakerConfig
from toolhub.core.tools.options import Settings

# They come last, so that every other column keeps its place.
_LATER = (
    *("not_sensitive", "enabled_after_timer", "approvers", "approvals"),
    *("access", "ask", "rule.hide", "rule.fields"),
)
_COLUMNS = (
    *("kind", "name"),
    *(name for name in Settings.model_fields if name not in ("breaker", *_LATER)),
    *(f"breaker.{name}" for name in vars(BreakerConfig())),
    *("conditions", "timer", "description", "overridden"),
    *(f"rule.{name}" for name in ("effect", "caller", "run_id", "test", "reason", "expires_at")),
    *_LATER,
)
_IN_WORDS = (
    *("approvers", "tags", "sensitive", "not_sensitive", "conditions", "timer", "overridden"),
    *("rule.hide", "rule.fields"),
)


def as_csv(state: State, catalog: Catalog) -> str:
    """`catalog` supplies what code declares, wherever the state overrides nothing."""
    rows = (
        [in_words(column, row.get(column)) if column in _IN_WORDS else row.get(column) for column in _COLUMNS]
        for row in _rows(state, catalog)
    )
    return BOM + csv_text([_COLUMNS, *rows])


def _rows(state: State, catalog: Catalog) -> Iterator[dict[str, Any]]:
    document = state.document
    for section in SECTIONS:
        for name, entry in document[section].items():
            values = {**declared(catalog, section, name), **entry}
            if timer := entry.get("timer"):
                values |= {"enabled": timer["enabled"], "enabled_after_timer": values["enabled"]}
            breaker = {f"breaker.{field}": value for field, value in values.get("breaker", {}).items()}
            yield (
                {"kind": section.removesuffix("s"), "name": name, "overridden": list(entry)}
                | values
                | breaker
            )
    for rule in document["rules"]:
        fields = {f"rule.{field}": value for field, value in rule.items()}
        fields |= {name: rule.get(name) for name in ("approvers", "approvals")}
        yield {"kind": "rule", "name": rule.get("tool"), "namespace": rule.get("namespace")} | fields
