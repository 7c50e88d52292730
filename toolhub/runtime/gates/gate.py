"""What a gate is. docs/architecture.md has the steps to add one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal, NamedTuple, Self

from toolhub.core.errors import RefusalError
from toolhub.runtime.gates.question import Question
from toolhub.store.models import Call
from toolhub.store.transaction import Transaction


class Hold(NamedTuple):
    """The call must wait for approval. The reason is stored as it is, so it must quote no secret."""

    reason: str


class SameAs(NamedTuple):
    """The call repeats an earlier one, and shares its outcome."""

    call: Call


class Finding(NamedTuple):
    """One line of Why?."""

    verdict: Literal["pass", "hold", "refuse", "unknown", "skipped"]
    detail: str
    code: str | None = None

    @classmethod
    def refusing(cls, error: RefusalError) -> Self:
        return cls("refuse", error.message, error.code)


class Gate(ABC):
    name: str  # stored with each call that it refuses

    # Asked under the revision lock, on the writer's thread, after the gates that need only the catalog.
    needs_database = False
    reads_calls = True  # with `needs_database`: the batch's new rows are saved before it is asked
    needs_code = False  # it runs the tool's own Python, which a card and what-if never do
    reads_arguments = False  # asked about an approver's edit
    after_approval = True  # asked again when an approved call is about to start, and for its card
    while_running = False  # asked again when a running tool's own request has been approved
    in_what_if = True  # unless it needs the database, which knows only the present
    despite: tuple[str, ...] = ()  # with `needs_database`: it is asked even after these gates refuse
    leaves_row = True  # False, with `needs_database`: a new call's refusal is raised, and not recorded
    shown_in: str | None = None  # its row in Why?, where that is not `name`
    quiet = False  # Why? mentions it only when it objects, and then in place of the rest of its row

    @abstractmethod
    def ask(self, question: Question) -> Hold | SameAs | None:
        """Return to pass, return a `Hold` to ask for approval, or raise a `RefusalError`. Change nothing."""

    def can_answer(self, question: Question) -> bool:
        return question.has_arguments or not self.reads_arguments

    def why_passed(self, question: Question) -> str:
        return "It has no objection."

    def explain(self, question: Question) -> Iterator[Finding]:
        """Its lines in Why?."""
        if not self.can_answer(question):
            yield Finding("skipped", "No arguments were given.")
            return
        try:
            answer = self.ask(question)
        except RefusalError as refusal:
            yield Finding.refusing(refusal)
            return
        if isinstance(answer, Hold):
            yield Finding("hold", answer.reason)
        elif not self.quiet:
            yield Finding("pass", self.why_passed(question))

    # The rest is for a gate that needs the database.

    def applies(self, question: Question) -> bool:
        """False when the catalog already shows that it would pass, which saves its queries."""
        return True

    def on_start(self, tx: Transaction, question: Question, call_id: str) -> None:  # noqa: B027
        """Write what it costs that the call starts."""

    def on_refusal(self, tx: Transaction, question: Question) -> None:  # noqa: B027
        """Write that this gate refused a real call."""
