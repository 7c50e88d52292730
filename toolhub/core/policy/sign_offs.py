"""Sign-offs: how many people must approve a call, and from which groups."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.users import NO_USER, CallUser
from toolhub.core.text.lists import listed


class SignOff(NamedTuple):
    approvers: tuple[str, ...] = ()  # groups, any of which will do; with none, anyone who may approve
    approvals: int = 1

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "SignOff":
        """From a tool's settings, or a rule's fields."""
        return cls(tuple(fields.get("approvers", ())), fields.get("approvals", 1))

    def __bool__(self) -> bool:
        """False for a plain ask, which any one approver decides, a key too."""
        return bool(self.approvers) or self.approvals > 1

    def __str__(self) -> str:
        return _people(self.approvals) + self.origin

    @property
    def origin(self) -> str:
        return f" from {listed(self.approvers, 10, ' or ')}" if self.approvers else ""

    def takes(self, person: Caller) -> bool:
        return not self.approvers or not person.groups.isdisjoint(self.approvers)

    def is_within(self, other: "SignOff") -> bool:
        """Whoever counts toward this one counts toward the other."""
        return not other.approvers or (bool(self.approvers) and set(self.approvers) <= set(other.approvers))

    def implies(self, other: "SignOff") -> bool:
        return self.approvals >= other.approvals and self.is_within(other)


class Tally(NamedTuple):
    """A sign-off on one call, and the names of those who have given it."""

    sign_off: SignOff
    given: Sequence[str] = ()

    @property
    def missing(self) -> int:
        return max(self.sign_off.approvals - len(self.given), 0)

    @property
    def stored(self) -> dict[str, Any]:
        approvers, approvals = self.sign_off
        return {"approvers": list(approvers), "approvals": approvals, "given": list(self.given)}


def tallies_of(stored: Iterable[Mapping[str, Any]] | None) -> list[Tally]:
    """From the `sign_offs` of a call or of an event."""
    return [Tally(SignOff.of(each), each["given"]) for each in stored or ()]


class Eligibility(NamedTuple):
    """Who may count toward a call's sign-offs, whatever their groups."""

    namespaces: Collection[str] = ()  # the call's, and the one that its tool has since been moved to
    user: CallUser = NO_USER

    def objection(self, person: Caller, sign_offs: Iterable[SignOff]) -> str:
        """Why this person counts toward none of them, in words that follow a name. Empty if they count."""
        if person.role is None:
            return "has been suspended or removed, or has no role"
        if not person.may(Permission.DECIDE):
            return f"has the role {person.role}, which may not approve"
        if beyond := [each for each in self.namespaces if not person.reaches(each)]:
            return f"is limited to namespaces that do not cover {beyond[0]!r}"
        if self.user.may_be(person):
            return "is the person for whom the call is made"
        return (
            "" if any(each.takes(person) for each in sign_offs) else "is in none of the groups that it needs"
        )

    def among(self, people: Iterable[Caller], sign_off: SignOff) -> list[str]:
        return sorted(each.name for each in people if not self.objection(each, [sign_off]))


def strictest(sign_offs: Iterable[SignOff]) -> tuple[SignOff, ...]:
    """Without the plain asks, and without those that meeting another would meet."""
    distinct = list(dict.fromkeys(filter(None, sign_offs)))
    return tuple(each for each in distinct if not any(o != each and o.implies(each) for o in distinct))


def in_words(sign_offs: Iterable[SignOff]) -> str:
    return ", and ".join(map(str, sign_offs))


def lacking(tallies: Iterable[Tally]) -> str:
    """As in `1 more person from finance`."""
    return ", and ".join(
        _people(each.missing, " more" * bool(each.given)) + each.sign_off.origin
        for each in tallies
        if each.missing
    )


def still_needed(tallies: Iterable[Tally]) -> int:
    """How many more people it takes, if none of them is in several of the groups."""
    counted: list[tuple[SignOff, int]] = []
    for tally in sorted(tallies, key=lambda each: len(each.sign_off.approvers) or float("inf")):
        shared = sum(count for narrower, count in counted if narrower.is_within(tally.sign_off))
        counted.append((tally.sign_off, max(tally.missing - shared, 0)))
    return sum(count for _, count in counted)


def refuse_loosening(actor: Caller, subject: str, before: SignOff, after: SignOff | None) -> None:
    """`after` is None when the sign-off may no longer apply to every call that it did."""
    if before and not (after and after.implies(before)) and not actor.may(Permission.ADMINISTER):
        raise ForbiddenError(
            f"{subject} needs a sign-off by {before}. Only an admin may loosen that, as this change could."
        )


def _people(count: int, more: str = "") -> str:
    return f"{count}{more} {'person' if count == 1 else 'people'}"
