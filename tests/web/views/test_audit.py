import pytest
from django.utils import timezone

from toolhub.store.models import Event
from toolhub.store.queries import audit

ENTRIES = r'<li id="event-(\d+)"'


def test_the_trail_says_who_changed_what_before_and_after(hub, send, admin, read):
    admin.post(f"/approvals/{send('held').id}/deny/", {"reason": "Not <b>today</b>"})
    hub.tools.set_priority("echo", 4)
    page = read("/audit/")
    assert "admin denied bot's call to held : “Not <b>today</b>” by a person Details" in page
    assert "changed echo : its priority is now 4 (was 0)" in page
    assert 'kind: "tool:changed" name: "echo"' in page
    assert 'before: {"priority": 0} after: {"priority": 4}' in page


def test_a_timer_reads_as_a_length_and_an_expiry_as_a_time(send, admin, read, api):
    admin.post("/tools/echo/switch/", {"enabled": "false", "seconds": "3600"})
    assert "admin switched off echo for an hour" in read("/audit/")
    root = api()
    rule = root.post("/api/v1/rules", json={"effect": "deny", "tool": "echo"}).json()
    root.patch(f"/api/v1/rules/{rule['id']}", json={"expires_at": "2099-01-01T00:00Z"}).raise_for_status()
    assert "its expiry is now <time datetime=" in admin.get("/audit/").text


def test_housekeeping_is_hidden_on_the_page_until_it_is_asked_for(send, read, api, cli):
    offer, rest = "began to offer 5 tools", api()
    assert offer not in read("/audit/")
    for query in ("housekeeping=yes", "kind=process"):
        assert offer in read(f"/audit/?{query}")
    assert offer in rest.get("/api/v1/audit").text
    assert offer not in rest.get("/api/v1/audit?housekeeping=false").text
    assert offer in cli("audit", "list").stdout
    assert offer not in cli("audit", "list", "--no-housekeeping").stdout


def test_an_entry_of_a_newer_release_still_reads(hub, read):
    newer = {"revision": 9999, "at": timezone.now(), "actor": "<i>ann</i>", "name": "crm"}
    Event.objects.create(kind="grant:given_up", after=[1], **newer)
    page = read("/audit/")
    assert "<i>ann</i> made a change that this release cannot put in words (grant given up), to crm" in page
    assert "after: [1]" in page


@pytest.mark.parametrize("depth", [9, 1000])
def test_filters_find_every_entry_however_far_one_search_goes(hub, send, walk, monkeypatch, depth):
    monkeypatch.setattr(audit, "SEARCH_DEPTH", depth)
    for priority in range(1, 56):
        hub.tools.set_priority("echo", priority)
    send("held")
    for query, wanted in {
        "": {},
        "housekeeping=yes": {},
        "kind=tool:changed&name=echo": {"kind": "tool:changed"},
        "kind=key": {"kind": "key:created"},
        "actor=bot": {"kind": "approval:requested"},
        "until=2020-01-01T00:00": {"kind": "none"},
    }.items():
        found = [int(each) for page in walk(f"/audit/?{query}", ENTRIES) for each in page]
        events = Event.objects.filter(**wanted) if query else Event.objects.exclude(kind="process:provided")
        assert found == list(events.order_by("-pk").values_list("pk", flat=True))


def test_a_made_up_cursor_is_refused(admin):
    assert admin.get("/audit/?cursor=" + "9" * 30).status_code == 400
