"""Approving and denying a call, and keeping its sign-offs true until it starts."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from toolhub.core import limits
from toolhub.core.errors import AlreadyDecidedError, DeniedError, ForbiddenError
from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.sign_offs import Eligibility, SignOff, Tally, in_words, strictest
from toolhub.store.models import Call, Decision
from toolhub.store.queries.decisions import approver_now, last_editor
from toolhub.store.transaction import Transaction
from toolhub.store.writes import waiting


class Edit(NamedTuple):
    shown: dict[str, Any]
    sealed: str


class Required(NamedTuple):
    """What today's settings ask of a waiting call. The sign-offs that it has already stay."""

    sign_offs: Sequence[SignOff]
    namespace: str  # its tool's
    approval_timeout: float

    @classmethod
    def of(cls, tool: Governed, sign_offs: Sequence[SignOff]) -> "Required":
        return cls(sign_offs, tool.namespace, tool.settings.approval_timeout)

    def could_change(self, call: Call) -> bool:
        """It asks for more than the call has, or an approval may have stopped counting."""
        had = tuple(each.sign_off for each in call.tallies)
        return strictest([*had, *self.sign_offs]) != had or bool(had and call.approved_by)


def approve(
    tx: Transaction, call_id: str, required: Required, *, edits: int, reason: str, edit: Edit | None
) -> Call | AlreadyDecidedError:
    """Approve the call as it was after `edits` edits. With a sign-off, it may go on waiting for others."""
    call = _as_of_now(tx, call_id)
    if call.status != Status.PENDING:
        return waiting.already_decided(call)
    if edits != (call.edits or 0):
        raise edited_meanwhile(call)
    approvals = _Approvals(call, required)
    if edit:
        approvals.void_all(f"{tx.actor.owner or tx.actor.name} edited the arguments")
        if call.original_arguments is None:
            call.original_arguments = call.arguments
        call.arguments, call.sealed = edit
        call.edits = edits + 1
    decision = approvals.add(_decision(tx, call, approved=True, reason=reason, edited=edit is not None))
    if decision.final:
        call.status = Status.APPROVED
        call.expires_at = tx.now + timedelta(seconds=limits.APPROVED_SECONDS)
        call.approval_reason = approvals.reasons or None
        _tell_calls_above(call)
    call.save()
    kind = EventKind.APPROVAL_DECIDED if decision.final else EventKind.APPROVAL_SIGNED
    waiting.record(tx, kind, call, approved=True, reason=reason, edited=decision.edited)
    return call


def deny(tx: Transaction, call_id: str, reason: str) -> Call | AlreadyDecidedError:
    call = _as_of_now(tx, call_id)
    if call.status != Status.PENDING:
        return waiting.already_decided(call)
    _decision(tx, call, approved=False, reason=reason, final=True).save()
    if call.join_until:
        call.repeat_until = tx.now + timedelta(seconds=limits.REPEAT_DENIAL_SECONDS)
    error = DeniedError(f"Denied by {tx.actor.name}" + (f": {reason}" if reason else "."))
    waiting.end(tx, call, Status.DENIED, error)
    waiting.record(tx, EventKind.APPROVAL_DECIDED, call, approved=False, reason=reason, edited=False)
    return call


def review(tx: Transaction, call: Call, required: Required) -> None:
    """Take on stricter sign-offs, and void what no longer counts. An approved call may wait again."""
    if not required.could_change(call):
        return
    before, was = (call.sign_offs, call.approved_by), call.status
    approvals = _Approvals(call, required)
    if (call.sign_offs, call.approved_by) == before:
        return
    if call.status == Status.APPROVED and not approvals.are_enough:
        call.decisions.update(final=False)
        call.approval_reason = None
        waiting.wait_for(tx, call, required.approval_timeout, joinable=call.join_until is not None)
    call.save(update_fields=["sign_offs", "approved_by"] if call.status == was else None)
    waiting.record(tx, EventKind.APPROVAL_CHANGED, call, before=was, reason=" ".join(approvals.news))


