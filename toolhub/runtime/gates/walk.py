"""Putting one question to a list of gates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from toolhub.core.errors import RefusalError
from toolhub.core.secrets.scrubbing import Secrets
from toolhub.core.values.jsonvalues import storable
from toolhub.runtime.gates.gate import Finding, Gate, Hold, SameAs
from toolhub.runtime.gates.question import Question
from toolhub.store.models import Call


class Refusal(NamedTuple):
    gate: Gate
    error: RefusalError

    def scrubbed(self, secrets: Secrets) -> RefusalError:
        """The error as it may be stored or shown: a gate, or a tool's check, may have quoted a secret."""
        message = storable(secrets.scrub(self.error.message))
        return type(self.error)(message, retry_after=self.error.retry_after)


@dataclass(frozen=True, slots=True)
class Verdict:
    refusal: Refusal | None = None
    hold: str = ""  # why the call must wait for approval
    held_by: str | None = None  # the name of the gate that says so
    same_as: Call | None = None
    database_gates: Sequence[Gate] = ()  # those that `conclude` asks


def judge(question: Question, gates: Sequence[Gate], *, approved: bool = False) -> Verdict:
    """Ask the gates that need no database, up to the first refusal. An approval answers every hold."""
    refusal, put_off = None, []
    hold, held_by = "", None
    for gate in gates:
        if gate.needs_database:
            if not refusal or refusal.gate.name in gate.despite:
                put_off.append(gate)
        elif not refusal:
            try:
                answer = gate.ask(question)
            except RefusalError as error:
                refusal = Refusal(gate, error.detached())
            else:
                if isinstance(answer, Hold) and not (hold or approved):
                    hold, held_by = answer.reason, gate.name
    question.starts_now = not hold
    return Verdict(refusal, hold, held_by, None, [gate for gate in put_off if gate.applies(question)])


def conclude(question: Question, verdict: Verdict, *, approved: bool = False) -> Verdict:
    """Ask the gates that `judge` put off. They come before any that has refused, so their word counts."""
    for gate in verdict.database_gates:
        try:
            answer = gate.ask(question)
        except RefusalError as error:
            return replace(verdict, refusal=Refusal(gate, error.detached()))
        if isinstance(answer, SameAs):
            return replace(verdict, same_as=answer.call)
        if answer and not (verdict.hold or approved):
            question.starts_now = False
            verdict = replace(verdict, hold=answer.reason, held_by=gate.name)
    return verdict


def survey(question: Question, gates: Sequence[Gate]) -> dict[Gate, list[Finding]]:
    """What each gate says, in order. Here a refusal does not end the asking."""
    found: dict[Gate, list[Finding]] = {gate: [] for gate in gates}
    for gate in sorted(gates, key=lambda gate: gate.needs_database):
        found[gate] = list(gate.explain(question))
        if any(each.verdict == "hold" for each in found[gate]):
            question.starts_now = False
    return found
