"""Which tools a caller uses. As in `tool_use.py`, a call that a gate refused used nothing."""

from django.db import connection

from toolhub.store.models import ApiKey, Call

# One step along the index for each tool, however many calls it has had.
_TOOLS_USED = """
    WITH RECURSIVE used (tool) AS (
        SELECT MIN(tool) FROM toolhub_call WHERE caller_id = %s AND refused_by IS NULL
        UNION ALL
        SELECT (
            SELECT MIN(later.tool) FROM toolhub_call later
            WHERE later.caller_id = %s AND later.refused_by IS NULL AND later.tool > used.tool
        ) FROM used WHERE used.tool IS NOT NULL
    )
    SELECT tool FROM used WHERE tool IS NOT NULL
"""


def agent_keys() -> list[ApiKey]:
    """Those in use that may only call."""
    return list(ApiKey.objects.filter(role="agent", revoked_at=None).order_by("name"))


def tools_used(caller_id: str) -> list[str]:
    with connection.cursor() as cursor:
        return [tool for (tool,) in cursor.execute(_TOOLS_USED, [caller_id, caller_id]).fetchall()]


def calls_made(caller_id: str, most: int) -> int:
    calls = Call.objects.filter(caller_id=caller_id, refused_by=None)
    return calls.order_by("tool").values("tool")[:most].count()
