"""What the gates would say of a held call, were it approved now."""

from dataclasses import replace
from typing import Any

from django.utils import timezone

from toolhub.core.errors import RefusalError
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.secrets.masking import holds_mask
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.calls.attempt import held_secrets
from toolhub.runtime.database import Database
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.gates.question import Question
from toolhub.runtime.gates.walk import conclude, judge
from toolhub.runtime.toolsets import Toolset
from toolhub.store.models import Call
from toolhub.store.queries.started_tools import RunKey, started_tools


def question_about(
    database: Database, registry: Toolset, catalog: Catalog, call: Call, sealed: dict[str, Any] | None
) -> Question:
    """`sealed` is the call's opened seal. Without it, whatever depends on the arguments is left out."""
    # An agent has tools and settings of its own, and another script has other code under the same name.
    is_ours = call.owner in (None, database.process_id) and call.door != "agent"
    loaded, tool = registry.find(call.tool, catalog) if is_ours else (None, govern(catalog, call.tool))
    caller = catalog.caller(call.caller_id, call.caller)
    claimed = sealed["context"] if sealed else call.context
    return Question(
        catalog=catalog,
        caller=caller,
        tool=tool if loaded or call.owner is None or call.app else _as_its_script_has_it(tool),
        context=caller.vouched(SelectionContext(**claimed or {})),
        arguments=sealed["arguments"] if sealed else {},
        now=timezone.now(),
        run_id=call.run_id,
        budget_id=call.budget_id,
        user=call.made_for,
        find_started=lambda: database.read(lambda: started_tools(RunKey.of(call), timezone.now())),
        has_arguments=sealed is not None,
        toolset=registry if loaded else None,
        app=call.app,
        definition_changed=bool(loaded and not call.action and loaded.definition != call.definition),
    )


def obstacle(database: Database, registry: Toolset, catalog: Catalog, call: Call, seal: str | None) -> str:
    """Why the call would be refused, or nothing. This reads the database on the calling thread."""
    try:
        sealed = database.vault.unseal(seal) if seal else None
    except RefusalError as refusal:
        return refusal.message
    question = question_about(database, registry, catalog, call, sealed)
    if not sealed and holds_mask(call.context):  # a condition or a rule may read what was masked
        question.tool = replace(question.tool, conditions=())
        question.catalog = replace(catalog, rules=tuple(rule for rule in catalog.rules if not rule.test))
    gates = [gate for gate in GATES if _is_asked(gate, call) and gate.can_answer(question)]
    found = conclude(question, judge(question, gates, approved=True), approved=True).refusal
    if found is None:
        return ""
    if sealed is None:
        return found.error.message
    _, secrets = held_secrets(call, question.tool.settings, question.arguments, sealed)
    return found.scrubbed(secrets).message


def _is_asked(gate: Gate, call: Call) -> bool:
    return (gate.while_running if call.action else gate.after_approval) and not gate.needs_code


def _as_its_script_has_it(tool: Governed) -> Governed:
    """What the stored declaration says is not the last word: this call's script had the tool on."""
    switches = tuple((off, default or off.level in ("tool", "setup")) for off, default in tool.switches)
    return replace(tool, switches=switches)
