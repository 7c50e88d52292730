"""Knowing which callers have been refused so often that further refusals are only counted."""

from datetime import datetime, timedelta

from toolhub.core import limits
from toolhub.core.values.jsonvalues import compact
from toolhub.store.models import Call

_ROW_BYTES = 20_000  # a larger row weighs as several
_BURST = timedelta(seconds=limits.REFUSAL_BURST)
_LONGEST = _BURST + timedelta(seconds=30)


class RefusalBursts:
    """Each refusal puts its caller a second in debt, which time pays off. A process keeps its own count."""

    def __init__(self) -> None:
        self._paid_at: dict[str, datetime] = {}

    def is_past(self, call: Call) -> bool:
        paid_at = self._paid_at.get(call.caller_id)
        return paid_at is not None and paid_at - call.created_at > _BURST

    def note(self, call: Call) -> None:
        now = call.created_at
        size = 0 if call.repeat_cause else len(compact([call.arguments, call.context]))
        paid_at = max(self._paid_at.get(call.caller_id, now), now) + timedelta(seconds=1 + size // _ROW_BYTES)
        self._paid_at[call.caller_id] = min(paid_at, now + _LONGEST)
