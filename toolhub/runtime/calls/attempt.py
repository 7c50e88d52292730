"""One call on its way in: its checked arguments, its row, and the verdict of the in-memory gates."""

import json
from typing import Any

from django.utils import timezone

from toolhub.core import limits
from toolhub.core.errors import (
    DefinitionChangedError,
    ForbiddenError,
    InvalidArgumentsError,
    RefusalError,
    TooLargeError,
    unknown_tool,
)
from toolhub.core.policy import judging as policy
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.meters import meters_for
from toolhub.core.secrets.masking import mask
from toolhub.core.secrets.scrubbing import Secrets, find_secrets
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.options import Settings
from toolhub.core.tools.results import to_json
from toolhub.core.values.jsonvalues import checked_copy, is_large, shorten, storable
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.toolsets import Held, Toolset
from toolhub.runtime.vault import Vault
from toolhub.store.models import Call
from toolhub.store.writes.admission import Admission

_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, ensure_ascii=False).encode


class Attempt:
    """Each `judge` works from one catalog, and is asked again when a change overtakes it."""

    held: Held
    tool: Governed
    arguments: dict[str, Any]

    def __init__(self, request: CallRequest, toolset: Toolset, vault: Vault, call: Call) -> None:
        self.request, self.toolset, self.call = request, toolset, call
        self.secrets = Secrets([])
        self.is_large = is_large(call.sealed or request.arguments)
        self._vault = vault
        self._sent: dict[str, Any] = {}
        self._malformed: RefusalError | None = None

    @classmethod
    def new(cls, request: CallRequest, toolset: Toolset, vault: Vault, owner: str | None) -> "Attempt":
        call = Call.new(
            tool=_label(request.tool),
            door=request.door,
            caller_id=request.caller.id,
            caller=request.caller.name,
            run_id=_label(request.run_id) or None,
            budget_id=_label(request.budget_id) or None,
            parent_id=request.parent.call.id if request.parent else None,
            owner=owner,
            created_at=timezone.now(),
        )
        return cls(request, toolset, vault, call)

    def take_arguments(self) -> None:
        """Copy a new call's arguments. A fault in them is told once the caller has been checked."""
        try:
            self._take_arguments()
        except RefusalError as refusal:
            self._malformed = refusal

    def judge(self, catalog: Catalog) -> Admission:
        """Ask the gates about a new call."""
        call, admission = self.call, Admission(self.call, catalog.revision)
        call.fingerprint, call.hold_reason, call.rule, call.rule_id = "", "", "", None
        try:
            caller = self._current_caller(catalog)
            caller.require(Permission.CALL)
            self._find_tool(catalog, caller, admission)
            self._prepare_arguments()
            context = caller.vouched(self.request.context)
            self._record_inputs(context)
            policy.check_scope(caller, self.tool, timezone.now())
            self._allow_retry(admission)
            if self._malformed:
                raise self._malformed
        except RefusalError as refusal:
            admission.refusal = refusal
            return admission
        verdict = self._ask(catalog, caller, context, admission)
        if verdict.hold:
            call.hold_reason, call.definition = verdict.hold, self.held.definition
            claimed = _recorded(self.request.context) if self.request.context else {}
            whole = {"arguments": self.arguments, "context": claimed, **self.secrets.to_seal}
            call.sealed = self._vault.seal(whole)
        return admission

    def judge_approved(self, catalog: Catalog) -> Admission:
        """Ask every gate again about an approved call, with the arguments that were approved."""
        admission = Admission(self.call, catalog.revision)
        try:
            caller = self._current_caller(catalog)
            self._find_tool(catalog, caller, admission)
            policy.check_scope(caller, self.tool, timezone.now())
            if self.held.definition != self.call.definition:
                raise DefinitionChangedError(
                    f"Tool {self.call.tool!r} changed while the call waited, so the approval no longer holds."
                )
            sealed = self._vault.unseal(self.call.sealed or "")
        except RefusalError as refusal:
            admission.refusal = refusal
            return admission
        self.arguments = sealed["arguments"]
        if self.request.context is None and sealed["context"]:
            self.request.context = SelectionContext(**sealed["context"])
        _, self.secrets = held_secrets(self.call, self.tool.settings, self.arguments, sealed)
        self._ask(catalog, caller, caller.vouched(self.request.context), admission)
        return admission

    def judge_running(self, catalog: Catalog) -> RefusalError | None:
        """After a running tool has waited for an approval of its own: may it still go on?"""
        try:
            caller, now = self._current_caller(catalog), timezone.now()
            tool = self.toolset.governed(self.call.tool, catalog) or self.tool
            policy.check_scope(caller, tool, now)
            context = caller.vouched(self.request.context)
            question = policy.Question(catalog, tool, caller, context, self.arguments, self.call.run_id, now)
            policy.check_switches(question)
            policy.check_conditions(question)
        except RefusalError as refusal:
            return refusal
        return None

    def _take_arguments(self) -> None:
        request = self.request
        for name in ("run_id", "budget_id", "idempotency_key"):
            if len(str(getattr(request, name) or "")) > limits.ID_LENGTH:
                raise TooLargeError(f"The {name} is longer than the limit of {limits.ID_LENGTH} characters.")
        if request.parent and request.parent.depth + 1 > limits.CALL_DEPTH:
            raise TooLargeError(
                f"Tools are calling tools deeper than the limit of {limits.CALL_DEPTH} levels."
            )
        if not isinstance(request.arguments, dict):
            kind = {type(None): "null", list: "an array", str: "a string"}.get(type(request.arguments))
            raise InvalidArgumentsError(
                f"The arguments must be a JSON object, not {kind or 'a plain value'}."
            )
        sent = checked_copy(request.arguments)
        identity = self._identity(sent)
        if len(identity) > limits.REQUEST_BYTES + 1024:
            raise TooLargeError(
                f"The arguments are larger than the limit of {limits.REQUEST_BYTES // limits.MIB} MiB."
            )
        self._sent, self._fingerprint = sent, self._vault.keyed_hash(identity)

    def _identity(self, arguments: dict[str, Any]) -> bytes:
        return _encode([self.request.caller.id, self.call.tool, arguments]).encode()

    def _prepare_arguments(self) -> None:
        """Before any gate reads them, so that rules, the card, a retry and the tool all see one value."""
        schema = self.held.tool.argument_schema
        if (repaired := schema.repaired(self._sent)) is not self._sent:
            self._sent, self._fingerprint = repaired, self._vault.keyed_hash(self._identity(repaired))
        self.arguments = schema.for_the_tool(repaired)

    def _current_caller(self, catalog: Catalog) -> Caller:
        caller = self.request.caller
        if not caller.is_key:
            return caller
        if current := catalog.keys_by_id.get(caller.id):
            return current
        raise ForbiddenError(f"The key {caller.name!r} has been revoked.")

    def _find_tool(self, catalog: Catalog, caller: Caller, admission: Admission) -> None:
        name = self.call.tool
        held, tool = self.toolset.held.get(name), self.toolset.governed(name, catalog)
        if held and tool and held.tool is not tool.tool:  # reloaded between the two reads
            return self._find_tool(catalog, caller, admission)
        if not (held and tool):
            # A retry is still answered when its tool has gone.
            self._allow_retry(admission)
            known = (each.name for each in self.toolset.all(catalog) if caller.reaches(each.namespace))
            raise unknown_tool(name, known)
        self.held, self.tool, admission.settings = held, tool, tool.settings
        self.call.namespace = tool.namespace
        return None

    def _allow_retry(self, admission: Admission) -> None:
        if self._malformed or self.call.status:
            return
        self.call.fingerprint = self._fingerprint
        if key := self.request.idempotency_key:
            admission.key_hash = self._vault.keyed_hash(json.dumps([self.call.caller_id, key]).encode())

    def _record_inputs(self, context: SelectionContext) -> None:
        call, settings, parent = self.call, self.tool.settings, self.request.parent
        inherited = parent.attempt.secrets if parent else None
        shown, self.secrets = find_secrets(
            self.arguments, settings.sensitive, settings.not_sensitive, inherited
        )
        call.arguments = None if self._malformed else shown
        call.sensitive = settings.sensitive or None
        if self.request.context or context.custom:
            call.context = self.secrets.scrub(mask(_recorded(context))) or None

    def _ask(
        self, catalog: Catalog, caller: Caller, context: SelectionContext, admission: Admission
    ) -> policy.Verdict:
        call = self.call
        question = policy.Question(
            catalog, self.tool, caller, context, self.arguments, call.run_id, timezone.now()
        )
        verdict = policy.judge(question)
        # After an approval, only a rule that denies has anything left to decide.
        if verdict.rule and (verdict.refusal or not call.hold_reason):
            call.rule_id, call.rule = verdict.rule.id, str(verdict.rule)
        if refusal := verdict.refusal:
            message = storable(self.secrets.scrub(refusal.message))
            admission.refusal = type(refusal)(message, retry_after=refusal.retry_after)
        admission.meters = meters_for(catalog, self.tool, caller, call.budget_id)
        admission.tripped = call.tool in catalog.tripped
        return verdict


def held_secrets(
    call: Call, settings: Settings, arguments: dict[str, Any], sealed: dict[str, Any]
) -> tuple[Any, Secrets]:
    """As `find_secrets`. What was secret when the call was held stays so."""
    sensitive = [*(call.sensitive or ()), *settings.sensitive]
    return find_secrets(arguments, sensitive, settings.not_sensitive, Secrets.unsealed(sealed))


def _label(text: object) -> str:
    return storable(shorten(str(text), limits.ID_LENGTH)) if text else ""


def _recorded(context: SelectionContext) -> dict[str, Any]:
    return {name: to_json(value) for name, value in context.facts.items() if value and name != "caller"}
