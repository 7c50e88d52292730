"""One error class for each code that a door can answer with."""

from collections.abc import Iterable
from typing import ClassVar, Self


class ToolhubError(Exception):
    """The base of every error that Toolhub raises."""

    code: ClassVar[str] = "error"

    def __init__(self, message: str, *, retry_after: float | None = None, call_id: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.retry_after = retry_after
        self.call_id = call_id

    @property
    def for_a_model(self) -> str:
        return self.message


class RefusalError(ToolhubError):
    """A gate turned the call away; nothing ran."""

    def detached(self) -> Self:
        """For keeping. Its traceback would hold the call's arguments, in a cycle that is freed late."""
        self.__cause__ = self.__context__ = None
        return self.with_traceback(None)


class UnknownToolError(RefusalError):
    code = "unknown_tool"


class DisabledError(RefusalError):
    code = "disabled"


class ConditionFailedError(RefusalError):
    code = "condition_failed"


class ForbiddenError(RefusalError):
    code = "forbidden"

    @property
    def for_a_model(self) -> str:
        return with_advice(self.message)


class IdempotencyConflictError(RefusalError):
    code = "idempotency_conflict"


class TooLargeError(RefusalError):
    code = "too_large"


class InvalidArgumentsError(RefusalError):
    code = "invalid_arguments"


class RateLimitedError(RefusalError):
    code = "rate_limited"


class BudgetExhaustedError(RefusalError):
    code = "budget_exhausted"


class BreakerOpenError(RefusalError):
    code = "breaker_open"


class UnavailableError(RefusalError):
    code = "unavailable"


class DefinitionChangedError(RefusalError):
    code = "definition_changed"


class SignInRequiredError(RefusalError):
    code = "sign_in_required"


class DeniedError(ToolhubError):
    code = "denied"


class ExpiredError(ToolhubError):
    code = "expired"


class CancelledError(ToolhubError):
    code = "cancelled"


class ToolFailedError(ToolhubError):
    code = "tool_failed"


class TimedOutError(ToolhubError):
    code = "timed_out"


class InterruptedError(ToolhubError):
    """The call may or may not have taken effect."""

    code = "interrupted"


class UnreportedError(InterruptedError):
    """An app was told to run the call, and gave no outcome in time."""

    code = "unreported"


class UnauthorizedError(ToolhubError):
    code = "unauthorized"


class InvalidInputError(ToolhubError, ValueError):
    """A setting, name, expression or file that cannot be used."""

    code = "invalid_input"


class NotFoundError(ToolhubError):
    code = "not_found"


class AlreadyDecidedError(ToolhubError):
    code = "already_decided"


class InUseError(ToolhubError):
    """What was to be removed is still needed."""

    code = "in_use"


class ModelFailedError(ToolhubError):
    """An agent's model could not be asked, or gave no usable answer."""

    code = "model_failed"


class ModelRefusedError(ModelFailedError):
    """An agent's model, or its provider's filter, declined to answer."""

    code = "model_refused"


class AnswerCutOffError(ModelFailedError):
    """An agent's model reached a token limit before the end of its answer."""

    code = "answer_cut_off"
    text = ""  # what it had written by then


class StepLimitError(ToolhubError):
    """An agent's model still wanted tools at its last step."""

    code = "step_limit"


class SetupFailedError(ToolhubError):
    """Toolhub cannot start here."""

    code = "setup_failed"


_BY_CODE = {
    kind.code: kind
    for base in (ToolhubError, RefusalError, InterruptedError)
    for kind in base.__subclasses__()
}


def error_class(code: str) -> type[ToolhubError]:
    return _BY_CODE[code]


def with_advice(denial: str) -> str:
    """Given only a reason, agents loop. The reason stays last, where programs look for it."""
    advice = "Do not send this same call again. Tell the user, or take another course. "
    return advice + denial.removeprefix(advice)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    from rapidfuzz import fuzz, process

    nearest = process.extractOne(name[:200], list(known), scorer=fuzz.ratio, score_cutoff=60)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def unknown_tool(name: str, known: Iterable[str]) -> UnknownToolError:
    return UnknownToolError(f"There is no tool named {name[:200]!r}.{suggestion(name, known)}")
