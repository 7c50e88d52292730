"""When the reader's day began. `static/toolhub/overview/zone.js` keeps their zone in a cookie."""

from datetime import datetime, timedelta, timezone

from django.http import HttpRequest

from toolhub.store.hourly_totals import hour_of

_FURTHEST_MINUTES = 14 * 60


def offset_of(request: HttpRequest) -> int:
    """Minutes east of UTC, or 0 until the browser has said."""
    try:
        minutes = int(request.COOKIES.get("toolhub_offset", ""))
    except ValueError:
        return 0
    return minutes if abs(minutes) <= _FURTHEST_MINUTES else 0


def start_of_today(now: datetime, offset: int) -> int:
    """In Unix seconds. Totals go by the hour, so in a zone such as India's it is a little before midnight."""
    local = now.astimezone(timezone(timedelta(minutes=offset or 0)))
    return hour_of(local.replace(hour=0, minute=0, second=0))
