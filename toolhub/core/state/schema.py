"""What a state document may hold."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    model_validator,
)

from toolhub.core import expressions, limits
from toolhub.core.errors import InvalidInputError, ToolhubError
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.redaction.kinds import FieldNames, Kinds
from toolhub.core.state.document import SECTIONS, Entry, State, rule_key
from toolhub.core.tools.access import Ask
from toolhub.core.tools.conditions import ConditionType
from toolhub.core.tools.options import Settings
from toolhub.core.values.fields import Approvals, Flag, Groups, Label, Name, Prose, ToolName
from toolhub.core.values.jsonvalues import storable

Id = Annotated[str, Field(max_length=limits.ID_LENGTH), AfterValidator(storable)]


def written(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _moment(text: Any) -> datetime:
    try:
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError("must be a time with a zone, such as 2030-01-31T17:00:00Z")


def _cel(dialect: expressions.Dialect) -> AfterValidator:
    def check(source: str) -> str:
        source = source.strip()
        try:
            expressions.compiled(source, dialect)
        except ToolhubError as error:
            raise ValueError(f"cannot be used. {error.message.splitlines()[0].rstrip('.')}") from None
        return source

    return AfterValidator(check)


Moment = Annotated[datetime, BeforeValidator(_moment), PlainSerializer(written)]


def _trimmed(value: Any) -> Any:
    """Spaces alone stay, since a rule's empty field would match every call."""
    return (value.strip() or value) if isinstance(value, str) else value


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Timer(_Part):
    enabled: Flag
    until: Moment


class _Switch(_Part):
    enabled: Flag = True
    timer: _Timer | None = None


class _Namespace(_Switch):
    description: Prose = ""
    ask: Ask = "nothing"


class _Condition(_Part):
    type: ConditionType
    expression: Annotated[str, _cel("condition")]


class _Tool(Settings):
    timer: _Timer | None = None
    conditions: list[_Condition] = Field(default_factory=list)


class _Rule(_Part):
    effect: Effect
    tool: ToolName = ""
    namespace: Name = ""
    caller: Id = ""
    run_id: Id = ""
    test: Annotated[str, _cel("rule")] = ""
    reason: Prose = ""
    approvers: Groups = []
    approvals: Approvals = 1
    hide: Kinds = []
    fields: FieldNames = []
    expires_at: Moment | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, rule: Any) -> Any:
        """An empty field matches everything, as one that is left out does."""
        if not isinstance(rule, dict):
            return rule
        return {name: _trimmed(value) for name, value in rule.items() if value != ""}


class Document(_Part):
    format: str
    version: int
    complete: Flag = False
    tools: dict[ToolName, _Tool] = Field(default_factory=dict)
    namespaces: dict[Name, _Namespace] = Field(default_factory=dict)
    plugins: dict[Label, _Switch] = Field(default_factory=dict)
    upstreams: dict[Label, _Switch] = Field(default_factory=dict)
    rules: list[_Rule] = Field(default_factory=list)

    def as_state(self) -> State:
        sections = {
            section: {name: _given(entry) for name, entry in getattr(self, section).items()}
            for section in SECTIONS
        }
        return State(**sections, rules=_distinct(self.rules), complete=self.complete, notes=())


def _distinct(rules: list[_Rule]) -> tuple[Entry, ...]:
    seen: dict[tuple[str, ...], Entry] = {}
    for index, rule in enumerate(rules):
        entry = rule.model_dump(mode="json", exclude_defaults=True)
        if seen.setdefault(rule_key(entry), entry) != entry:
            raise InvalidInputError(
                f"The state: 'rules[{index}]' repeats a rule with another reason, expiry or count."
            )
        if fault := Rule(**vars(rule)).fault:
            raise InvalidInputError(f"The state: in 'rules[{index}]', {fault}.")
    return tuple(seen.values())


def _given(entry: BaseModel) -> dict[str, Any]:
    given = entry.model_dump(mode="json", include=entry.model_fields_set)
    if "conditions" in given:
        given["conditions"] = list({tuple(each.values()): each for each in given["conditions"]}.values())
    return given
