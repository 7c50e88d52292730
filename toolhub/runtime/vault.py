"""What the secret key is used for: sealing stored secrets, and keyed hashes."""

import base64
import hashlib
import hmac
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from toolhub.core.errors import UnavailableError
from toolhub.core.values.jsonvalues import compact


class Vault:
    def __init__(self, secret: str) -> None:
        self._hash_key = hmac.digest(secret.encode(), b"toolhub hashes", "sha256")
        self._fernet = Fernet(
            base64.urlsafe_b64encode(hmac.digest(secret.encode(), b"toolhub seals", "sha256"))
        )

    def seal(self, value: Any) -> str:
        return self._fernet.encrypt(compact(value).encode()).decode()

    def unseal(self, sealed: str) -> Any:
        try:
            return json.loads(self._fernet.decrypt(sealed))
        except InvalidToken:
            raise UnavailableError(
                "This was stored under another secret key, so it cannot be read."
            ) from None

    def unseal_or_empty(self, sealed: str) -> dict[str, Any]:
        """For what is about to be replaced, which must work even if it was stored under another key."""
        try:
            return dict(self.unseal(sealed))
        except UnavailableError:
            return {}

    def key_hash(self, caller_id: str, idempotency_key: str) -> str:
        return self.keyed_hash(json.dumps([caller_id, idempotency_key]).encode())

    def keyed_hash(self, data: bytes) -> str:
        """Keyed, so that a stored hash gives no way to guess the secrets that went into it."""
        return hashlib.blake2b(data, key=self._hash_key, digest_size=20).hexdigest()
