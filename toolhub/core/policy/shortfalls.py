"""The sign-offs that tools and rules ask for, and warnings where too few people could give them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.rules import Rule
from toolhub.core.policy.sign_offs import Eligibility, SignOff
from toolhub.core.policy.visible import rule_namespace
from toolhub.core.text.lists import listed


class Need(NamedTuple):
    subject: str  # as in `The tool refund`
    sign_off: SignOff
    eligibility: Eligibility


def needs(catalog: Catalog, now: datetime) -> Iterator[Need]:
    yield from (_of_tool(entry) for entry in catalog.tools.values() if entry.settings.sign_off)
    yield from (_of_rule(catalog, rule) for rule in catalog.sign_off_rules if not rule.has_expired(now))


def _of_tool(entry: ToolEntry) -> Need:
    return Need(f"The tool {entry.name}", entry.settings.sign_off, Eligibility([entry.settings.namespace]))


def _of_rule(catalog: Catalog, rule: Rule) -> Need:
    namespace = rule_namespace(catalog, rule)
    return Need(f"Rule {rule.id}", rule.sign_off, Eligibility([namespace] if namespace else []))


def too_few(sign_off: SignOff, names: Sequence[str]) -> str:
    """A warning, unless those who could approve are enough."""
    if len(names) >= sign_off.approvals:
        return ""
    able = f"only {listed(names, 5)}" if names else "nobody"
    return f"This needs {sign_off}, but {able} can approve it. An admin can add people on the People page."


def shortfall(catalog: Catalog, sign_off: SignOff, eligibility: Eligibility) -> str:
    return too_few(sign_off, eligibility.among(catalog.people.values(), sign_off)) if sign_off else ""


def tool_shortfall(catalog: Catalog, name: str) -> str:
    need = _of_tool(catalog.tools[name])
    return shortfall(catalog, need.sign_off, need.eligibility)


def rule_shortfall(catalog: Catalog, rule: Rule) -> str:
    return shortfall(catalog, rule.sign_off, _of_rule(catalog, rule).eligibility)


def left_short(catalog: Catalog, changed: Caller, now: datetime) -> list[str]:
    """A sentence for each sign-off that would lose this person, and then have too few."""
    after = {**catalog.people, changed.id: changed}
    before = catalog.people.get(changed.id)
    subjects: dict[tuple[SignOff, tuple[str, ...]], list[str]] = {}
    for subject, sign_off, eligibility in needs(catalog, now):
        if before and eligibility.among([before], sign_off) and not eligibility.among([changed], sign_off):
            left = tuple(eligibility.among(after.values(), sign_off))
            if len(left) < sign_off.approvals:
                subjects.setdefault((sign_off, left), []).append(subject)
    return [
        f"{names[0]}{_others(len(names) - 1)} a sign-off by {sign_off}, and "
        f"{f'only {listed(left, 5)}' if left else 'nobody'} would be left to give it."
        for (sign_off, left), names in subjects.items()
    ]


def _others(count: int) -> str:
    return f" and {count:,} more need" if count else " needs"
