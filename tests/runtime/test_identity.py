"""A caller has no right by default, and two that share a name are told apart."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from tests.support.waiting import wait_until
from toolhub import NotFoundError
from toolhub.core.policy.callers import SYSTEM, Caller, Role, local_caller
from toolhub.runtime.controls import accounts, keys, rules
from toolhub.runtime.why.explanation import explain
from toolhub.store.models import Call, Decision
from toolhub.store.queries.people import caller_for


@pytest.fixture
def person(visitor, admin):
    return lambda name="ann", role="operator": caller_for(visitor(role, name).user)


@pytest.fixture
def allow(hub):
    return lambda caller, effect="allow": rules.add_rule(
        hub.database, SYSTEM, {"effect": effect, "caller": caller}
    )


def test_a_caller_has_no_right_by_default(hub):
    with pytest.raises(TypeError, match="'kind', 'role', 'namespaces', and 'trusted'"):
        Caller(id="key:1", name="bot")
    with pytest.raises(ValueError, match="not the id of a script"):
        local_caller("key:1", "bot")
    for unknown in ("key:99", "user:99", "robot:1", ""):
        caller = hub.catalog.caller(unknown, "ghost")
        assert (caller.role, caller.reaches("default"), caller.trusted) == (None, False, False)


LOSSES = {
    "suspended": lambda hub, pk: accounts.change_person(
        hub.database, SYSTEM, pk, Role.OPERATOR, active=False
    ),
    "demoted": lambda hub, pk: accounts.change_person(hub.database, SYSTEM, pk, Role.VIEWER, active=True),
    "removed": lambda hub, pk: accounts.remove_person(hub.database, SYSTEM, pk),
    "changed with no event": lambda hub, pk: User.objects.filter(pk=pk).update(is_active=False),
}


@pytest.mark.parametrize("serving", [False, True], ids=["script", "server"])
@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
def test_a_person_is_checked_again_after_an_approval(
    hub, register, person, call, ended, runs, read, lose, serving
):
    register(requires_approval=True)
    if serving:
        hub.membership.start_serving()
        hub.calls.claims.enabled = True
    waiting = call(by=person())

    lose(hub, User.objects.get(username="ann").pk)

    assert "It would be blocked if approved now: 'ann' has" in read("/approvals/")
    hub.approvals.approve(SYSTEM, waiting.id)
    assert (ended(waiting).error_code, runs) == ("forbidden", [])


def test_a_superuser_made_outside_the_hub_can_call(hub, register, call):
    register()
    assert call(by=caller_for(User.objects.create(username="root", is_superuser=True))).status == "succeeded"


def test_an_allow_rule_for_a_shared_name_waives_nothing_until_it_names_one(
    hub, register, key, person, allow, call, read, api, cli
):
    register(requires_approval=True)
    ann, rule = person(), allow("ann")
    assert call({"n": 1}, by=ann).status == "succeeded"

    namesake = key("ann")

    held = [call({"n": 2}, by=each) for each in (ann, namesake)]
    assert [each.status for each in held] == ["pending", "pending"]
    assert f"Rule {rule.pk} does not waive it" in held[0].hold_reason
    warning = "'ann' fits a key and a person, so the rule waives nothing. "
    warning += "Change its caller to key:ann or person:ann."
    assert warning in read("/rules/")
    assert api().get("/api/v1/rules").json()["items"][0]["warning"] == warning
    assert warning in cli("rule", "list").stdout

    rules.change_rule(hub.database, SYSTEM, rule.pk, {"caller": "person:ann"})
    assert [call({"n": 3}, by=each).status for each in (ann, namesake)] == ["succeeded", "pending"]
    assert "waives nothing" not in read("/rules/")


def test_a_script_makes_a_name_ambiguous_from_its_first_call(hub, register, key, allow, call, read):
    register(requires_approval=True)
    bot = key("bot")
    allow("bot")
    assert call({"n": 1}, by=bot).status == "succeeded"

    assert call({"n": 2}, by=local_caller("agent:app.py/bot", "bot")).status == "pending"

    assert call({"n": 3}, by=bot).status == "pending"
    assert "Change its caller to key:bot or agent:bot." in read("/rules/")


def test_a_scripts_waiver_is_not_its_agents(register, allow, call, read):
    register(requires_approval=True)
    script, unnamed = local_caller("script:app.py", "app.py"), local_caller("agent:app.py/#1", "app.py")
    allow(script.id)
    assert [call(by=each).status for each in (script, unnamed)] == ["succeeded", "pending"]

    allow("app.py")  # the name is both's, and they are of one kind

    assert [call({"n": 2}, by=each).status for each in (script, unnamed)] == ["succeeded", "succeeded"]
    assert "waives nothing" not in read("/rules/")


def test_a_what_if_leaves_a_scripts_waiver_in_force(hub, register, allow, call):
    register(requires_approval=True)
    register("other")
    allow("script:ann")
    assert call(by=local_caller("script:ann", "ann")).status == "succeeded"
    draft = {"effect": "deny", "tool": "other", "caller": "ann"}
    assert rules.try_rule(hub.database, SYSTEM, draft).calls == []


def test_a_waiver_does_not_pass_to_a_namesake_when_its_caller_goes(
    hub, register, key, person, allow, call, read
):
    register(requires_approval=True)
    person("ann")
    key("bob")
    allow("ann")
    allow("bob")
    anns_key = key("ann")

    accounts.remove_person(hub.database, SYSTEM, User.objects.get(username="ann").pk)
    keys.revoke_key(hub.database, SYSTEM, "bob")

    assert [call(by=each).status for each in (anns_key, person("bob"))] == ["pending", "pending"]
    assert "'ann' fits a key and a suspended or removed person" in (page := read("/rules/"))
    assert "'bob' fits a revoked key and a person" in page


def test_a_waiver_by_name_outlives_a_change_of_key(hub, register, key, allow, call):
    register(requires_approval=True)
    key("bot")
    allow("bot")
    keys.revoke_key(hub.database, SYSTEM, "bot")
    assert call(by=key("bot")).status == "succeeded"


def test_a_deny_rule_for_a_shared_name_covers_both(register, key, person, allow, call):
    register()
    allow("ann", "deny")
    assert [call(by=each).refused_by for each in (person(), key("ann"))] == ["rules", "rules"]


def test_a_key_cannot_take_anothers_waiver_by_its_name(register, key, person, allow, call):
    register(requires_approval=True)
    ann, bot = person(), key("bot")
    call(by=local_caller("script:app.py", "app.py"))
    for caller in ("person:ann", ann.id, bot.id, "script:app.py"):
        allow(caller)
    for name in ("person:ann", "script:app.py", ann.id, bot.id.removeprefix("key:"), bot.id):
        assert call(by=key(name)).status == "pending", name


def test_the_record_tells_a_key_from_a_person_of_the_same_name(
    hub, register, key, person, call, ended, api, read
):
    register(requires_approval=True)
    ann, namesake, reader = person(), key("ann"), api()
    waiting = call(by=namesake)
    assert "Caller ann key via" in read("/approvals/")

    hub.approvals.approve(ann, waiting.id)
    ended(waiting)

    assert Decision.objects.get().by_id == ann.id
    shown = reader.get(f"/api/v1/calls/{waiting.id}").json()
    assert (shown["caller_id"], shown["caller_kind"]) == (namesake.id, "key")
    trail = reader.get("/api/v1/audit?actor=ann").json()["items"]
    assert [(each["kind"], each["actor_id"], each["actor_kind"]) for each in trail] == [
        ("approval:decided", ann.id, "person"),
        ("approval:requested", namesake.id, "key"),
    ]
    [row] = csv.DictReader(io.StringIO(reader.get("/api/v1/exports/calls.csv").text))
    assert (row["caller_id"], row["decided_by_id"]) == (namesake.id, ann.id)
    assert "Called by ann (key)" in (page := read(f"/calls/{waiting.id}/"))
    assert "Approved by ann (person)" in page
    assert "ann approved ann's call to work by a person" in read("/audit/")


def test_why_knows_a_caller_by_its_id(hub, register, key, person, allow, call):
    register()
    allow("support", "deny")
    agent, command = local_caller("agent:app.py/support", "support"), local_caller("cli:root", "operator")
    bot, ann = key("bot"), person()
    for each in (agent, command, ann):
        call(by=each)
    keys.revoke_key(hub.database, SYSTEM, "bot")
    accounts.remove_person(hub.database, SYSTEM, User.objects.get(username="ann").pk)

    def why(caller):
        return explain(hub.database, hub.registry, SYSTEM, "work", caller)

    assert [why(each).outcome for each in (agent.id, "agent:support", command.id)] == [
        "refused",
        "refused",
        "runs",
    ]
    for name in ("bot", "key:bot", bot.id):
        with pytest.raises(NotFoundError, match="The key 'bot' has been revoked"):
            why(name)
    for name in ("ann", ann.id):
        with pytest.raises(NotFoundError, match="'ann' has been suspended or removed"):
            why(name)


def test_what_if_counts_the_calls_of_a_person_who_may_no_longer_call(hub, register, person, call):
    register()
    call(by=person())
    LOSSES["demoted"](hub, User.objects.get(username="ann").pk)
    assert rules.try_rule(hub.database, SYSTEM, {"effect": "deny"}).counts == {"denied": 1}


def expire_soon(database, actor, name):
    keys.change_key(database, actor, name, {"expires_at": timezone.now() + timedelta(seconds=0.3)})


@pytest.mark.parametrize(
    ("end", "words"), [(keys.revoke_key, "has been revoked"), (expire_soon, "has expired")]
)
@pytest.mark.parametrize("method", ["POST", "GET"])
def test_a_rest_wait_ends_with_its_key(hub, register, api, method, end, words):
    register(requires_approval=True)
    agent = api("agent")

    def wait():
        answer = agent.post("/api/v1/calls", json={"tool": "work", "wait": 600 if method == "POST" else 0})
        return agent.get(f"/api/v1/calls/{answer.json()['id']}?wait=600") if method == "GET" else answer

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(wait)
        wait_until(Call.objects.filter(awaited_until__gt=timezone.now()).exists)
        end(hub.database, SYSTEM, "agent-1")
        answer = waiting.result(30)

    assert (answer.status_code, answer.json()["detail"]) == (401, f"The key 'agent-1' {words}.")
    assert answer.json()["call_id"] == Call.objects.get().id
    wait_until(Call.objects.filter(awaited_until__lte=timezone.now() + timedelta(seconds=60)).exists)
