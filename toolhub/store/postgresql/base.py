"""Django's backend, with timeouts on every transaction. PgBouncer refuses them as start-up options."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.backends.base.base import NO_DB_ALIAS
from django.db.backends.postgresql import base
from psycopg.pq import TransactionStatus

# A frozen process must not keep the revision lock, or any other, from the rest.
_TIMEOUTS = {"lock_timeout": "15s", "idle_in_transaction_session_timeout": "10s"}
_MESSAGE_SIZE = 1_000_000  # a whole batch of large calls could pass PostgreSQL's limit of 1 GB


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, settings_dict: dict[str, Any], alias: str) -> None:
        super().__init__(settings_dict, alias)
        own = settings_dict["OPTIONS"].get("options", "")
        self._set_timeouts = "".join(
            f"SET LOCAL {name} = '{value}'; " for name, value in _TIMEOUTS.items() if name not in own
        )
        if alias != NO_DB_ALIAS:  # that one creates databases, which no transaction may do
            self.execute_wrappers.append(self._with_timeouts)

    def _with_timeouts(
        self, execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
    ) -> Any:
        """They travel with a transaction's first statement, or with a lone one, and cost no round trip."""
        if many:
            return self._execute_many(context["cursor"], sql, params)
        if self.connection.pgconn.transaction_status != TransactionStatus.IDLE:
            return execute(sql, params, many, context)
        return execute(self._set_timeouts + sql, params, many, context).set_result(-1)

    def _execute_many(self, cursor: Any, sql: str, rows: Iterable[Any]) -> None:
        """As plain statements. Amid psycopg's pipeline a session is not idle, so no timeout would end it."""
        message = ""
        with self.wrap_database_errors:
            for row in rows:
                message += f"{cursor.mogrify(sql, row)};"
                if len(message) >= _MESSAGE_SIZE:
                    cursor.execute(message)
                    message = ""
        if message:
            cursor.execute(message)
