"""The user of a call: the person for whom it is made."""

from typing import NamedTuple

from toolhub.core.policy.callers import Caller


class CallUser(NamedTuple):
    name: str = ""  # empty when the call is made for nobody in particular
    id: str | None = None  # the person's, when the hub knows who it is

    @property
    def is_verified(self) -> bool:
        return self.id is not None

    @property
    def is_stated(self) -> bool:
        """It is only the caller's word."""
        return bool(self.name) and self.id is None

    def may_be(self, person: Caller) -> bool:
        return self.id == person.id if self.is_verified else self.name.casefold() == person.name.casefold()


NO_USER = CallUser()


def with_mark(name: str, is_verified: bool) -> str:
    return f"{name} ({'verified' if is_verified else 'stated'})"


def user_for(caller: Caller, stated: str | None) -> CallUser:
    """A person acts for themselves, and a key for its owner, whomever they name."""
    if caller.person_id:
        return CallUser(caller.owner or caller.name, caller.person_id)
    return CallUser((stated or "").strip())
