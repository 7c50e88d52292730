import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import rules
from toolhub.store.models import Event, Rule


@pytest.fixture
def form(hub, admin, register):
    """A rule's editor, as it was opened."""
    register()
    rule = rules.add_rule(hub.database, SYSTEM, {"effect": "deny", "tool": "work"})
    version = re.search(r'name="version" value="(\w+)"', admin.get(f"/rules/{rule.pk}/").text)[1]
    return f"/rules/{rule.pk}/save/", {"effect": "deny", "tool": "work", "version": version}


def test_of_saves_that_race_from_one_version_one_wins(visitor, form):
    path, fields = form

    def save(client):
        try:
            return client.post(path, fields | {"reason": client.user.username}).status_code
        finally:
            connection.close()

    clients = [visitor("operator", f"operator-{number}") for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(save, clients))
    assert sorted(statuses) == [200, *[409] * 5]
    assert Rule.objects.get().reason == f"operator-{statuses.index(200)}"
    assert Event.objects.filter(kind="rule:changed").count() == 1


def test_a_save_that_agrees_with_the_other_is_no_conflict(admin, form):
    path, fields = form
    assert [admin.post(path, fields | {"reason": "No"}).status_code for _ in range(2)] == [200, 200]


def test_the_refusal_shows_both_as_text(admin, form):
    path, fields = form
    admin.post(path, fields | {"reason": "<b>theirs</b>"})
    reply = admin.post(path, fields | {"reason": "<i>mine</i>"})
    assert "<td>&lt;b&gt;theirs&lt;/b&gt;</td><td>&lt;i&gt;mine&lt;/i&gt;</td>" in reply.text


def test_an_old_form_does_not_remove_what_someone_has_changed(admin, form):
    path, fields = form
    admin.post(path, fields | {"reason": "Keep this"})
    reply = admin.post(path.replace("save", "remove"), fields)
    assert (reply.status_code, "Not deleted" in reply.text, Rule.objects.count()) == (409, True, 1)
