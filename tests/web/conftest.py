import pytest
from django.test import Client

from tests.support.servers import PASSWORD
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.people import create_person


@pytest.fixture
def visitor(hub):
    """`visitor(role)` gives a client, logged in as a new person, that posts as the pages' script does."""

    def visitor(role="admin", name=None):
        client = ScriptedClient()
        client.user = create_person(hub.database, SYSTEM, name or role, role, PASSWORD)
        client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
        return client

    return visitor


@pytest.fixture
def admin(visitor):
    return visitor("admin")


class ScriptedClient(Client):
    def post(self, *arguments, **options):
        return super().post(*arguments, **{"headers": {"HX-Request": "true"}} | options)
