import re

import pytest

from tests.support.pages import text_of
from tests.support.receivers import Receiver
from toolhub.store.models import Destination

FORM = {"name": "team", "topics": ["approval"]}


@pytest.fixture
def receiver(admin):
    with Receiver() as receiver:
        admin.post("/notifications/add/", FORM | {"url": receiver.url, "kind": "webhook"})
        admin.post("/notifications/team/test/")
        yield receiver


def test_only_another_address_makes_a_destination_untried(admin, receiver):
    admin.post("/notifications/change/", FORM | {"url": receiver.url})
    assert "working" in text_of(admin.get("/notifications/"))
    reply = admin.post("/notifications/change/", FORM | {"url": f"{receiver.url}/moved"})
    assert "send it a test" in reply.json()["message"]
    assert "not tried yet" in text_of(admin.get("/notifications/"))


def test_a_save_over_a_new_address_is_refused_and_shows_no_secret(admin, visitor, receiver):
    form = FORM | {"version": re.search(r'data-set-version="(\w+)"', admin.get("/notifications/").text)[1]}
    admin.post("/notifications/team/test/")  # sending is no change
    assert visitor(name="bea").post("/notifications/change/", form | {"url": f"{receiver.url}/theirs"}).json()
    sealed = Destination.objects.get().sealed
    reply = admin.post("/notifications/change/", form | {"url": f"{receiver.url}/mine-token"})
    assert (reply.status_code, "bea changed this" in reply.text) == (409, True)
    assert "-token" not in reply.text
    assert Destination.objects.get().sealed == sealed
