"""Committing a verdict. Under the revision lock, the gates that need the database have the last word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from toolhub.core import limits
from toolhub.core.errors import RefusalError
from toolhub.core.history.status import Status
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.policy.sign_offs import SignOff, Tally
from toolhub.core.values.jsonvalues import storable
from toolhub.runtime.calls.attempt import Attempt
from toolhub.runtime.gates.order import GATES, cheap_gates
from toolhub.runtime.gates.question import Question
from toolhub.runtime.gates.walk import Refusal, Verdict, conclude, judge
from toolhub.store.models import Call
from toolhub.store.models.runs import Counts
from toolhub.store.queries.started_tools import RunKey
from toolhub.store.transaction import Transaction
from toolhub.store.writes import admission as rows
from toolhub.store.writes import decisions, repeated_refusals, waiting
from toolhub.store.writes.decisions import Required
from toolhub.store.writes.retries import Retries, note_key_of_go
from toolhub.store.writes.run_counts import Counted, count_in_runs
from toolhub.store.writes.started_tools import Starts


@dataclass(slots=True)
class Admission:
    """What a process decided about a call from its catalog."""

    attempt: Attempt
    question: Question
    verdict: Verdict
    sealed: str | None = None
    sealed_secrets: str | None = None
    sign_offs: Sequence[SignOff] = ()
    is_past_burst: bool = False  # if it is refused, it is counted on an earlier row

    @property
    def row_size(self) -> int:
        size = self.attempt.size
        return min(size, limits.REFUSED_LENGTH) if self.verdict.refusal else size + len(self.sealed or "")

    def is_void(self, tx: Transaction, starts: Starts) -> bool:
        """A change or a call of its run has overtaken it, or the app that it would tell to go has left."""
        attempt, question = self.attempt, self.question
        if question.catalog.revision < tx.gate or attempt.request.has_left:
            return True
        if not question.has_read_the_run:
            return False
        attempt.started = starts.started(RunKey.of(attempt.call))
        return not question.holds_after(attempt.started)


class Admitted(NamedTuple):
    call: Call
    replayed: bool = False


def judge_new(attempt: Attempt, catalog: Catalog) -> Admission:
    """Huge arguments are read only if the cheap gates let the call by."""
    if attempt.may_stay_unread:
        attempt.take_key()
        question = attempt.question(catalog)
        if (verdict := judge(question, cheap_gates())).refusal:
            return _admission(attempt, question, verdict)
    attempt.take_arguments()
    question = attempt.question(catalog)
    return _admission(attempt, question, judge(question, GATES))


def judge_approved(attempt: Attempt, catalog: Catalog) -> Admission:
    question = attempt.question_approved(catalog)
    gates = [gate for gate in GATES if gate.after_approval]
    admission = _admission(attempt, question, judge(question, gates, approved=True))
    admission.sign_offs = () if admission.verdict.refusal else question.sign_offs
    return admission


def _admission(attempt: Attempt, question: Question, verdict: Verdict) -> Admission:
    """Scrubbing and sealing take as long as the arguments are large, so they are done before the lock."""
    if refusal := verdict.refusal:
        verdict = replace(verdict, refusal=Refusal(refusal.gate, refusal.scrubbed(attempt.secrets)))
    if verdict.hold:
        return Admission(attempt, question, verdict, sealed=attempt.seal(), sign_offs=question.sign_offs)
    return Admission(
        attempt, question, verdict, sealed_secrets=attempt.seal_secrets() if question.app else None
    )


def admit(tx: Transaction, admissions: list[Admission]) -> Iterator[Admitted | RefusalError | None]:
    """Yields None for a verdict that is void, and the error of a refusal that leaves no row."""
    retries = Retries(tx, [(each.attempt.call.fingerprint, each.attempt.key_hash) for each in admissions])
    starts = Starts(tx)
    unsaved: list[Call] = []
    counted: list[Counted] = []
    for admission in admissions:
        if admission.is_void(tx, starts) or _must_be_read(admission.attempt, retries):
            yield None
            continue
        if any(gate.reads_calls for gate in admission.verdict.database_gates):
            rows.insert(tx, unsaved)
        admitted = _admit(tx, admission, retries, starts)
        if isinstance(admitted, RefusalError) or admitted.replayed:
            pass
        elif admission.is_past_burst and admitted.call.status == Status.REFUSED:
            # With a new run id each time, an agent in a loop would fill the disk with runs.
            has_a_row = repeated_refusals.save(tx, admitted.call)
            counted.append(Counted(admitted.call, Counts(calls=1, refused=1), may_begin_a_run=has_a_row))
        else:
            unsaved.append(admitted.call)
            counted.append(Counted(admitted.call, _counts(admission, admitted.call)))
        yield admitted
    rows.insert(tx, unsaved)
    count_in_runs(tx, counted)
    starts.save()


def claim(tx: Transaction, admission: Admission) -> Admitted | None:
    """Start an approved call, refuse it, or let it wait for more approvals.

    `replayed` means that the call has moved on since it was judged.
    """
    question, starts = admission.question, Starts(tx)
    if admission.is_void(tx, starts):
        return None
    call = Call.objects.get(id=admission.attempt.call.id)
    if call.status != Status.APPROVED or call.edits != admission.attempt.call.edits:
        return Admitted(call, replayed=True)
    if call.is_overdue(tx.now):
        waiting.expire(tx, call)
        return Admitted(call)
    if not admission.verdict.refusal:
        decisions.review(tx, call, Required.of(question.tool, admission.sign_offs))
        if call.status == Status.PENDING:
            return Admitted(call)
    question.now = tx.now
    verdict = conclude(question, admission.verdict, approved=True)
    if verdict.refusal:
        if question.rule and question.rule.effect == Effect.DENY:
            _note_rule(call, admission, question.rule)
        waiting.end_waiting(tx, call, Status.REFUSED, _refusal(tx, admission, call, verdict.refusal))
    else:
        _start(tx, admission, call, starts)
        call.save(update_fields=rows.STARTED)
        starts.save()
        if cost := question.tool.settings.cost:
            count_in_runs(tx, [Counted(call, Counts(cost=float(cost)))])
        if call.app:
            note_key_of_go(call, admission.attempt.key_hash)
    return Admitted(call)


def _counts(admission: Admission, call: Call) -> Counts:
    if call.status == Status.RUNNING:
        return Counts(calls=1, cost=float(admission.question.tool.settings.cost))
    return Counts(calls=1, refused=1) if call.status == Status.REFUSED else Counts(calls=1, approvals=1)


def _must_be_read(attempt: Attempt, retries: Retries) -> bool:
    """A retry is answered whatever refuses it now, and only its arguments can show that it is one."""
    if not attempt.is_read and retries.may_be_one(attempt.call, attempt.key_hash):
        attempt.may_stay_unread = False
    return not (attempt.is_read or attempt.may_stay_unread)


def _admit(
    tx: Transaction, admission: Admission, retries: Retries, starts: Starts
) -> Admitted | RefusalError:
    attempt, question = admission.attempt, admission.question
    settings = question.tool.settings
    joins_waiting = attempt.request.joins_waiting
    # A copy, since a batch that is rolled back is tried again, and may then end otherwise.
    call = attempt.call.unsaved_copy()
    question.now = tx.now
    question.starts_now = not admission.verdict.hold
    question.find_earlier_call = partial(
        retries.earlier_call,
        call,
        attempt.key_hash,
        settings,
        refused=bool(admission.verdict.refusal),
        joins_waiting=joins_waiting,
    )
    question.require_room = partial(tx.disk.require, admission.row_size)
    verdict = conclude(question, admission.verdict)
    if verdict.refusal and not verdict.refusal.gate.leaves_row:
        return verdict.refusal.error
    if verdict.same_as:
        if question.catalog.remembers_runs and verdict.same_as.started_at:  # perhaps in another run
            starts.note_start(RunKey.of(call), verdict.same_as)
        return Admitted(verdict.same_as, replayed=True)
    if question.rule and not (question.rule.effect == Effect.ALLOW and admission.sign_offs):
        _note_rule(call, admission, question.rule)
    if verdict.refusal:
        rows.refuse(tx, call, _refusal(tx, admission, call, verdict.refusal))
        return Admitted(call)
    if verdict.hold:
        call.held_by = verdict.held_by
        call.hold_reason = storable(verdict.hold)
        call.definition = attempt.definition
        call.sign_offs = [Tally(each).stored for each in admission.sign_offs] or None
        call.sealed = admission.sealed or attempt.seal()
        waiting.hold(tx, call, settings.approval_timeout, joinable=settings.idempotent or joins_waiting)
    else:
        _start(tx, admission, call, starts)
    retries.remember(call, attempt.key_hash)
    return Admitted(call)


def _start(tx: Transaction, admission: Admission, call: Call, starts: Starts) -> None:
    for gate in admission.verdict.database_gates:
        gate.on_start(tx, admission.question, call.id)
    rows.start(tx, call)
    if admission.question.catalog.remembers_runs:
        starts.note_start(RunKey.of(call), call)
    if call.app:
        rows.await_outcome(tx, call, admission.question.tool.settings.timeout, admission.sealed_secrets)


def _refusal(tx: Transaction, admission: Admission, call: Call, refusal: Refusal) -> RefusalError:
    """Note which gate refused, and give its error as it may be stored."""
    refusal.gate.on_refusal(tx, admission.question)
    call.refused_by = refusal.gate.name
    return refusal.scrubbed(admission.attempt.secrets) if refusal.gate.needs_database else refusal.error


def _note_rule(call: Call, admission: Admission, rule: Rule) -> None:
    call.rule_id = rule.id
    call.rule = str(rule)
    if rule.effect != Effect.ALLOW:
        cause = admission.question.cause
        call.caused_by = admission.attempt.started[cause].call_id if cause else None
