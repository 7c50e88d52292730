import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from toolhub.core.errors import ForbiddenError
from toolhub.store.models import Event, GroupRole, Person

TWO_FROM_FINANCE = {"approvers": ["finance"], "approvals": 2}


@pytest.fixture
def large(rule, ledger):
    return rule(tool="pay", test="args.amount > 1000", **TWO_FROM_FINANCE)


@pytest.fixture
def ann(person):
    return person("ann", "finance")


@pytest.fixture
def bob(person):
    return person("bob", "finance")


def test_two_people_from_the_group_let_it_run_and_the_caller_hears_both(large, ask, ann, bob, ledger):
    held = ask()
    assert held.state == ("pending", 2, [])
    first = held.approve(ann, reason="Checked the order.")
    assert (first.status_code, first.json()["status"]) == (200, "pending")
    assert first.json()["approvals"] == {"needed": 2, "given": ["ann"]}
    assert (first.json()["sign_offs"], ledger) == ([TWO_FROM_FINANCE | {"given": ["ann"]}], [])
    assert held.approve(bob, reason="Fine.").json()["status"] == "approved"
    assert (held.ending, held.state[1:], ledger) == ("succeeded", (2, ["ann", "bob"]), [5000])
    assert held.read()["approval_reason"] == "Checked the order.\nFine."
    assert "approved by ann and bob" in held.deny(ann).json()["detail"]
    kinds = Event.objects.filter(kind__startswith="approval:").order_by("revision").values_list("kind")
    assert [kind.removeprefix("approval:") for (kind,) in kinds] == ["requested", "signed", "decided"]


def test_a_plain_ask_still_takes_any_one_approver(large, ask, api, ledger):
    held = ask(900)
    assert held.state == ("pending", 1, [])
    held.approve(api("approver", name="ownerless"))
    assert (held.ending, held.state[1:]) == ("succeeded", (1, ["ownerless"]))
    assert ask(tool="note", arguments={"text": "hi"}, wait=30).state == ("succeeded", 0, [])


def test_one_person_counts_once_whatever_they_approve_with(large, ask, ann, api):
    held = ask()
    held.approve(ann)
    for again in (ann, api("approver", owner="ann")):
        reply = held.approve(again)
        assert (reply.status_code, "ann has already approved" in reply.text) == (409, True)
    assert held.state == ("pending", 2, ["ann"])


def test_whoever_does_not_count_is_told_why_and_may_still_deny(large, ask, person, root, cli, ann):
    held = ask(user="ANN")
    for client, cause in [
        (person("sam", "sales"), "sam is in none of the groups"),
        (person("boss", role="admin"), "boss is in none of the groups"),
        (root, "root is neither a person"),
        (ann, "ann is the person for whom the call is made"),
    ]:
        reply = held.approve(client)
        assert (reply.status_code, cause in reply.text) == (403, True), reply.text
    with pytest.raises(ForbiddenError, match="neither a person"):
        cli("approval", "approve", held.id)
    assert held.state == ("pending", 2, [])
    assert held.deny(ann).json()["status"] == "denied"


def test_nobody_signs_off_the_call_of_their_own_key(large, ask, person, api):
    own = person("olga", "finance", role="operator")
    held = ask(by=api("agent", owner="olga"))
    assert held.approve(own).status_code == 403


def test_one_denial_ends_it_even_after_an_approval(large, ask, ann, bob, root, ledger):
    held = ask()
    held.approve(ann)
    held.deny(root)
    assert (held.approve(bob).status_code, held.ending, ledger) == (409, "denied", [])


def test_an_edit_voids_earlier_approvals_and_keeps_the_sign_off(large, ask, ann, bob, ledger):
    held = ask()
    held.approve(ann)
    held.approve(bob, arguments={"amount": 900})
    assert held.state == ("pending", 2, ["bob"])
    held.approve(bob, arguments={"amount": 800})
    stale = held.approve(ann, edits=1)
    assert (stale.status_code, "bob has edited this call" in stale.text) == (409, True)
    assert held.approve(bob, arguments={"amount": 800, "currency": "EUR"}).status_code == 409
    held.approve(ann, edits=2)
    assert (held.ending, ledger, held.read()["original_arguments"]["amount"]) == ("succeeded", [800], 5000)


def test_an_edit_of_a_plain_ask_cannot_slip_past_a_sign_off(large, ask, ann, root, ledger):
    held = ask(900)
    assert held.approve(root, arguments={"amount": 5000}).status_code == 403
    assert (held.read()["arguments"]["amount"], held.state) == (900, ("pending", 1, []))
    held.approve(ann, arguments={"amount": 5000})
    assert (held.state, ledger) == (("pending", 2, ["ann"]), [])


