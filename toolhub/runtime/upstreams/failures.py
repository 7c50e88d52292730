"""What a failure of the MCP client means: its cause in words, and whether a request can have run."""

import re

import httpx2
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from toolhub.core.errors import ForbiddenError, RateLimitedError, RefusalError, UnavailableError
from toolhub.core.values.fields import describe
from toolhub.core.values.jsonvalues import shorten
from toolhub.runtime.upstreams.events import OnlySseError
from toolhub.runtime.upstreams.http_client import TURNED_AWAY, NoTokenError, StatusError
from toolhub.runtime.upstreams.messages import is_about_the_request, is_too_large, is_upstreams_own

# How a bridge that is built on an MCP SDK says that it has lost the server behind it.
_BRIDGE_CODES = (-32000, -32001)
_BRIDGE_WORDS = re.compile(r"(?i)connection closed|timed out|timeout")


def _root(error: BaseException) -> BaseException:
    if isinstance(error, BaseExceptionGroup):
        return _root(error.exceptions[0])
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        return error.__cause__
    if isinstance(error, MCPError) and isinstance(error.data, BaseException):
        return error.data
    if isinstance(error, httpx2.HTTPStatusError):
        return StatusError(error.response)
    return error


def cause_of(error: BaseException) -> str:
    match root := _root(error):
        case httpx2.ConnectError() | httpx2.ConnectTimeout():
            return f"It cannot be reached: {str(root).rstrip('.') or 'connecting timed out'}."
        case ConnectionClosedError() | httpx2.NetworkError() | httpx2.RemoteProtocolError():
            return "The connection closed."
        case MCPError() if is_upstreams_own(root):
            return f"It answered with an error: {root.message} ({root.code})"
        case MCPError() if is_too_large(root):
            return root.message
        case MCPError():
            return f"Its answer is not valid MCP. {shorten(root.message.splitlines()[0], 300).rstrip('.')}."
        case ValidationError():
            return f"Its answer is not valid MCP: {describe(root, values=False)}."
        case TimeoutError():
            return "It did not answer in time."
        case StatusError() | NoTokenError() | OnlySseError() | ConnectionError():
            return str(root)
    return f"{type(root).__name__}: {root}"


def has_known_outcome(error: BaseException) -> bool:
    """The request was turned away at the door, or the upstream itself says that it failed."""
    root = _root(error)
    if isinstance(root, MCPError) and is_about_the_request(root):
        return not (root.code in _BRIDGE_CODES and _BRIDGE_WORDS.search(root.message))
    return isinstance(root, StatusError) and root.status in TURNED_AWAY


def can_be_resent(error: BaseException) -> bool:
    """The request never left, or was turned away because a restart had ended its session."""
    return has_lost_session(error) or isinstance(_root(error), httpx2.ConnectError | httpx2.ConnectTimeout)


def has_lost_session(error: BaseException) -> bool:
    return isinstance(root := _root(error), StatusError) and root.session_lost


def is_transient(error: BaseException) -> bool:
    """The upstream, or a gateway before it, is busy. Its session is still good."""
    if isinstance(root := _root(error), NoTokenError):
        return isinstance(root.refusal, UnavailableError)
    return isinstance(root, StatusError) and (root.status in (408, 429) or root.status >= 500)


def refusal_of(error: BaseException, *, is_personal: bool) -> RefusalError | None:
    """What is wrong with one sign-in says nothing of the tool, so no breaker must count it."""
    if isinstance(root := _root(error), NoTokenError):
        return root.refusal
    if is_personal and isinstance(root, StatusError) and root.status in (401, 402, 403, 429):
        kind = RateLimitedError if root.status == 429 else ForbiddenError
        return kind(f"The upstream turned this person's request away. {root}")
    return None


def lacks_token(error: BaseException) -> bool:
    return isinstance(_root(error), NoTokenError)


def challenge_of(error: BaseException) -> str | None:
    """The `WWW-Authenticate` of a 401, which may be empty."""
    return root.challenge if isinstance(root := _root(error), StatusError) and root.status == 401 else None


def asks_for_a_pause(error: BaseException) -> bool:
    return isinstance(root := _root(error), StatusError) and bool(root.status == 429 or root.retry_after)


def retry_after(error: BaseException) -> float:
    return root.retry_after if isinstance(root := _root(error), StatusError) else 0
