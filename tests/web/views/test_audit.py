import pytest

from toolhub.store.models import Event
from toolhub.store.queries import audit

ENTRIES = r'<li id="event-(\d+)"'


def test_the_trail_says_who_changed_what_before_and_after(hub, send, admin, read):
    admin.post(f"/approvals/{send('held').id}/deny/", {"reason": "Not <b>today</b>"})
    hub.tools.set_priority("echo", 4)
    page = read("/audit/")
    assert "admin person approval:decided held status pending → denied reason Not <b>today</b>" in page
    assert "tool:changed echo priority 0 → 4" in page


def test_a_timers_end_is_shown_as_a_time(send, admin):
    admin.post("/tools/echo/switch/", {"enabled": "false", "seconds": "900"})
    assert "until</span> <ins><time datetime=" in admin.get("/audit/").text


@pytest.mark.parametrize("depth", [9, 1000])
def test_filters_find_every_entry_however_far_one_search_goes(hub, send, walk, monkeypatch, depth):
    monkeypatch.setattr(audit, "SEARCH_DEPTH", depth)
    for priority in range(1, 56):
        hub.tools.set_priority("echo", priority)
    send("held")
    for query, wanted in {
        "": {},
        "kind=tool:changed&name=echo": {"kind": "tool:changed"},
        "kind=key": {"kind": "key:created"},
        "actor=bot": {"kind": "approval:requested"},
        "until=2020-01-01T00:00": {"kind": "none"},
    }.items():
        found = [int(each) for page in walk(f"/audit/?{query}", ENTRIES) for each in page]
        assert found == list(Event.objects.filter(**wanted).order_by("-pk").values_list("pk", flat=True))


def test_a_made_up_cursor_is_refused(admin):
    assert admin.get("/audit/?cursor=" + "9" * 30).status_code == 400