def test_every_sign_off_that_matches_must_be_met(large, rule, ask, ann, bob, person, root):
    root.patch("/api/v1/tools/pay", json={"approvers": ["legal", "board"]})
    rule(namespace="money", approvals=2)  # two from finance are two people already
    held = ask()
    assert held.state == ("pending", 3, [])
    held.approve(ann)
    held.approve(bob)
    assert held.state == ("pending", 3, ["ann", "bob"])
    held.approve(person("lea", "board"))
    assert held.ending == "succeeded"


def test_a_tools_sign_off_holds_by_itself_and_no_allow_rule_waives_it(ask, root, rule):
    root.patch("/api/v1/tools/note", json={"approvals": 2})
    rule(effect="allow")
    held = ask(tool="note", arguments={"text": "hi"})
    assert (held.state, held.read()["rule"]) == (("pending", 2, []), None)
    assert "no rule waives" in root.post(f"{held.path}/allow", json={"span": "hour"}).text


def test_a_waiting_calls_sign_off_gets_stricter_and_never_looser(ask, rule, root, ann, bob):
    held = ask()
    added = rule(tool="pay", **TWO_FROM_FINANCE)
    assert held.state == ("pending", 2, [])
    root.delete(f"/api/v1/rules/{added['id']}")
    held.approve(ann)
    assert held.state == ("pending", 2, ["ann"])
    root.patch("/api/v1/tools/pay", json={"approvers": ["finance"], "approvals": 3})
    held.approve(bob)
    assert held.state == ("pending", 3, ["ann", "bob"])


@pytest.mark.parametrize(
    "change", [{"active": False}, {"groups": []}, {"role": "viewer"}, {"namespaces": ["other"]}, "revoke"]
)
def test_an_approval_stops_counting_when_its_giver_does(large, ask, ann, bob, person, root, ledger, change):
    held = ask()
    held.approve(ann)
    path = "/api/v1/keys/ann-key" if change == "revoke" else "/api/v1/people/ann"
    (root.delete(path) if change == "revoke" else root.patch(path, json=change)).raise_for_status()
    assert held.state == ("pending", 2, [])
    held.approve(bob)
    assert (held.state, ledger) == (("pending", 2, ["bob"]), [])
    held.approve(person("cy", "finance"))
    assert (held.ending, held.state[2]) == ("succeeded", ["bob", "cy"])


def test_joining_a_group_starts_no_call_by_itself(rule, ask, ann, root):
    rule(approvers=["finance"])
    rule(approvers=["legal"])
    held = ask()
    held.approve(ann)
    root.patch("/api/v1/people/ann", json={"groups": ["finance", "legal"]})
    assert held.state == ("pending", 1, ["ann"])
    held.approve(ann)
    assert held.ending == "succeeded"


def test_the_key_of_someone_from_the_provider_counts_only_while_their_login_would(large, ask, ann, advance):
    GroupRole.objects.create(group="finance", role="approver")
    Person.objects.filter(user__username="ann").update(issuer="https://id.example", subject="1", role="")
    User.objects.filter(username="ann").update(last_login=timezone.now())
    assert ask(2000).approve(ann).status_code == 200
    advance(12 * 3600 + 1)
    late = ask().approve(ann)
    assert (late.status_code, "in the last 12 hours" in late.text) == (403, True)


def test_too_few_people_are_pointed_out_when_it_is_saved(rule, root, ann, person, ledger, cli):
    assert "2 people from finance, but only ann can" in rule(tool="pay", **TWO_FROM_FINANCE)["warning"]
    assert "nobody can" in root.patch("/api/v1/tools/pay", json={"approvers": ["Finance"]}).json()["warning"]
    assert "nobody can" in cli("rule", "add", "ask", "--approver", "legal").stdout
    person("bob", "finance", role="viewer")
    assert root.get("/api/v1/rules").json()["items"][0]["warning"]
    root.patch("/api/v1/people/bob", json={"role": "approver"})
    assert root.get("/api/v1/rules").json()["items"][0]["warning"] is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"effect": "allow", "approvals": 2}, "go with the effect ask"),
        ({"approvals": 0}, "approvals"),
        ({"approvals": "2"}, "approvals"),
        ({"approvers": "finance"}, "approvers"),
        ({"approvers": [""]}, "approvers"),
    ],
)
def test_a_malformed_sign_off_is_refused_by_name(root, fields, cause):
    reply = root.post("/api/v1/rules", json={"effect": "ask"} | fields)
    assert (reply.status_code, cause in reply.text, root.get("/api/v1/rules").json()["items"]) == (
        422,
        True,
        [],
    )
