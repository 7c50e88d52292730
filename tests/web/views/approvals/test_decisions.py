import pytest

from toolhub.core.policy.callers import SYSTEM
from toolhub.store.models import Call, Event, Rule

REFUND = {"order": "A-1", "amount": 250, "card": "4242424242424242"}


def statuses():
    return list(Call.objects.order_by("id").values_list("status", flat=True))


def test_an_edit_keeps_types_and_an_untouched_secret(send, admin, ended, read):
    call = send("refund", REFUND)
    form = {"argument-0": "77", "argument-1": "25", "argument-2": '"USD"', "argument-3": "[hidden]"}
    reply = admin.post(f"/approvals/{call.id}/approve-edited/", form)
    assert reply.json()["message"].startswith("Approved refund as edited.")
    assert ended(call).result == {"order": "77", "amount": 25, "currency": "USD", "digits": 16}
    page = read(f"/calls/{call.id}/")
    assert 'Arguments, as edited order "77" amount 25 ' in page
    assert "Arguments, as the caller sent them order A-1 amount 250 " in page
    assert "Approved with edits by admin" in page


@pytest.mark.parametrize("typed", ["ten", "2.5", "", "NaN", "1e999", "9" * 5000, "[" * 100_000])
def test_a_bad_edit_names_the_argument_and_leaves_the_call_waiting(send, admin, typed):
    call = send("refund", REFUND)
    reply = admin.post(f"/approvals/{call.id}/approve-edited/", {"argument-1": typed})
    assert (reply.status_code, "amount" in reply.text, statuses()) == (400, True, ["pending"])


def test_whoever_decides_second_is_told_who_was_first(send, admin, visitor):
    call = send("held")
    visitor("approver", "first").post(f"/approvals/{call.id}/deny/")
    reply = admin.post(f"/approvals/{call.id}/approve/")
    assert reply.status_code == 409
    assert reply.text.endswith("of held did not count: it was already denied by first. It did not run.")


def test_revealing_secrets_is_recorded_and_ends_with_the_wait(send, admin):
    call = send("refund", REFUND)
    assert REFUND["card"] not in admin.get(f"/approvals/{call.id}/edit/").text
    assert REFUND["card"] in admin.post(f"/approvals/{call.id}/reveal/").text
    assert Event.objects.get(kind="approval:revealed").actor == "admin"
    admin.post(f"/approvals/{call.id}/deny/")
    assert admin.post(f"/approvals/{call.id}/reveal/").status_code == 409


def test_allowing_for_the_run_approves_the_call_and_spares_only_that_run_and_caller(send, admin, ended):
    call = send("held", run_id="r")
    assert admin.post(f"/approvals/{call.id}/allow/", {"span": "run"}).status_code == 200
    assert ended(call).status == "succeeded"
    later = [
        send("held", {"n": 1}, **options) for options in ({"run_id": "r"}, {}, {"run_id": "r", "caller": "b"})
    ]
    assert [each.status for each in later] == ["succeeded", "pending", "pending"]


def test_an_allowance_that_cannot_be_made_changes_nothing(hub, send, admin):
    call = send("held")
    assert admin.post(f"/approvals/{call.id}/allow/", {"span": "run"}).status_code == 400
    assert statuses() == ["pending"]
    hub.approvals.deny(SYSTEM, call.id)
    assert admin.post(f"/approvals/{call.id}/allow/", {"span": "hour"}).status_code == 409
    assert not Rule.objects.exists()


def test_one_decided_elsewhere_stops_none_of_the_selected_calls(hub, send, admin, ended):
    calls = [send("held", {"n": n}) for n in range(4)]
    hub.approvals.deny(SYSTEM, calls[0].id)
    reply = admin.post("/approvals/approve/", {"call": [call.id for call in calls[:3]]})
    assert reply.status_code == 409
    heading, missed = reply.text.split("\n\n")
    assert heading.startswith("Approved 2 of 3 calls")
    assert "held (n: 0) did not count: it was already denied by toolhub" in missed
    ended(calls[1]), ended(calls[2])
    assert statuses() == ["denied", "succeeded", "succeeded", "pending"]


def test_denying_all_keeps_to_the_filter_and_spares_later_calls(send, admin):
    calls = [send("held", {"n": n}, caller=caller) for n, caller in enumerate(["a", "b", "a", "a"])]
    admin.post("/approvals/deny-all/", {"filter": "caller=a", "through": calls[2].id, "reason": "A loop"})
    assert statuses() == ["denied", "pending", "denied", "pending"]
    assert Call.objects.get(id=calls[0].id).error_message == "Denied by admin: A loop"