class _Approvals:
    """Those that stand on one call. Making this voids the others, and each change is noted on the call."""

    def __init__(self, call: Call, required: Required) -> None:
        self._call = call
        had = tuple(each.sign_off for each in call.tallies)
        self._sign_offs = strictest([*had, *required.sign_offs])
        self._eligibility = Eligibility((call.namespace, required.namespace), call.made_for)
        self._standing: list[tuple[Decision, Caller | None]] = []
        self.news = [] if self._sign_offs == had else [f"It now needs {in_words(self._sign_offs)}."]
        is_judged = self._sign_offs and call.approved_by
        for decision in call.decisions.filter(approved=True, void="") if is_judged else ():
            person, objection = self._judged(decision)
            if objection:
                _void(decision, objection)
                self.news.append(f"An approval no longer counts: {objection}.")
            else:
                self._standing.append((decision, person))
        self._note()

    @property
    def are_enough(self) -> bool:
        return not any(each.missing for each in self._call.tallies)

    @property
    def reasons(self) -> str:
        return "\n".join(decision.reason for decision, _ in self._standing if decision.reason)

    def void_all(self, why: str) -> None:
        for decision, _ in self._standing:
            _void(decision, why)
        self._standing = []
        self._note()

    def add(self, decision: Decision) -> Decision:
        person, objection = self._judged(decision) if self._sign_offs else (None, "")
        if objection:
            raise ForbiddenError(
                f"This call needs {in_words(self._sign_offs)}. This approval does not count: {objection}."
            )
        for entry in [each for each in self._standing if each[0].person_id == decision.person_id]:
            # Enough already only if someone has since joined a group, which must not start a call by itself.
            if not self.are_enough:
                raise AlreadyDecidedError(
                    f"{decision.person} has already approved this call. It waits for someone else.",
                    call_id=self._call.id,
                )
            _void(entry[0], f"{decision.person} approved again")
            self._standing.remove(entry)
        self._standing.append((decision, person))
        self._note()
        decision.final = self.are_enough
        decision.save()
        return decision

    def _judged(self, decision: Decision) -> tuple[Caller | None, str]:
        """The person as they are now, and why their approval does not count."""
        if isinstance(person := approver_now(decision), str):
            return None, person
        objection = self._eligibility.objection(person, self._sign_offs)
        return person, objection and f"{decision.person} {objection}"

    def _note(self) -> None:
        people = [person for _, person in self._standing if person]
        tallies = [Tally(each, [p.name for p in people if each.takes(p)]) for each in self._sign_offs]
        self._call.sign_offs = [each.stored for each in tallies] or None
        self._call.approved_by = [each.person or each.by for each, _ in self._standing] or None


def _as_of_now(tx: Transaction, call_id: str) -> Call:
    """If it no longer waits, the error must be returned and not raised, so that an expiry is kept."""
    call = Call.objects.get(id=call_id)
    if call.is_overdue(tx.now):
        waiting.expire(tx, call)
    return call


def _decision(tx: Transaction, call: Call, **fields: Any) -> Decision:
    actor = tx.actor
    person = actor.person_id and (actor.owner or actor.name)
    return Decision(
        call=call,
        by=actor.name,
        by_id=actor.id,
        person=person,
        person_id=actor.person_id,
        at=tx.now,
        **fields,
    )


def _void(decision: Decision, why: str) -> None:
    decision.void = why
    decision.save(update_fields=["void"])


def edited_meanwhile(call: Call) -> AlreadyDecidedError:
    what = f"{last_editor(call)} has edited this call" if call.edits else "Nobody has edited this call"
    return AlreadyDecidedError(
        f"{what}, so this approval is for other arguments, and does not count. Read the call again.",
        call_id=call.id,
    )


def _tell_calls_above(call: Call) -> None:
    """Whoever made the outermost call hears only that call's answer, so each call above gets the reason."""
    ids = list(waiting.calls_above(call)) if call.approval_reason else []
    for above in Call.objects.filter(id__in=ids).only("approval_reason"):
        above.approval_reason = "\n".join(filter(None, [above.approval_reason, call.approval_reason]))
        above.save(update_fields=["approval_reason"])
