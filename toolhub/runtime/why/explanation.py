"""Why a call would run, wait or be refused. This reads the database on the calling thread."""

from typing import TYPE_CHECKING, Any, Literal

from django.utils import timezone
from pydantic import BaseModel

from toolhub.core.errors import InvalidArgumentsError, unknown_tool
from toolhub.core.policy import judging as policy
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.governed import govern
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.jsonvalues import checked_copy, storable
from toolhub.runtime.why import gates
from toolhub.runtime.why.callers import caller_named
from toolhub.runtime.why.gates import Gate

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

Outcome = Literal["runs", "waits", "refused", "depends"]
# The first verdict here that any gate gives decides the outcome.
_OUTCOMES: list[tuple[str, Outcome, str]] = [
    ("refuse", "refused", "A call would be refused."),
    ("unknown", "depends", "No gate refuses for certain."),
    ("hold", "waits", "A call would wait for approval."),
]


class Explanation(BaseModel):
    tool: str
    caller: str
    outcome: Outcome
    code: str | None  # of the refusal that the caller would get
    summary: str
    gates: list[Gate]


def explain(
    hub: "Hub",
    actor: Caller,
    tool: str,
    caller: str | None = None,
    context: SelectionContext | None = None,
    *,
    arguments: Any = None,
    run_id: str | None = None,
    budget_id: str | None = None,
) -> Explanation:
    """Without `arguments`, what depends on them is said to. Without `caller`, one with no limits asks."""
    actor.require(Permission.READ)
    catalog = hub.refresh()
    visible = [
        name
        for name, each in catalog.tools.items()
        if each.declaration and actor.reaches(each.settings.namespace)
    ]
    if tool not in visible:
        raise unknown_tool(tool, visible)
    governed, who = (
        hub.registry.governed(tool, catalog) or govern(catalog, tool),
        caller_named(catalog, caller),
    )
    question = policy.Question(
        catalog, governed, who, who.vouched(context), {}, run_id and storable(run_id), timezone.now()
    )
    fit = _arguments(question, arguments, with_code=actor.may(Permission.CALL))
    rules, approval = gates.rules_and_approval(question, has_arguments=arguments is not None)
    verdicts = [
        gates.loaded(question),
        gates.scope(question),
        gates.switches(question),
        *gates.conditions(question),
        fit,
        rules,
        gates.breaker(question, starts_now=approval.verdict != "hold"),
        gates.limits(question, budget_id),
        approval,
    ]
    return Explanation(tool=tool, caller=who.name, gates=verdicts, **_conclusion(verdicts))


def _arguments(question: policy.Question, arguments: Any, *, with_code: bool) -> Gate:
    """Check them, and put them in `question` as the tool would get them. `with_code` runs its `check`."""
    if arguments is None:
        return Gate(gate="arguments", verdict="skipped", detail="None were given.")
    tool = question.tool.tool

    def check() -> None:
        if not isinstance(arguments, dict):
            raise InvalidArgumentsError("The arguments must be a JSON object.")
        schema = question.schema
        question.arguments.update(schema.for_the_tool(schema.repaired(checked_copy(arguments))))
        if tool and with_code:
            policy.check_arguments(question)
        else:
            schema.validate(question.arguments)

    return gates.asked("arguments", check, "They fit the schema.")


def _conclusion(verdicts: list[Gate]) -> dict[str, Any]:
    for verdict, outcome, words in _OUTCOMES:
        if gate := next((each for each in verdicts if each.verdict == verdict), None):
            return {"outcome": outcome, "code": gate.code, "summary": f"{words} {gate.detail}"}
    return {"outcome": "runs", "code": None, "summary": "A call would run at once."}
