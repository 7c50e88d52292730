"""Log lines that carry the id of the call that they belong to, and none of its secrets."""

import logging
from contextvars import ContextVar
from logging.config import dictConfig
from typing import Any

from toolhub.core.secrets.scrubbing import Secrets

current_call: ContextVar[str] = ContextVar("toolhub_call", default="")
current_upstream: ContextVar[str] = ContextVar("toolhub_upstream", default="")
current_secrets: ContextVar[Secrets | None] = ContextVar("toolhub_secrets", default=None)


class CallFilter(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        call_id = current_call.get()
        record.call = f" call={call_id}" if call_id else ""
        return True


class ScrubbingFormatter(logging.Formatter):
    """Covers what a tool, or a library under it, logs while it runs, tracebacks included."""

    def format(self, record: logging.LogRecord) -> str:
        line, secrets = super().format(record), current_secrets.get()
        return secrets.scrub(line) if secrets else line


LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"call": {"()": CallFilter}},
    "formatters": {
        "line": {"()": ScrubbingFormatter, "fmt": "%(asctime)s %(levelname)s %(name)s%(call)s %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "filters": ["call"], "formatter": "line"}},
    "root": {"handlers": ["stderr"]},
    # A refusal is an answer, and is in the call history already.
    "loggers": {"toolhub": {"level": "INFO"}, "django.request": {"level": "ERROR"}},
}


def configure_logging(level: int = logging.INFO) -> None:
    """For a process that Toolhub owns: Toolhub's lines from `level` up, and everyone's warnings."""
    if not logging.getLogger().handlers:
        dictConfig(LOGGING)
    logging.getLogger("toolhub").setLevel(level)
