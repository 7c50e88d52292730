"""Why a call would run, wait or be refused. This reads the database on the calling thread."""

from typing import Any, Literal

from django.utils import timezone
from pydantic import BaseModel

from toolhub.core.errors import InvalidArgumentsError, RefusalError, unknown_tool
from toolhub.core.policy.callers import Caller, CallerKind, Permission
from toolhub.core.policy.users import user_for
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.jsonvalues import checked_copy, storable
from toolhub.runtime.database import Database
from toolhub.runtime.gates import gate as gates
from toolhub.runtime.gates.gate import Finding
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.gates.question import Question
from toolhub.runtime.gates.walk import survey
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.why.callers import caller_named
from toolhub.store.queries.started_tools import RunKey, started_tools

Outcome = Literal["runs", "waits", "refused", "depends"]
# The first verdict here that any gate gives decides the outcome.
_OUTCOMES: list[tuple[str, Outcome, str]] = [
    ("refuse", "refused", "A call would be refused."),
    ("unknown", "depends", "No gate refuses for certain."),
    ("hold", "waits", "A call would wait for approval."),
]


class Gate(BaseModel):
    gate: str
    verdict: Literal["pass", "hold", "refuse", "unknown", "skipped"]
    detail: str
    code: str | None = None  # what a refusal is answered with


class Explanation(BaseModel):
    tool: str
    caller: str
    caller_kind: CallerKind
    outcome: Outcome
    code: str | None  # of the refusal that the caller would get
    summary: str
    gates: list[Gate]


def explain(
    database: Database,
    registry: Toolset,
    actor: Caller,
    tool: str,
    caller: str | None = None,
    context: SelectionContext | None = None,
    *,
    arguments: Any = None,
    run_id: str | None = None,
    budget_id: str | None = None,
    user: str | None = None,
) -> Explanation:
    """Without `arguments`, what depends on them is said to. Without `caller`, one with no limits asks."""
    actor.require(Permission.READ)
    database.refresh()
    catalog = database.read(database.feed.reread_people)
    visible = [
        name
        for name, each in catalog.tools.items()
        if each.declaration and actor.reaches(each.settings.namespace)
    ]
    if tool not in visible:
        raise unknown_tool(tool, visible)
    who = caller_named(catalog, actor, caller)
    run = RunKey(who.id, who.name, storable(run_id) if run_id else None)
    question = Question(
        catalog=catalog,
        caller=who,
        tool=registry.find(tool, catalog)[1],
        context=who.vouched(context),
        arguments={},
        now=timezone.now(),
        run_id=run.run_id,
        budget_id=budget_id,
        user=user_for(who, user and storable(user)),
        find_started=lambda: database.read(lambda: started_tools(run, timezone.now())),
        has_arguments=arguments is not None,
        may_run_check=actor.may(Permission.CALL),
        require_room=lambda: database.read(lambda: database.disk.check(len(str(arguments)))),
    )
    if arguments is not None:
        _take_arguments(question, arguments)
    found = survey(question, GATES)
    conclusion = _conclusion([finding for findings in found.values() for finding in findings])
    return Explanation(tool=tool, caller=who.name, caller_kind=who.kind, gates=_rows(found), **conclusion)


def _take_arguments(question: Question, arguments: Any) -> None:
    """Put them in `question` as the tool would get them."""
    try:
        if not isinstance(arguments, dict):
            raise InvalidArgumentsError("The arguments must be a JSON object.")
        question.arguments = question.schema.for_the_tool(question.schema.repaired(checked_copy(arguments)))
    except RefusalError as refusal:
        question.unreadable = refusal


def _rows(found: dict[gates.Gate, list[Finding]]) -> list[Gate]:
    """Gates that share a row stand where the last of them does."""
    rows: dict[str, list[Finding]] = {}
    settled = set()
    for gate, findings in found.items():
        row = gate.shown_in or gate.name
        rows[row] = rows.pop(row, []) + ([] if row in settled else findings)
        if gate.quiet and findings:
            settled.add(row)
    return [Gate(gate=row, **finding._asdict()) for row, findings in rows.items() for finding in findings]


def _conclusion(findings: list[Finding]) -> dict[str, Any]:
    for verdict, outcome, words in _OUTCOMES:
        if first := next((each for each in findings if each.verdict == verdict), None):
            return {"outcome": outcome, "code": first.code, "summary": f"{words} {first.detail}"}
    return {"outcome": "runs", "code": None, "summary": "A call would run at once."}
