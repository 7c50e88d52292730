"""A rule, or a change to one, as someone writes it."""

from typing import Annotated

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

from toolhub.core import limits
from toolhub.core.policy.rules import Effect
from toolhub.core.redaction.kinds import FieldNames, Kinds
from toolhub.core.values.fields import Approvals, Groups, Prose, Seconds

_Trimmed = BeforeValidator(
    lambda text: text.strip() if isinstance(text, str) else "" if text is None else text
)
_Scope = Annotated[Prose, Field(max_length=limits.ID_LENGTH), _Trimmed]


class RuleChange(BaseModel):
    """An empty `tool`, `namespace`, `caller`, `run_id` or `test` matches every call."""

    model_config = ConfigDict(extra="forbid")

    effect: Effect | None = None
    tool: _Scope = ""
    namespace: _Scope = ""
    caller: _Scope = Field("", description="A caller's name, its kind and name (`key:bot`), or its id")
    run_id: _Scope = ""
    test: Annotated[str, _Trimmed] = Field(
        "", description="CEL, such as `has(args.amount) && args.amount > 100`"
    )
    reason: Annotated[Prose, _Trimmed] = Field("", description="Shown on the card, or told to the model")
    approvers: Groups = Field([], description="With `ask`: the groups that may approve, any of which will do")
    approvals: Approvals = Field(1, description="With `ask`: how many different people must approve")
    hide: Kinds = Field([], description="With `redact`: what to find and hide in results and errors")
    fields: FieldNames = Field([], description="With `redact`: fields whose values are hidden, at any depth")
    expires_at: AwareDatetime | None = None
    seconds: Seconds | None = Field(None, description="Sets `expires_at` this far ahead")


class RuleSpec(RuleChange):
    effect: Effect
