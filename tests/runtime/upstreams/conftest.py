import itertools

import pytest

from tests.runtime.upstreams.fakes import Fake, HttpFake
from toolhub.core.policy.callers import local_caller
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.store.models import Event


@pytest.fixture
def fake(tmp_path):
    """`fake(*tools, http=False, **setup)` gives an upstream that is not added yet."""
    made, numbers = [], itertools.count()

    def fake(*tools, http=False, **setup):
        made.append((HttpFake if http else Fake)(tmp_path / f"fake-{next(numbers)}", *tools, **setup))
        return made[-1]

    yield fake
    for each in made:
        each.stop()


class Desk:
    """An admin's controls, each waiting for its effect as the doors do."""

    def __init__(self, hub):
        self.hub, self.admin = hub, local_caller("cli:admin", "admin")

    def add(self, target, name="up", **options):
        upstreams.add_upstream(self.hub, self.admin, name, getattr(target, "target", target), **options)
        upstreams.await_connection(self.hub, [name], 30)
        return self.describe(name)

    def reconnect(self, name="up"):
        upstreams.reconnect(self.hub, self.admin, name)
        upstreams.await_connection(self.hub, [name], 30)
        return self.describe(name)

    def describe(self, name="up"):
        return upstreams.describe_upstream(self.hub, self.admin, name)

    def tools(self, name="up"):
        return {tool["remote_name"]: tool for tool in self.describe(name)["tools"]}

    def held(self, name="up"):
        return {
            tool["name"]: tool["change"]["digest"] for tool in self.tools(name).values() if tool["change"]
        }

    def accept(self, reviewed=None, name="up"):
        upstreams.accept(self.hub, self.admin, name, reviewed or self.held(name))

    def call(self, name, **arguments):
        return self.hub.tools.execute_sync(name, arguments)

    def events(self, kind):
        return self.hub.read(lambda: list(Event.objects.filter(kind=f"upstream:{kind}")))


@pytest.fixture
def desk(hub, fake):
    yield Desk(hub)
    hub.close()  # while the fakes still answer
