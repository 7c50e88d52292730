"""Where a call's sign-offs stand, and whether this person can bring them further."""

from collections.abc import Sequence
from typing import NamedTuple

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.shortfalls import too_few
from toolhub.core.policy.sign_offs import Eligibility, Tally
from toolhub.core.text.lists import listed
from toolhub.store.models import Call

_MOST_NAMED = 6


class Row(NamedTuple):
    tally: Tally
    able: str  # those who could still give it
    shortfall: str


class Signing(NamedTuple):
    rows: Sequence[Row] = ()
    objection: str = ""  # why this person's approval would not count
    has_approved: bool = False

    @property
    def may_approve(self) -> bool:
        """As the call stands. Someone who has approved may still edit it."""
        is_complete = not any(row.tally.missing for row in self.rows)
        return not self.objection and (is_complete or not self.has_approved)


def signing(catalog: Catalog, viewer: Caller, call: Call) -> Signing:
    if not call.sign_offs:
        return Signing()
    eligibility, tallies = _eligibility(catalog, call), call.tallies
    rows = []
    for tally in tallies:
        able = eligibility.among(catalog.people.values(), tally.sign_off)
        left = [name for name in able if name not in tally.given]
        rows.append(Row(tally, listed(left, _MOST_NAMED), too_few(tally.sign_off, able)))
    objection = eligibility.objection(viewer, [each.sign_off for each in tallies])
    return Signing(rows, objection, viewer.name in (call.approved_by or ()))


def waits_for(catalog: Catalog, viewer: Caller, call: Call) -> bool:
    """Whether this person's approval would bring a call with sign-offs nearer to running."""
    if not viewer.may(Permission.DECIDE):
        return False
    tallies = call.tallies
    unmet = [each for each in tallies if each.missing]
    wanted = (
        [each.sign_off for each in unmet if viewer.name not in each.given]
        if unmet
        else [each.sign_off for each in tallies]
    )
    return not _eligibility(catalog, call).objection(viewer, wanted)


def _eligibility(catalog: Catalog, call: Call) -> Eligibility:
    entry = catalog.tools.get(call.tool)
    return Eligibility([call.namespace, *([entry.settings.namespace] if entry else [])], call.made_for)
