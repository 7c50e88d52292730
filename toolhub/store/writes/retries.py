"""Recognising a retry, and noting whether a caller has collected its outcome."""

from datetime import datetime, timedelta

from django.db.models import F

from toolhub.core import limits
from toolhub.core.errors import IdempotencyConflictError
from toolhub.core.history.status import WAITING, Status
from toolhub.core.tools.options import Settings
from toolhub.store.models import Call, KeyAlias
from toolhub.store.transaction import Transaction

UNCOLLECTED = timedelta(seconds=limits.UNCOLLECTED_SECONDS)
_KEY_LIFE = timedelta(seconds=limits.IDEMPOTENCY_KEY_SECONDS)
# Nobody knows whether these took effect, so their key never makes another call.
_UNSURE = (Status.TIMED_OUT, Status.INTERRUPTED)
_JOINABLE = "SELECT id, key_hash FROM toolhub_call WHERE join_until > %s AND fingerprint IN ({})"
_KEYED = """
    UNION SELECT id, key_hash FROM toolhub_call WHERE key_hash IN ({0})
    UNION SELECT call_id, key_hash FROM toolhub_keyalias WHERE key_hash IN ({0})
"""


class Retries:
    """The earlier calls that a batch of new ones might be retrying, found with one query."""

    def __init__(self, tx: Transaction, identities: list[tuple[str, str | None]]) -> None:
        self._tx = tx
        fingerprints = list({fingerprint for fingerprint, _ in identities})
        keys = [key for _, key in identities if key]
        sql = _JOINABLE.format(_marks(fingerprints)) + (_KEYED.format(_marks(keys)) if keys else "")
        now = tx.connection.ops.adapt_datetimefield_value(tx.now)
        tx.cursor.execute(sql, [now, *fingerprints, *keys, *keys])
        found = tx.cursor.fetchall()
        calls = Call.objects.in_bulk({call_id for call_id, _ in found}) if found else {}
        self._calls = sorted(calls.values(), key=lambda call: call.id)
        self._holders = {key: calls[call_id] for call_id, key in found if key}

    def earlier_call(
        self, call: Call, key_hash: str | None, settings: Settings, *, refused: bool, joins_waiting: bool
    ) -> Call | None:
        """The call whose outcome this one shares, if any. A call with no fingerprint retries nothing.

        When today's gates have `refused` it, only its key or an outcome that was never collected counts.
        """
        if not (self._calls and call.fingerprint):
            return None
        if (keyed := self._holders.get(key_hash)) and self._key_holds(keyed):
            if other := _what_differs(keyed, call):
                raise IdempotencyConflictError(
                    f"This idempotency key was used with {other}, in call {keyed.id}."
                )
            if keyed.status != Status.FAILED or keyed.app:  # an app's key never gets a second go
                return keyed
        implicit = joins_waiting or (settings.idempotent and not key_hash)
        same = (each for each in reversed(self._calls) if _identity(each) == _identity(call))
        joined = next((each for each in same if self._joins(call, each, settings, implicit, refused)), None)
        if joined and key_hash:
            self._hand_over(key_hash, joined)
            KeyAlias.objects.create(key_hash=key_hash, call=joined)
        return joined

    def may_be_one(self, call: Call, key_hash: str | None) -> bool:
        """Whether a call whose arguments are unknown could be a retry."""
        in_batch = any((each.caller_id, each.tool) == (call.caller_id, call.tool) for each in self._calls)
        joinable = Call.objects.filter(caller_id=call.caller_id, tool=call.tool, join_until__gt=self._tx.now)
        return key_hash in self._holders or in_batch or joinable.exists()

    def remember(self, call: Call, key_hash: str | None) -> None:
        if key_hash:
            self._hand_over(key_hash, call)
        call.key_hash = key_hash
        if key_hash or call.join_until:
            self._calls.append(call)

    def _hand_over(self, key_hash: str, call: Call) -> None:
        if key_hash in self._holders:
            Call.objects.filter(key_hash=key_hash).update(key_hash=None)
            KeyAlias.objects.filter(key_hash=key_hash).delete()
        self._holders[key_hash] = call

    def _key_holds(self, keyed: Call) -> bool:
        return keyed.ended_at is None or keyed.status in _UNSURE or self._tx.now < keyed.ended_at + _KEY_LIFE

    def _joins(self, call: Call, earlier: Call, settings: Settings, implicit: bool, refused: bool) -> bool:
        is_retry = implicit and earlier.run_id == call.run_id
        if is_retry and self._is_uncollected(call, earlier):
            return True
        return not refused and self._repeats(earlier, settings, is_retry)

    def _is_uncollected(self, call: Call, earlier: Call) -> bool:
        now = self._tx.now
        if earlier.is_collected or earlier.join_until is None or earlier.join_until <= now:
            return False
        if earlier.app and earlier.started_at:  # its go is spent, and the app holds the outcome
            return False
        if earlier.status in WAITING:
            return earlier.owner == call.owner and not earlier.is_overdue(now)
        return (
            earlier.ended_at is None or earlier.repeat_until is None or now < earlier.ended_at + UNCOLLECTED
        )

    def _repeats(self, earlier: Call, settings: Settings, is_retry: bool) -> bool:
        """Whether its outcome, delivered or not, still answers the same call."""
        now = self._tx.now
        if not (earlier.repeat_until and earlier.ended_at and now < earlier.repeat_until):
            return False
        if earlier.status == Status.DENIED:
            return is_retry
        return now < earlier.ended_at + timedelta(seconds=settings.dedupe_seconds or 0)


def _identity(call: Call) -> object:
    """What a retry without a key must match. Many users may share one caller, and even one run."""
    return call.fingerprint, call.made_for, call.stated_hash


def _what_differs(earlier: Call, call: Call) -> str:
    """Of what two calls with one idempotency key must share. A repeat may leave its user out."""
    if earlier.fingerprint != call.fingerprint:
        return "other arguments" if earlier.tool == call.tool else f"the tool {earlier.tool!r}"
    is_owned_since = call.user_verified and not earlier.user  # its key has got an owner between the two
    return "" if call.user in (None, earlier.user) or is_owned_since else "another user"


def _marks(values: list[str]) -> str:
    return ", ".join(["%s"] * len(values))


def note_key_of_go(call: Call, key_hash: str | None) -> None:
    """Of the keys that joined an app's call, the one that was told to go becomes its own."""
    if key_hash and call.key_hash and key_hash != call.key_hash:
        KeyAlias.objects.filter(key_hash=key_hash).update(key_hash=call.key_hash)
        call.key_hash = key_hash
        call.save(update_fields=["key_hash"])


def mark_uncollected(tx: Transaction, call_id: str) -> datetime:
    until = tx.now + UNCOLLECTED
    call = Call.objects.filter(id=call_id)
    if not call.filter(join_until=None).update(join_until=until):
        call.filter(join_until=F("repeat_until")).update(join_until=F("repeat_until") + UNCOLLECTED)
    return until


def allow_repeats(tx: Transaction, call_id: str, seconds: float) -> dict[str, datetime]:
    """Let a call that has just succeeded answer identical ones. Gives the columns that changed."""
    until, call = tx.now + timedelta(seconds=seconds), Call.objects.filter(id=call_id)
    is_uncollected = call.exclude(join_until=None).exists()
    columns = {"repeat_until": until, "join_until": until + UNCOLLECTED if is_uncollected else until}
    call.update(**columns)
    return columns


def mark_collected(tx: Transaction, call_id: str) -> None:
    Call.objects.filter(id=call_id).update(join_until=F("repeat_until"))
