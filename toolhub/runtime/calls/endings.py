"""The outcome to store for a call whose function has ended, wherever it ran."""

import logging
import traceback
from copy import copy
from dataclasses import dataclass
from typing import Any

from toolhub.core import errors
from toolhub.core.history.status import Status
from toolhub.core.policy.catalog import Catalog
from toolhub.core.secrets.scrubbing import NO_SECRETS, Secrets
from toolhub.core.tools.options import Settings
from toolhub.core.tools.results import StoredResult
from toolhub.core.values.jsonvalues import shorten, storable
from toolhub.runtime.calls.redaction import Redaction
from toolhub.runtime.calls.result_steps import RESULT_STEPS, Result, redact
from toolhub.store.models import Call
from toolhub.store.writes.outcomes import Outcome

logger = logging.getLogger(__name__)

# Raised inside a tool, these say that something else said no, not that the tool is unwell.
_NOT_THE_TOOLS_FAULT = (errors.RefusalError, errors.DeniedError, errors.ExpiredError, errors.CancelledError)


@dataclass(slots=True)
class Endings:
    call: Call
    settings: Settings
    secrets: Secrets
    redaction: Redaction

    def returned(self, value: Any) -> Outcome:
        result = Result(value, self.settings, self.secrets, self.redaction)
        for step in RESULT_STEPS:
            step(result)
        if result.error is None:
            outcome = self._outcome(Status.SUCCEEDED, misfit=self.redaction.misfit)
        else:
            counts = self.settings.breaker.count_error_results and not result.withheld
            outcome = self.failed(result.error, counts=counts)
        outcome.result = StoredResult(result.value, result.rich, result.truncated)
        return outcome

    def raised(self, error: BaseException) -> Outcome:
        if isinstance(error, errors.InterruptedError):
            return self.failed(error.message, Status.INTERRUPTED, error.code)
        if isinstance(error, _NOT_THE_TOOLS_FAULT):
            is_refusal = isinstance(error, errors.RefusalError)
            keeps_code = not is_refusal or isinstance(error, errors.SignInRequiredError)  # it has the remedy
            code = error.code if keeps_code else errors.ToolFailedError.code
            return self.failed(error.message, code=code, counts=False)
        report = traceback.TracebackException.from_exception(error)
        del report.stack[:1]  # the frame that caught it
        outcome = self.failed(f"{type(error).__name__}: {report}".removesuffix(": "))
        trace = self.redaction.text(self.secrets.scrub("".join(report.format())), counted=False)
        outcome.traceback = shorten(trace, 20_000)
        return outcome

    def failed(
        self,
        message: str,
        status: Status = Status.FAILED,
        code: str = errors.ToolFailedError.code,
        *,
        counts: bool = True,
    ) -> Outcome:
        """`counts` says whether the tool's breaker hears of it."""
        message = storable(shorten(self.redaction.text(self.secrets.scrub(message)), 4000))
        if counts:
            logger.info("%s %s: %r", self.call.tool, status, message)
        return self._outcome(status, error_code=code, error_message=message, counts_as_failure=counts)

    def _outcome(self, status: Status, **fields: Any) -> Outcome:
        redaction = self.redaction
        return Outcome(
            self.call, self.settings, status, redaction.catalog, redactions=redaction.record, **fields
        )


def redacted_again(catalog: Catalog, call: Call) -> Call:
    """An ended call as it is handed over again, when a rule may have come since it was stored."""
    if not (redaction := Redaction(catalog, call)):
        return call
    call = copy(call)
    result = Result(call.result, Settings(), NO_SECRETS, redaction, call.rich)
    redact(result)
    call.result = result.value
    call.rich = result.rich
    call.error_message = redaction.text(call.error_message, counted=call.result is None)
    call.traceback = redaction.text(call.traceback, counted=False)
    call.note = redaction.text(call.note)
    call.misfit = call.misfit or (redaction.misfit if call.status == Status.SUCCEEDED else None)
    call.redactions = [*(call.redactions or ()), *(redaction.record or ())] or None
    return call
