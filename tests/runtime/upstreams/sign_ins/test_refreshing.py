import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.utils import timezone

from tests.support.waiting import wait_until
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.upstreams.service import pool_of
from toolhub.store import models
from toolhub.store.queries.notifications import in_hand


def test_a_token_is_refreshed_once_before_it_ends_however_many_calls_wait(shared, root, age_tokens):
    age_tokens(3590)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: root.whoami(), range(8))) == {"root"}
    assert shared.refreshes == ["root"]
    assert root.call(do="whoami")["result"]["content"][0]["text"] == "root Bearer [hidden]"
    assert shared.seen[-1][2]["Authorization"] == f"Bearer {shared.issued[2]}"


def test_two_links_that_share_a_sign_in_spend_its_refresh_token_once(personal, root, age_tokens):
    root.whoami()
    personal.may_refresh.clear()
    age_tokens(3601)
    with ThreadPoolExecutor(2) as pool:
        listing = pool.submit(root.key.post, "/api/v1/upstreams/crm/reconnect")
        wait_until(lambda: personal.refreshes)
        calling = pool.submit(root.whoami)
        wait_until(lambda: root.key.get("/api/v1/calls?status=running").json()["items"])
        personal.may_refresh.set()
        assert (listing.result().json()["last_error"], calling.result()) == ("", "root")
    assert personal.refreshes == ["root"]


def test_a_call_that_times_out_during_a_refresh_loses_no_tokens(shared, root, age_tokens):
    root.key.patch("/api/v1/tools/crm__work", json={"timeout": 0.3})
    shared.may_refresh.clear()
    age_tokens(3601)
    assert root.call()["status"] == "timed_out"

    shared.may_refresh.set()
    root.key.patch("/api/v1/tools/crm__work", json={"timeout": 30})
    assert root.whoami() == "root"
    assert shared.refreshes == shared.callers == ["root"]


def test_the_lock_of_a_process_that_died_holds_nobody_up(hub, shared, root, age_tokens):
    def die_refreshing(tx):
        row = models.SignIn.objects.get()
        record = json.loads(hub.vault.unseal(row.sealed)) | {"lock": {"id": "theirs", "expires_at": 1e12}}
        models.SignIn.objects.update(sealed=hub.vault.seal(json.dumps(record)), written_by="gone")

    hub.commit(SYSTEM, die_refreshing)
    age_tokens(3601)
    assert root.whoami() == "root"


def test_a_refused_refresh_is_shown_told_once_and_harms_nobody_else(hub, personal, member, root, events):
    root.key.patch("/api/v1/tools/crm__work", json={"breaker": {"failure_threshold": 1}})
    destination = {"name": "ops", "kind": "webhook", "url": f"{personal.origin}/hook"}
    assert root.key.post("/api/v1/notifications", json=destination).status_code == 201
    ann = member("ann")
    ann.sign_in(personal)
    ann.whoami()
    personal.forget("ann")

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda number: ann.call(number=number), range(4)))
    assert {(each.get("error") or each)["code"] for each in answers} == {"sign_in_required"}
    assert "The sign-in to 'crm' has ended" in ann.call()["detail"]
    assert personal.refreshes == [None]
    assert root.whoami() == "root"

    assert len(events("needs_sign_in")) == 1
    row = hub.read(models.Destination.objects.get)
    row.batch_end = hub.refresh().revision
    [notice] = hub.read(lambda: in_hand(row, timezone.now()))[1]
    assert notice.detail == "ann must sign in again. The provider refused to renew it (invalid_grant)."
    for person, page in [(root, "/"), (root, "/upstreams/crm/"), (ann, "/account/")]:
        assert "needs sign-in" in person.get(page).text

    ann.sign_in(personal)
    assert ann.whoami() == "ann"
    assert "needs sign-in" not in root.get("/").text


@pytest.mark.parametrize("cause", ["withdrawn", "no refresh token", "always refused"])
def test_the_hubs_lost_sign_in_is_no_outage(crm, add, root, described, events, age_tokens, cause):
    crm.rotates = cause != "no refresh token"
    add(crm, "oauth")
    root.sign_in(crm)
    if cause == "always refused":
        crm.access = type("Forgetful", (dict,), {"get": lambda *_: None})()
    elif cause == "withdrawn":
        crm.forget("root")
    else:
        age_tokens(3601)

    assert root.call()["error"]["code"] == "sign_in_required"
    assert described()["status"] == "needs_sign_in"
    assert (len(events("needs_sign_in")), events("broken")) == (1, [])
    assert crm.callers == []


def test_a_provider_that_is_down_needs_no_sign_in(shared, root, described, age_tokens):
    shared.token_status = 503
    age_tokens(3590)
    assert root.whoami() == "root"  # its token is still good

    age_tokens(20)
    before = len(shared.provider_requests)
    for _ in range(6):
        assert "The provider is not answering" in root.call()["error"]["message"]
    assert len(shared.provider_requests) == before + 1
    assert (described()["signed_in"], described()["lost_sign_ins"]) == (1, 0)

    shared.token_status = 200
    age_tokens(120)
    assert root.whoami() == "root"


@pytest.mark.parametrize("answers", ["json", "sse"])
def test_a_tool_that_needs_more_access_asks_for_it_and_the_others_work(provider, add, root, answers):
    crm = provider(answers=answers)
    add(crm, "oauth-per-person")
    root.sign_in(crm)
    error = root.call(needs="write")["error"]
    assert error["code"] == "sign_in_required"
    assert root.whoami() == "root"

    root.sign_in(crm, error["message"].split()[-1])
    assert crm.asked[-1]["scope"] == "read write"
    assert root.call(needs="write")["status"] == "succeeded"
    assert len(crm.calls) == 2


def test_access_that_the_provider_withholds_is_not_asked_for_again(shared, root):
    for grant in shared.access.values():
        grant.scope = "less"
    error = root.call(needs="read")["error"]
    assert error["code"] == "tool_failed"
    assert "asked for and did not get: read" in error["message"]


def test_a_401_that_may_be_the_tools_own_is_not_sent_again(shared, root, described):
    assert root.call(reply={"status": 401})["status"] == "failed"
    assert len(shared.calls) == 1
    assert root.whoami() == "root"
    assert shared.refreshes == []


def test_a_hub_that_closes_during_a_refresh_stores_its_tokens_first(hub, shared, root, age_tokens):
    root.key.patch("/api/v1/tools/crm__work", json={"timeout": 0.3})
    shared.may_refresh.clear()
    age_tokens(3601)
    root.call()
    wait_until(lambda: shared.refreshes)

    pool = pool_of(hub)
    with ThreadPoolExecutor(1) as threads:
        closing = threads.submit(hub.close)
        wait_until(lambda: pool.closed)
        shared.may_refresh.set()
        closing.result()
    [refresh_token] = shared.refresh
    assert refresh_token in hub.vault.unseal(models.SignIn.objects.get().sealed)
