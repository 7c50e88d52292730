"""The one-time link that creates the first admin."""

from django.utils.crypto import salted_hmac

from toolhub.store.queries.people import has_admin
from toolhub.store.queries.shell import admins_ever_known


def setup_path() -> str | None:
    """The link's path, or None once there is an admin. Every worker derives the same one."""
    if has_admin():
        return None
    # The count keeps an old link dead even if the hub loses every admin later.
    token = salted_hmac("toolhub.setup", str(admins_ever_known()), algorithm="sha256").hexdigest()[:32]
    return f"/setup/{token}/"
