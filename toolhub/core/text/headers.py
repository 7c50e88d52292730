"""Text in an HTTP header, for which clients agree on no encoding."""

from base64 import b64decode

from toolhub.core.errors import InvalidInputError

_OPENING, _CLOSING = b"=?base64?", b"?="  # as MCP spells a value that is not ASCII


def header_text(name: str, value: bytes) -> str:
    """No byte is dropped or replaced, which would make one user of José and Josè."""
    if value.startswith(_OPENING) and value.endswith(_CLOSING):
        try:
            return b64decode(value[len(_OPENING) : -len(_CLOSING)], validate=True).decode()
        except ValueError:
            raise InvalidInputError(f"The header {name} does not hold UTF-8 text in base64.") from None
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")  # what JavaScript's fetch sends
