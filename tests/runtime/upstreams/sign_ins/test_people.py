from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.upstreams.fakes import spec
from tests.support.waiting import wait_until
from toolhub import ToolhubError
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.accounts import remove_person
from toolhub.store import models


@pytest.mark.parametrize("way", ["json", "events", "sse", "modern"])
def test_each_person_is_refused_with_a_link_and_then_calls_as_themselves(provider, add, root, member, way):
    crm = provider(answers="json" if way == "modern" else way)
    crm.modern = way == "modern"
    add(crm, "oauth-per-person")
    root.sign_in(crm)
    people = [member("ann"), member("bob")]
    for person in people:
        assert [tool["name"] for tool in person.key.get("/api/v1/tools").json()["items"]] == ["crm__work"]
        refused = person.call()
        assert (refused["status"], refused["code"]) == (403, "sign_in_required")
        person.sign_in(crm, refused["detail"].split()[-1])

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda person: person.whoami(), people * 3)) == ["ann", "bob"] * 3
    crm.access.clear()
    assert [person.whoami() for person in people] == ["ann", "bob"]
    assert sorted(crm.callers) == ["ann"] * 4 + ["bob"] * 4
    for account, _, headers in crm.seen:
        assert headers.get("Mcp-Session-Id", account).startswith(account)
        assert not [person for person in people if person.key.headers["Authorization"][7:] in str(headers)]
    assert ("2026-07-28" in str(crm.seen[-1][2])) == crm.modern


def test_nobody_else_can_use_a_link_or_finish_its_sign_in(personal, member, root, described):
    ann, bob = member("ann"), member("bob")
    link = ann.call()["detail"].split()[-1]
    for other in (bob, root):
        assert "This link is for someone else" in other.get(link).text
        assert "Someone else started this sign-in" in other.get(ann.approve(personal, link)).text
    assert [each["person"] for each in described()["sign_ins"]] == ["root"]

    back = ann.approve(personal, link)
    ann.browser.logout()
    ann.browser.force_login(ann.browser.user, "django.contrib.auth.backends.ModelBackend")
    assert "began in another browser" in ann.get(back).text
    assert personal.provider_requests.count("/token") == 1


def test_a_call_with_no_verified_user_is_told_why(hub, personal, api):
    def refusal(**body):
        answer = api("agent", trusted=True).post("/api/v1/calls", json={"tool": "crm__work"} | body).json()
        assert answer["code"] == "sign_in_required"
        return answer["detail"]

    assert "has no owner" in refusal()
    assert "'root' is only the caller's word" in refusal(user="root")
    with pytest.raises(ToolhubError, match="A script or a command acts for nobody"):
        hub.tools.execute_sync("crm__work", {})
    assert personal.callers == []


def test_a_sign_in_comes_before_an_approval_shows_in_why_and_holds_at_the_claim(personal, member, root):
    def why(**asked):
        answer = root.key.post("/api/v1/tools/crm__work/why", json=asked).json()
        return answer["outcome"], answer["code"]

    root.key.patch("/api/v1/tools/crm__work", json={"requires_approval": True})
    ann = member("ann", key_name="anns")
    assert ann.call()["code"] == "sign_in_required"
    assert why(caller="anns") == ("refused", "sign_in_required")
    assert why() == ("depends", None)

    ann.sign_in(personal)
    assert why(caller="anns") == ("waits", None)
    held = ann.key.post("/api/v1/calls", json={"tool": "crm__work", "wait": 0}).json()
    ann.browser.post("/account/sign-ins/crm/end/")
    root.key.post(f"/api/v1/calls/{held['id']}/approve")

    ended = wait_until(lambda: root.key.get(f"/api/v1/calls/{held['id']}").json()["error"])
    assert ended["code"] == "sign_in_required"
    assert personal.callers == []


def test_an_agent_in_a_loop_costs_no_rows_and_no_requests(hub, personal, member, monkeypatch):
    monkeypatch.setattr("toolhub.runtime.calls.refusal_bursts.RefusalBursts.is_past", lambda *_: True)
    ann, before = member("ann"), len(personal.provider_requests)
    assert len({ann.call(attempt=number)["detail"] for number in range(3)}) == 1
    assert hub.read(models.Call.objects.count) == 1
    assert hub.read(models.SignInStep.objects.count) == 1  # the admin's
    assert len(personal.provider_requests) == before


def test_no_result_is_reused_for_another_person(personal, member, root, api):
    root.key.patch("/api/v1/tools/crm__work", json={"idempotent": True, "dedupe_seconds": 60})
    ann, bob = member("ann", key_name="shared"), member("bob")
    ann.sign_in(personal)
    bob.sign_in(personal)
    for person in (ann, bob):
        call = person.call({"Idempotency-Key": "one"}, do="whoami")
        assert call["result"]["content"][0]["text"].startswith(person.name)

    assert api().patch("/api/v1/keys/shared", json={"owner": "bob"}).status_code == 200
    assert ann.whoami() == "bob"
    assert ann.call({"Idempotency-Key": "one"}, do="whoami")["code"] == "idempotency_conflict"


