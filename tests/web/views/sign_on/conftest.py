import pytest


@pytest.fixture
def map_groups(api):
    admin = api("admin")

    def map_groups(**roles):
        reply = admin.patch("/api/v1/sign-on", json={"roles": roles})
        assert reply.status_code == 200, reply.text
        return reply.json()

    return map_groups


@pytest.fixture
def person(hub):
    """`person(name)` gives their Caller, as calls see it."""
    return lambda name: {each.name: each for each in hub.refresh().people.values()}.get(name)
