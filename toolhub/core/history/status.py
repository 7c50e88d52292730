"""The states of a call."""

from enum import StrEnum


class Status(StrEnum):
    PENDING = "pending"  # waits for a decision
    APPROVED = "approved"  # waits for a process to claim it
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"  # the function raised, or answered with an error of its own
    TIMED_OUT = "timed_out"
    INTERRUPTED = "interrupted"  # may or may not have taken effect
    DENIED = "denied"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    REFUSED = "refused"  # a gate said no; nothing ran


WAITING = (Status.PENDING, Status.APPROVED)
OPEN = (*WAITING, Status.RUNNING)
FAILURES = (Status.FAILED, Status.TIMED_OUT, Status.INTERRUPTED)
RAN = (Status.SUCCEEDED, *FAILURES)
