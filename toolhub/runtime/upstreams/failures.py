"""What a failure of the MCP client means: its cause in words, and whether a request can have run."""

import httpx2
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from toolhub.core.fields import describe
from toolhub.runtime.upstreams.transports import StatusError


def _root(error: BaseException) -> BaseException:
    if isinstance(error, BaseExceptionGroup):
        return _root(error.exceptions[0])
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        return error.__cause__
    return error


def cause_of(error: BaseException) -> str:
    match root := _root(error):
        case httpx2.ConnectError() | httpx2.ConnectTimeout():
            return f"It cannot be reached: {str(root).rstrip('.') or 'connecting timed out'}."
        case httpx2.HTTPStatusError():
            return str(StatusError(root.response, session_lost=False))
        case ConnectionClosedError() | httpx2.NetworkError() | httpx2.RemoteProtocolError():
            return "The connection closed."
        case MCPError():
            return f"It answered with an error: {root.message} ({root.code})"
        case ValidationError():
            return f"Its answer is not valid MCP: {describe(root, values=False)}."
        case TimeoutError():
            return "It did not answer in time."
        case StatusError() | ConnectionError():
            return str(root)
    return f"{type(root).__name__}: {root}"


def did_not_run(error: BaseException) -> bool:
    root = _root(error)
    return can_be_resent(error) or (
        isinstance(root, StatusError) and root.status < 500 and root.status != 408
    )


def can_be_resent(error: BaseException) -> bool:
    """The request never left, or was turned away because a restart had ended its session."""
    root = _root(error)
    if isinstance(root, StatusError):
        return root.session_lost
    return isinstance(root, httpx2.ConnectError | httpx2.ConnectTimeout)
