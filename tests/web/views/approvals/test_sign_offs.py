import pytest

from tests.support.pages import warning
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.accounts import change_person
from toolhub.store.models import Call, Rule

FORM = {
    "effect": "ask",
    "tool": "refund",
    "test": "args.amount > 1000",
    "approvers": "finance",
    "approvals": "2",
}


@pytest.fixture
def member(hub, visitor):
    def member(name, *groups, role="approver"):
        client = visitor(role, name)
        change_person(hub.database, SYSTEM, client.user.pk, groups=list(groups))
        return client

    return member


@pytest.fixture
def large(send, admin):
    assert admin.post("/rules/new/save/", FORM).status_code == 200
    return send("refund", {"order": "A-1", "amount": 5000}, user="customer-41")


def test_the_form_makes_a_sign_off_warns_of_too_few_people_and_reopens_it(send, admin, member, read):
    member("ann", "finance")
    assert "2 people from finance, but only ann can" in warning(
        admin.post("/rules/new/save/", FORM | {"warned": ""})
    )
    admin.post("/rules/new/save/", FORM | {"approvers": ' finance,"cn=legal,dc=x" '})
    rule = Rule.objects.get()
    assert (rule.approvers, rule.approvals) == (["cn=legal,dc=x", "finance"], 2)
    assert 'value="&quot;cn=legal,dc=x&quot;, finance"' in admin.get(f"/rules/{rule.pk}/").text
    assert "needs 2 people from cn=legal,dc=x or finance This needs" in read("/rules/")
    undo = admin.post(f"/rules/{rule.pk}/remove/").json()["undo"]
    admin.post(undo["path"], undo["values"])
    assert Rule.objects.get().as_rule().sign_off == rule.as_rule().sign_off


def test_the_card_shows_who_has_approved_and_who_is_still_needed(large, member, read, ended):
    ann = member("ann", "finance")
    assert "only ann can approve it" in read("/approvals/", ann)
    bob = member("bob", "finance")
    reply = ann.post(f"/approvals/{large.id}/approve/", {"edits": "0"})
    assert reply.json()["message"] == "Approved refund. It still needs 1 more person from finance."
    card = read("/approvals/", bob)
    assert "For customer-41 stated" in card
    assert "Needs 2 people from finance ann approved 1 more to go, from: bob" in card
    twice = ann.post(f"/approvals/{large.id}/approve/")
    assert (twice.status_code, twice.text.startswith("ann has already approved")) == (409, True)
    bob.post(f"/approvals/{large.id}/approve/")
    assert ended(large).status == "succeeded"
    assert "it was already approved by ann and bob" in ann.post(f"/approvals/{large.id}/deny/").text
    assert "Sign-off 2 people from finance: ann, bob" in read(f"/calls/{large.id}/")


def test_the_inbox_opens_on_what_this_person_can_decide(large, send, member, visitor, read):
    ann, sam = member("ann", "finance"), member("sam", "sales")
    send("held")
    assert "2 waiting ," in read("/approvals/", ann)
    assert "2 waiting ," in read("/approvals/", visitor("viewer"))
    ann.post(f"/approvals/{large.id}/approve/")
    for client in (ann, sam):
        mine = read("/approvals/", client)
        assert ("1 waiting for you" in mine, "All 2" in mine, "A-1" in mine) == (True, True, False)
    assert "would not count: sam is in none of the groups" in read("/approvals/?show=all", sam)
    assert "You have approved it" in read("/approvals/?show=all", ann)
    sam.post("/approvals/deny-all/", {"through": "f"})
    assert list(Call.objects.filter(status="pending")) == [large]
    assert "1 call waits for other people" in read("/approvals/", sam)


def test_a_page_from_before_an_edit_approves_nothing(large, send, member, read):
    ann, bob = member("ann", "finance"), member("bob", "finance")
    ann.post(f"/approvals/{large.id}/approve/")
    edit = {"argument-0": "A-1", "argument-1": "9000", "edits": "0"}
    assert (
        "as edited. It still needs"
        in bob.post(f"/approvals/{large.id}/approve-edited/", edit).json()["message"]
    )
    for path, fields in [
        (f"{large.id}/approve/", {"edits": "0"}),
        (f"{large.id}/approve-edited/", edit),
        ("approve/", {"call": [large.id, send("held").id]}),
    ]:
        reply = ann.post(f"/approvals/{path}", fields)
        assert (reply.status_code, "bob has edited this call" in reply.text) == (409, True)
    assert reply.text.startswith("Approved 1 of 2 calls")
    page = read(f"/calls/{large.id}/", ann)
    assert "bob edited these arguments" in page
    assert "It no longer counts: bob edited the arguments." in page
    assert "as the caller sent them order A-1 amount 5000" in page


def test_an_allowance_says_what_it_will_allow_first(hub, send, admin):
    call = send("refund", {"order": "A-1", "amount": 900})
    text = warning(admin.post(f"/approvals/{call.id}/allow/", {"span": "hour", "warned": ""}))
    assert "For the next hour, calls of refund by bot that name no user will run without asking" in text
    assert ("any amount" in text, Rule.objects.count(), Call.objects.get().status) == (True, 0, "pending")
