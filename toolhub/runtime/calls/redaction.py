"""The `redact` rules that cover one call, applied to what it returns."""

import logging
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.rules import Rule
from toolhub.core.schemas.misfit import misfit
from toolhub.store.models import Call

if TYPE_CHECKING:
    from toolhub.core.redaction.hiding import Hider

logger = logging.getLogger(__name__)

WITHHELD = "The tool ran, but what it answered is withheld, since a rule that hides values failed on it."


class Redaction:
    """False when no rule covers the call."""

    def __init__(self, catalog: Catalog, call: Call, *namespaces: str) -> None:
        """`namespaces` are any that the call's tool is in for its agent alone."""
        self.catalog = catalog
        self.misfit: str | None = None
        self._tool = call.tool
        self._rules = _covering(catalog, call, namespaces) if catalog.redact_rules else []
        self._counts: Counter[tuple[str, str]] = Counter()

    def __bool__(self) -> bool:
        return bool(self._rules)

    def result(self, value: Any, *, rich: bool) -> Any:
        """It may raise, and then nothing of the value may be passed on."""
        hidden, counts = self._hider.hidden_in_blocks(value) if rich else self._hider.hidden(value)
        self._counts += counts
        structured = hidden.get("structuredContent") if rich else hidden
        entry = self.catalog.tools.get(self._tool)
        if (
            counts
            and structured is not None
            and entry
            and (schema := (entry.declaration or {}).get("output_schema"))
        ):
            with suppress(InvalidInputError, TimeoutError):  # of the schema, or of a pattern in it
                self.misfit = misfit(schema, structured)
        return hidden

    def text(self, text: str, *, counted: bool = True) -> str:
        if not self:
            return text
        try:
            hidden, counts = self._hider.hidden(text)
        except Exception as error:
            self.note_failure(error)
            return WITHHELD
        if counted:
            self._counts += counts
        return str(hidden)

    def note_failure(self, error: Exception) -> None:
        # Not its message, which may quote the result.
        logger.error("Hiding values in a result of %s failed with %s.", self._tool, type(error).__name__)
        self._counts["withheld", ""] = 1

    @property
    def has_changed_anything(self) -> bool:
        return bool(self._counts)

    @property
    def record(self) -> list[dict[str, Any]] | None:
        """For `Call.redactions`. What several rules hide counts for the oldest."""
        left, record = self._counts.copy(), []
        for rule in self._rules:
            targets = [(part, each) for part in ("hide", "fields") for each in getattr(rule, part)]
            if count := sum(left.pop(target, 0) for target in targets):
                record.append({"rule_id": rule.id, "rule": str(rule), "count": count})
        return record or None

    @cached_property
    def _hider(self) -> "Hider":
        from toolhub.core.redaction.hiding import hider_for  # its patterns take a while to compile

        kinds = dict.fromkeys(kind for rule in self._rules for kind in rule.hide)
        fields = dict.fromkeys(name for rule in self._rules for name in rule.fields)
        return hider_for(tuple(kinds), tuple(fields))


def _covering(catalog: Catalog, call: Call, own: tuple[str, ...]) -> list[Rule]:
    """A tool that is moved while it runs has the rules of both namespaces."""
    entry = catalog.tools.get(call.tool) or ToolEntry(call.tool)
    namespaces = {call.namespace, entry.settings.namespace if entry.declaration else "", *own}
    caller, now = catalog.caller(call.caller_id, call.caller), timezone.now()
    about = catalog.redact_rules.about(call.tool, *namespaces)
    return [rule for rule in about if rule.covers(call.tool, namespaces, caller, call.run_id, now)]
