"""The MCP SDK's store of tokens and unfinished sign-ins, encrypted in the database.

The SDK's `account` is the upstream's realm, and its `user_id` is the owner of the sign-in. It keeps a lock
inside each record, so comparing and setting under the revision lock lets one process refresh at a time.
"""

import json
from dataclasses import dataclass, field

from django.utils import timezone
from mcp.client.oauth import OAuthError, StoredTokens, StoreKey

from toolhub.core.errors import NotFoundError, UnavailableError
from toolhub.core.policy.callers import SYSTEM, Caller
from toolhub.runtime.database import Database
from toolhub.store.models import SignInStep
from toolhub.store.queries.sign_ins import stored_tokens
from toolhub.store.writer import Write
from toolhub.store.writes import sign_ins as writes

_LONGEST_STEP_SECONDS = 3600


@dataclass(frozen=True)
class Store:
    database: Database
    actor: Caller = SYSTEM
    is_signing_in: bool = False  # new tokens are a new sign-in, and not a refresh
    started: list[str] = field(default_factory=list)  # the keys of the sign-ins that it has begun

    async def get(self, key: StoreKey) -> str | None:
        return (await self._read(key))[1]

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        sealed, current = await self._read(key)
        if current != expected:
            return False
        if key.kind == "tokens":
            write = self._write_tokens(key, sealed, current, value)
        else:
            write = self._write_step(key, sealed, value, ttl)
        try:
            return await self.database.acommit(self.actor, write)
        except NotFoundError as error:
            raise changed_meanwhile() from error

    def _write_tokens(
        self, key: StoreKey, sealed: str | None, current: str | None, value: str | None
    ) -> Write[bool]:
        assert key.context
        realm, owner = str(key.context.account), key.context.user_id
        if value is None:
            return lambda tx: writes.sign_out(tx, realm, owner, sealed=sealed)
        new = self.database.vault.seal(value)
        if self.is_signing_in and _tokens(value) != _tokens(current):
            return lambda tx: writes.sign_in(tx, realm, owner, new)
        return lambda tx: writes.replace_tokens(tx, realm, owner, sealed, new)

    def _write_step(
        self, key: StoreKey, sealed: str | None, value: str | None, ttl: int | None
    ) -> Write[bool]:
        if value is None:
            return lambda tx: writes.drop_step(tx, str(key), sealed)
        if key.kind == "pending_authorization":
            self.started.append(str(key))
        context, new = json.loads(value)["context"], self.database.vault.seal(value)
        return lambda tx: writes.put_step(
            tx, str(key), context["account"], context["user_id"], sealed, new, ttl or _LONGEST_STEP_SECONDS
        )

    async def _read(self, key: StoreKey) -> tuple[str | None, str | None]:
        """The record as it is stored, and as the SDK is to see it."""
        sealed, is_abandoned = await self.database.aread(lambda: _stored(key))
        try:
            value = self.database.vault.unseal(sealed) if sealed else None
        except UnavailableError:  # under another secret key, which only a new sign-in mends
            return sealed, None
        if value and is_abandoned and (record := json.loads(value)).get("lock"):
            value = json.dumps(record | {"lock": None})  # or calls would wait a minute for a dead process
        return sealed, value


def changed_meanwhile() -> OAuthError:
    return OAuthError("The upstream's settings changed meanwhile", reason="settings_changed")


def _stored(key: StoreKey) -> tuple[str | None, bool]:
    if key.kind == "tokens" and key.context:
        return stored_tokens(str(key.context.account), key.context.user_id)
    steps = SignInStep.objects.filter(key=str(key), expires_at__gt=timezone.now())
    return steps.values_list("sealed", flat=True).first(), False


def _tokens(value: str | None) -> object:
    return value and StoredTokens.model_validate_json(value).tokens
