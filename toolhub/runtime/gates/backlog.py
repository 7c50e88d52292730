"""A call that would wait has room to: no caller can fill the inbox."""

from toolhub.core import limits
from toolhub.core.errors import TooLargeError
from toolhub.core.history.status import Status
from toolhub.runtime.gates.gate import Gate
from toolhub.runtime.gates.question import Question
from toolhub.store.models import Call


class BacklogGate(Gate):
    name = "backlog"
    needs_database = True
    after_approval = False
    shown_in = "limits"
    quiet = True

    def applies(self, question: Question) -> bool:
        return not question.starts_now

    def ask(self, question: Question) -> None:
        pending = Call.objects.filter(status=Status.PENDING, caller_id=question.caller.id)
        if not question.starts_now and pending.count() >= limits.PENDING_PER_CALLER:
            raise TooLargeError(
                f"This caller is at the limit of {limits.PENDING_PER_CALLER:,} pending calls."
            )
