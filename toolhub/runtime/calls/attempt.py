"""One call on its way in: its checked arguments, its row, and the question that the gates are asked."""

import json
from typing import Any

from django.utils import timezone

from toolhub.core import limits
from toolhub.core.errors import (
    InvalidArgumentsError,
    RefusalError,
    TooLargeError,
)
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.earlier import Started
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.policy.users import user_for
from toolhub.core.schemas.schema import ANY_ARGUMENTS, Schema
from toolhub.core.secrets.masking import mask
from toolhub.core.secrets.scrubbing import NO_SECRETS, Secrets, find_secrets
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.options import Settings
from toolhub.core.tools.results import to_json
from toolhub.core.tools.tool import Tool
from toolhub.core.values.jsonvalues import checked_copy, has_values, is_large, shorten, storable
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.gates.question import Question
from toolhub.runtime.toolsets import LoadedTool, Toolset
from toolhub.runtime.vault import Vault
from toolhub.store.models import Call

_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, ensure_ascii=False).encode


class Attempt:
    """Each question is made from one catalog, and is made again when a change overtakes it."""

    tool: Governed

    def __init__(self, request: CallRequest, toolset: Toolset, vault: Vault, call: Call) -> None:
        self.request = request
        self.toolset = toolset
        self.call = call
        self.loaded: LoadedTool | None = None
        self.arguments: dict[str, Any] = {}
        self.secrets = NO_SECRETS
        self.key_hash: str | None = None
        sent = [request.arguments, vars(request.context)] if request.context else request.arguments
        self.is_large = is_large(call.sealed or sent)
        self.is_read = False  # the arguments have been copied and hashed, or found wanting
        self.may_stay_unread = self.is_large and has_values(sent, limits.REFUSED_VALUES)
        self.size = 0  # about how many bytes its row takes, once it is read
        self.is_probe = False
        self.awaits_decision = False
        self.started: Started = {}  # in its run, as far as is known before the lock
        self._vault = vault
        self._sent: dict[str, Any] = {}
        self._unreadable: RefusalError | None = None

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

    @property
    def code_in_use(self) -> Tool | None:
        """The code that this call is running, or is about to."""
        return self.loaded.tool if self.loaded and not self.awaits_decision else None

    @property
    def definition(self) -> str:
        """What an approval is tied to. An app's declaration only describes, so it has none."""
        return self.loaded.definition if self.loaded else ""

    def take_key(self) -> None:
        if key := self.request.idempotency_key:
            self.key_hash = self._vault.key_hash(self.call.caller_id, key)

    def take_arguments(self) -> None:
        """Copy a new call's arguments, once. A fault in them is told once the caller has been checked."""
        if self.is_read:
            return
        self.is_read = True
        self.may_stay_unread = False
        try:
            self._take_arguments()
        except RefusalError as refusal:
            self._unreadable = refusal.detached()

    def question(self, catalog: Catalog) -> Question:
        """About a new call. Before `take_arguments`, it has none."""
        caller = catalog.current(self.request.caller)
        context = caller.vouched(self.request.context)
        self._note_user(caller)
        self._find_tool(catalog)
        # Nothing is worked out or stored for a caller that may not call at all.
        if (self.loaded or self.request.app) and caller.may(Permission.CALL):
            self.call.namespace = self.tool.namespace
            if self.is_read:
                self._prepare_arguments(self.loaded.tool.argument_schema if self.loaded else ANY_ARGUMENTS)
                self._record_inputs(context)
        return self._question(catalog, caller, context)

    def question_approved(self, catalog: Catalog) -> Question:
        """About an approved call, with the arguments that were approved."""
        self._find_tool(catalog)
        try:
            self._unseal()
        except RefusalError as refusal:
            self._unreadable = refusal.detached()
        caller = catalog.current(self.request.caller)
        question = self._question(catalog, caller, caller.vouched(self.request.context))
        question.definition_changed = self.definition != self.call.definition
        return question

    def question_running(self, catalog: Catalog) -> Question:
        """About a running tool that has waited for an approval of its own."""
        caller = catalog.current(self.request.caller)
        question = self._question(catalog, caller, caller.vouched(self.request.context))
        question.tool = self.toolset.governed(self.call.tool, catalog) or self.tool
        return question

    def seal(self) -> str:
        """All that is needed to run the call later, in another process."""
        claimed = _recorded(self.request.context) if self.request.context else {}
        return self._vault.seal({"arguments": self.arguments, "context": claimed, **self.secrets.to_seal})

    def seal_secrets(self) -> str | None:
        """For whichever process hears an app's outcome."""
        return None if self.secrets is NO_SECRETS else self._vault.seal(self.secrets.to_seal)

    def _question(self, catalog: Catalog, caller: Caller, context: SelectionContext) -> Question:
        return Question(
            catalog=catalog,
            caller=caller,
            tool=self.tool,
            context=context,
            arguments=self.arguments,
            now=timezone.now(),
            run_id=self.call.run_id,
            budget_id=self.call.budget_id,
            user=self.call.made_for,
            find_started=lambda: self.started,
            toolset=None if self.request.app else self.toolset,
            app=self.request.app,
            unreadable=self._unreadable,
        )

    def _take_arguments(self) -> None:
        request = self.request
        for name in ("run_id", "budget_id", "idempotency_key", "user"):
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
        self._sent = sent
        self.size = len(identity) + (len(str(request.context.facts)) if request.context else 0)
        if request.remarks:
            identity = self._identity({name: sent[name] for name in sent.keys() - request.remarks})
        self.call.fingerprint = self._vault.keyed_hash(identity)
        custom = request.context.facts["custom"] if request.context else {}
        if custom or request.user:
            self.call.stated_hash = self._vault.keyed_hash(_encode([_label(request.user), custom]).encode())
        self.take_key()

    def _identity(self, arguments: dict[str, Any]) -> bytes:
        return _encode([self.request.caller.id, self.call.tool, arguments]).encode()

    def _note_user(self, caller: Caller) -> None:
        named, parent = _label(self.request.user), self.request.parent
        user = parent.call.made_for if parent else user_for(caller, named)
        self.call.user = user.name or None
        self.call.user_id = user.id
        if user.is_verified and named and named.casefold() != user.name.casefold():
            self.call.note = f"The caller named the user {named!r}, but its calls are always for {user.name}."

    def _prepare_arguments(self, schema: Schema) -> None:
        """Before any gate reads them, so that rules, the card, a retry and the tool all see one value."""
        try:
            if (repaired := schema.repaired(self._sent)) is not self._sent:
                self._sent = repaired
                self.call.fingerprint = self._vault.keyed_hash(self._identity(repaired))
            self.arguments = schema.for_the_tool(repaired)
        except RefusalError as refusal:
            self._unreadable = refusal.detached()

    def _unseal(self) -> None:
        sealed = self._vault.unseal(self.call.sealed or "")
        self.arguments = sealed["arguments"]
        if self.request.context is None and sealed["context"]:
            self.request.context = SelectionContext(**sealed["context"])
        _, self.secrets = held_secrets(self.call, self.tool.settings, self.arguments, sealed)

    def _find_tool(self, catalog: Catalog) -> None:
        name = self.call.tool
        found = (None, govern(catalog, name)) if self.request.app else self.toolset.find(name, catalog)
        self.loaded, self.tool = found

    def _record_inputs(self, context: SelectionContext) -> None:
        call, settings, parent = self.call, self.tool.settings, self.request.parent
        inherited = parent.secrets if parent else None
        shown, self.secrets = find_secrets(
            self.arguments, settings.sensitive, settings.not_sensitive, inherited
        )
        call.arguments = None if self._unreadable else shown
        call.sensitive = settings.sensitive or None
        if self.request.context or context.custom:
            call.context = self.secrets.scrub(mask(_recorded(context))) or None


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
