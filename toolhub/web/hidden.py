"""Telling on a page that a stored secret has changed, and nothing else about it."""

from hashlib import sha256


def hidden_words(sealed: str) -> str:
    """Made from the ciphertext, which is new at each save, so not even a right guess shows as one."""
    return f"secret parts no. {sha256(sealed.encode()).hexdigest()[:6]}"
