"""The sign-offs that tools and rules ask for, and whether enough people remain to give them."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.sign_offs import Eligibility, SignOff
from toolhub.core.text.lists import listed


class Need(NamedTuple):
    subject: str  # as in `The tool refund`
    sign_off: SignOff
    eligibility: Eligibility


def needs(catalog: Catalog, now: datetime) -> Iterator[Need]:
    for name, entry in catalog.tools.items():
        if sign_off := entry.settings.sign_off:
            yield Need(f"The tool {name}", sign_off, Eligibility([entry.settings.namespace]))
    for rule in catalog.rules:
        if rule.sign_off and not (rule.expires_at and rule.expires_at <= now):
            tool = catalog.tools.get(rule.tool)
            namespace = rule.namespace or (tool and tool.settings.namespace)
            yield Need(f"Rule {rule.id}", rule.sign_off, Eligibility([namespace] if namespace else []))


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
