"""The one error that the client raises."""


class ToolhubError(Exception):
    """A call was refused, denied or lost, or the client is set up wrongly. `code` says which."""

    def __init__(
        self,
        message: str,
        code: str = "error",
        *,
        call_id: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code
        self.call_id = call_id
        self.retry_after = retry_after
