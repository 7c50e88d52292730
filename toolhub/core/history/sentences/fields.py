"""The fields of an event's `before` and `after`, in plain words."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from toolhub.core.history.sentences.parts import Part, brief, quoted
from toolhub.core.policy.meters import exact, plain
from toolhub.core.redaction.kinds import hidden_in_words
from toolhub.core.sentences.words import in_words
from toolhub.core.text.labels import label
from toolhub.core.text.lists import listed
from toolhub.core.values.durations import duration_in_words

_MOST_CLAUSES = 4


def names(values: Any) -> str:
    return listed([brief(each) for each in values], 5)


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return names(value)
    return plain(exact(value)) if isinstance(value, int | float) else brief(value)


class Noun(NamedTuple):
    """Reads "its NOUN is now VALUE (was VALUE)". With no `say`, the values are left to the raw entry."""

    noun: str
    say: Callable[[Any], Part] | None = _plain
    unset: str = "none"

    def value(self, value: Any) -> Part:
        if value == []:
            return "none"
        return self.unset if value in (None, "") or not self.say else self.say(value)


class Flag(NamedTuple):
    on: str
    off: str


FIELDS: Mapping[str, Noun | Flag] = {
    # A tool's settings and definition
    "enabled": Flag("it is now on", "it is now off"),
    "namespace": Noun("namespace"),
    "priority": Noun("priority"),
    "tags": Noun("list of tags"),
    "category": Noun("category"),
    "source": Noun("source"),
    "access": Noun("access"),
    "requires_approval": Flag("it now asks for approval", "it no longer asks for approval itself"),
    "approvers": Noun("list of groups that sign off"),
    "approvals": Noun("number of people who must approve"),
    "approval_timeout": Noun("time to decide", duration_in_words),
    "idempotent": Flag("it now recognises retries", "it no longer recognises retries"),
    "dedupe_seconds": Noun("time to reuse a result", duration_in_words),
    "timeout": Noun("time limit", duration_in_words),
    "rate_limit": Noun("rate limit", lambda rate: brief(rate).replace("/", " per ")),
    "cost": Noun("cost"),
    "sensitive": Noun("list of secret arguments"),
    "not_sensitive": Noun("list of arguments that are not secret"),
    "failure_threshold": Noun("number of failures that trip the breaker"),
    "window": Noun("time for which a failure counts", duration_in_words),
    "reset_timeout": Noun("rest before a trial call", duration_in_words),
    "success_threshold": Noun("number of successes to recover"),
    "count_error_results": Flag(
        "its error answers now count as failures", "its error answers no longer count as failures"
    ),
    "description": Noun("description", quoted),
    "title": Noun("title", quoted),
    "parameters": Noun("list of arguments", None),
    "output_schema": Noun("form of result", None),
    "annotations": Noun("account of what it does", None),
    "conditions": Noun("list of conditions", None),
    "needs_setup": Noun("need for set-up", quoted),
    "fill_defaults": Flag("its defaults are now filled in", "its defaults are no longer filled in"),
    # A key or a person
    "role": Noun("role"),
    "namespaces": Noun("list of namespaces", unset="all"),
    "attributes": Noun("list of attributes", None),
    "trusted": Flag("it is now trusted", "it is no longer trusted"),
    "hold_seconds": Noun("wait for an approval", duration_in_words),
    "budget": Noun("budget"),
    "app": Noun("app"),
    "owner": Noun("owner", unset="nobody"),
    "search": Flag("it now finds tools by searching", "it now gets the whole list of tools"),
    "expires_at": Noun("expiry", datetime.fromisoformat, "never"),
    "groups": Noun("list of groups"),
    "provider_groups": Noun("list of groups from sign-on"),
    "active": Flag("they are no longer suspended", "they are now suspended"),
    # A budget
    "period": Noun("period", lambda period: f"each {brief(period)}"),
    "max_calls": Noun("cap on calls"),
    "max_cost": Noun("cap on cost"),
    # A rule
    "effect": Noun("effect", lambda effect: label("effect", effect).words),
    "tool": Noun("tool", unset="any"),
    "caller": Noun("caller", unset="anyone"),
    "run_id": Noun("run", unset="any"),
    "test": Noun("test", lambda test: quoted(in_words(test))),
    "reason": Noun("reason", quoted),
    "hide": Noun("list of what to hide", lambda kinds: hidden_in_words(kinds, ())),
    "fields": Noun("list of fields to hide"),
    # An upstream or a destination
    "transport": Noun("kind", lambda transport: label("transport", transport).words),
    "address": Noun("address"),
    "credential_names": Noun("list of credentials"),
    "auth": Noun("way of signing in", lambda auth: label("auth", auth).words, "no sign-in"),
    "oauth_client_id": Noun("registered client"),
    "oauth_scope": Noun("access to ask for", unset="what it suggests"),
    "auto_accept": Flag("its changes are now accepted without review", "its changes now need review"),
    "kind": Noun("kind"),
    "topics": Noun("list of topics", lambda topics: names(label("topic", each).words for each in topics)),
    "group": Noun("group", unset="everyone"),
}


def changes(before: Mapping[str, Any], after: Mapping[str, Any], whose: str = "its") -> list[Part]:
    """A clause for each field that differs, joined. Empty when none does."""
    clauses = list(_clauses(before, after, whose))
    if len(clauses) > _MOST_CLAUSES:
        clauses[_MOST_CLAUSES - 1 :] = [[f"{len(clauses) - _MOST_CLAUSES + 1:,} more things changed"]]
    parts: list[Part] = []
    for position, clause in enumerate(clauses):
        parts += ["" if not position else ", and " if position == len(clauses) - 1 else ", ", *clause]
    return parts


def _clauses(before: Mapping[str, Any], after: Mapping[str, Any], whose: str) -> Iterator[list[Part]]:
    for name, new in after.items():
        old = before.get(name)
        if name == "breaker":
            yield from _clauses(old or {}, new, whose)
        elif old != new:
            yield _clause(FIELDS.get(name) or Noun(brief(name).replace("_", " "), None), old, new, whose)


def _clause(field: Noun | Flag, old: Any, new: Any, whose: str) -> list[Part]:
    if isinstance(field, Flag):
        return [field.on if new else field.off]
    if field.say is None or field.value(new) == field.value(old):  # as two long texts do, once cut
        return [f"{whose} {field.noun} changed"]
    return [f"{whose} {field.noun} is now ", field.value(new), " (was ", field.value(old), ")"]