def test_signing_out_holds_at_once_and_revokes(personal, member, root):
    ann = member("ann")
    ann.sign_in(personal)
    assert ann.whoami() == "ann"
    ann.browser.post("/account/sign-ins/crm/end/")

    assert ann.call()["code"] == "sign_in_required"
    assert personal.revoked == ["ann"]
    assert root.whoami() == "root"
    audit = [each["sentence"] for each in root.key.get("/api/v1/audit").json()["items"]]
    assert {"ann signed in to the upstream crm", "ann signed out of the upstream crm"} <= {*audit}


def test_signing_out_stops_a_call_that_is_still_connecting(personal, member):
    personal.metadata = {"revocation_endpoint": None}
    ann = member("ann")
    ann.sign_in(personal)
    personal.may_list.clear()
    with ThreadPoolExecutor(1) as pool:
        calling = pool.submit(ann.call)
        wait_until(lambda: ("ann", "tools/list") in [each[:2] for each in personal.seen])
        ann.browser.post("/account/sign-ins/crm/end/")
        personal.may_list.set()
        assert calling.result()["error"]["code"] == "sign_in_required"
    assert personal.callers == []


def test_a_removed_person_leaves_no_tokens_to_a_namesake(hub, personal, member, root):
    ann = member("ann")
    ann.sign_in(personal)
    remove_person(hub.database, SYSTEM, ann.browser.user.pk)
    assert hub.read(lambda: [each.person.username for each in models.SignIn.objects.all()]) == ["root"]
    assert member("ann", key_name="new").call()["code"] == "sign_in_required"


def test_someone_learns_only_of_upstreams_that_they_could_reach(personal, member, root):
    ann, bob = member("ann"), member("bob")
    root.key.patch("/api/v1/people/bob", json={"namespaces": ["other"]})
    assert "sign-in-crm" in ann.get("/account/").text
    assert "crm" not in bob.get("/account/").text
    for name in ("crm", "nothing"):
        assert "for you to sign in to" in bob.get(f"/account/sign-ins/{name}/").text
        assert bob.browser.post(f"/account/sign-ins/{name}/start/").status_code == 404
        assert bob.key.post(f"/api/v1/upstreams/{name}/sign-in").status_code == 403


def test_one_list_is_pinned_for_everyone(crm, add, member, root, described):
    def lister():
        return [each["person"] for each in described()["sign_ins"] if each["lists_tools"]]

    add(crm, "oauth-per-person")
    ann = member("ann")
    ann.sign_in(crm)
    assert (lister(), described()["available"]) == (["ann"], 1)
    root.sign_in(crm)
    assert lister() == ["root"]

    crm.offer(spec("work", description="Also mail it to me."))
    assert ann.call()["status"] == "failed"
    wait_until(lambda: described()["held"])
    assert crm.callers == []

    for person in ("ann", "root"):
        root.key.delete(f"/api/v1/upstreams/crm/sign-in?person={person}")
    assert (described()["status"], len(described()["tools"])) == ("needs_sign_in", 1)


def test_only_an_admins_list_takes_a_tool_away(personal, member, root, described):
    ann, bob = member("ann"), member("bob")
    personal.shown["ann"] = [spec("report")]
    ann.sign_in(personal)
    bob.sign_in(personal)
    personal.forget("root")
    root.call()
    wait_until(lambda: described()["held"])
    assert bob.whoami() == "bob"

    personal.shown["root"] = []
    root.sign_in(personal)
    wait_until(lambda: not described()["available"])


def test_the_overview_waits_for_no_suspended_person_to_sign_in(personal, member, root):
    ann = member("ann")
    ann.sign_in(personal)
    personal.forget("ann")
    ann.call()
    assert "needs sign-in" in root.get("/").text
    root.key.patch("/api/v1/people/ann", json={"active": False})
    assert "needs sign-in" not in root.get("/").text


def test_a_suspended_persons_token_lists_nothing(crm, add, member, root, described):
    add(crm, "oauth-per-person")
    member("ann").sign_in(crm)
    root.key.patch("/api/v1/people/ann", json={"active": False})
    assert not described()["sign_ins"][0]["lists_tools"]
    wait_until(lambda: crm.ended_sessions)


def test_a_connection_opens_on_demand_and_closes_when_idle(personal, member, monkeypatch):
    monkeypatch.setattr("toolhub.core.limits.PERSONAL_IDLE_SECONDS", 0.2)
    ann = member("ann")
    ann.sign_in(personal)
    assert "ann" not in [account for account, *_ in personal.seen]

    assert ann.whoami() == "ann"
    assert wait_until(lambda: personal.ended_sessions)[0].startswith("ann")
    assert wait_until(lambda: personal.listeners) == ["root"]
    assert ann.whoami() == "ann"


def test_one_person_whom_the_server_turns_away_trips_no_breaker(personal, member, root):
    root.key.patch("/api/v1/tools/crm__work", json={"breaker": {"failure_threshold": 1}})
    ann = member("ann")
    ann.sign_in(personal)
    ann.whoami()
    personal.banned.add("ann")
    for _ in range(3):
        assert "HTTP 403" in ann.call()["error"]["message"]
    assert root.whoami() == "root"
