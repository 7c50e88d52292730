"""The HTTP status of each error code. A door that differs says so where it calls `http_status`."""

from toolhub.core.errors import ToolhubError

HTTP_STATUSES = {
    "unauthorized": 401,
    "disabled": 403,
    "condition_failed": 403,
    "forbidden": 403,
    "sign_in_required": 403,
    "unknown_tool": 404,
    "not_found": 404,
    "idempotency_conflict": 409,
    "already_decided": 409,
    "in_use": 409,
    "definition_changed": 409,
    "too_large": 413,
    "invalid_arguments": 422,
    "invalid_input": 422,
    "rate_limited": 429,
    "budget_exhausted": 429,
    "breaker_open": 503,
    "unavailable": 503,
    # These tell how a call, a run or a start-up ended, and are not meant to refuse a request.
    "error": 422,
    "denied": 422,
    "expired": 422,
    "cancelled": 422,
    "tool_failed": 422,
    "timed_out": 422,
    "interrupted": 422,
    "unreported": 422,
    "model_failed": 422,
    "model_refused": 422,
    "answer_cut_off": 422,
    "step_limit": 422,
    "setup_failed": 422,
}


def http_status(error: ToolhubError) -> int:
    """A plugin's own error class may have a code that is not listed."""
    return HTTP_STATUSES.get(error.code, HTTP_STATUSES[ToolhubError.code])
