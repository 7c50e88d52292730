import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from toolhub import Tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import groups, keys, rules
from toolhub.store.models import Call

CARDS = r'<article id="call-(\w+)"'


def test_a_card_shows_the_tool_its_caller_why_it_waits_and_the_arguments_in_the_schemas_order(send, read):
    send("refund", {"card": "4242424242424242", "amount": 250, "order": "1042"})
    page = read("/approvals/")
    assert "Refund an order to the card that paid for it." in page
    assert 'order "1042" amount 250 currency EUR default card [hidden] Reveal secrets' in page
    assert "Why This tool requires approval. Caller bot key via the API" in page
    assert "4242" not in page


def test_hidden_characters_are_marked_in_names_values_and_nested_values(send, read):
    send("held", {"pa\u200bth": "a\u202etxt.sh", "deep": [{"note": "x\u2066"}]})
    page = read("/approvals/")
    assert "invisible or direction-changing" in page
    assert '"pa⟨U+200B⟩th" a⟨U+202E⟩txt.sh deep[0].note x⟨U+2066⟩' in page


def test_a_card_lists_the_same_callers_earlier_calls_of_its_run(send, read):
    send("echo", {"step": "first"}, run_id="r")
    send("echo", {"step": "other run"}, run_id="s")
    send("echo", {"step": "other caller"}, run_id="r", caller="stranger")
    send("held", run_id="r")
    send("echo", {"step": "later"}, run_id="r")
    assert 'Earlier in this run succeeded echo step: "first" Approve' in read("/approvals/")


def test_a_running_tools_request_is_shown_under_it_and_cannot_be_edited(send, read):
    send("close_account", {"name": "acme"})
    page = read("/approvals/")
    assert 'Inside a running call of close_account name: "acme"' in page
    assert "close_account asks: delete the invoices" in page
    assert "Approve Deny" in page  # with no Edit between them
    assert "Allow for" not in page


def test_a_card_names_the_rule_that_held_it_and_offers_no_allowance(hub, send, read):
    rule = rules.add_rule(
        hub.database, SYSTEM, {"effect": "ask", "tool": "echo", "reason": "Echoes are watched"}
    )
    send("echo")
    page = read("/approvals/")
    assert f"Echoes are watched Rule {rule.pk}" in page
    assert "Allow for" not in page


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda hub: hub.tools.disable("held"), "Tool 'held' is off: it was switched off"),
        (lambda hub: keys.revoke_key(hub.database, SYSTEM, "bot"), "The key 'bot' has been revoked"),
        (lambda hub: groups.pause(hub.database, SYSTEM, ""), "All tools were paused"),
    ],
)
def test_a_card_warns_when_approving_would_be_in_vain(hub, send, read, change, words):
    send("held")
    change(hub)
    assert f"It would be blocked if approved now: {words}" in read("/approvals/")


@pytest.mark.parametrize(
    "arguments",
    [
        {"content": "x" * 50_000 + "THE END"},
        {"content": "é" * 300_000, "last": "THE END"},
        {f"n{index}": index for index in range(2000)} | {"last": "THE END"},
    ],
    ids=["long", "very long", "many"],
)
def test_a_card_says_when_it_is_cut_and_the_calls_page_is_whole(send, read, arguments):
    call = send("held", arguments)
    card, whole = read("/approvals/"), read(f"/calls/{call.id}/")
    assert "Part of the arguments is not shown" in card
    assert len(card) < 20_000
    assert "THE END" in whole
    assert "not shown" not in whole


def test_a_long_argument_does_not_push_a_short_one_off_the_card(send, read):
    send("held", {"content": "x" * 50_000, "path": "deploy.sh"})
    assert "path deploy.sh" in read("/approvals/")


def test_a_call_past_its_deadline_has_no_card(send, read):
    send("held")
    Call.objects.update(expires_at=timezone.now())
    assert "Nothing is waiting" in read("/approvals/")


def test_each_role_sees_only_its_own_controls(send, read, visitor):
    send("refund", {"order": "a", "amount": 1}, run_id="r")
    controls = ("Approve", "Deny", "Reveal secrets", "Allow for this run", "Allow for an hour")
    pages = [read("/approvals/", visitor(role)) for role in ("viewer", "approver", "operator")]
    assert [sum(control in page for control in controls) for page in pages] == [0, 3, 5]


def test_cards_are_paged_oldest_first_with_a_fixed_number_of_queries(send, admin, walk):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            admin.get("/approvals/")
        return len(captured)

    send("echo", run_id="r")
    ids = [send("held", run_id="r").id]
    for_one = queries()
    ids += [send("held", {"n": n}, run_id="r", caller=f"bot{n % 2}").id for n in range(24)]
    assert queries() == for_one
    assert walk("/approvals/", CARDS) == [ids[:20], ids[20:]]
    assert walk("/approvals/?caller=bot1&tool=held", CARDS) == [ids[2::2]]


@pytest.mark.parametrize(
    ("arguments", "warns"),
    [
        ({"sql": "SELECT 1; DROP TABLE users", "token": "; DROP TABLE users"}, True),
        ({"deep": [{"sql": "DROP TABLE users"}], "token": "DROP TABLE users"}, True),
        ({"DROP TABLE users": 1, "token": "DROP TABLE users"}, True),
        ({"sql": "SELECT 1", "token": "hunter22", "headers": [{"name": "Cookie", "value": "a=b"}]}, False),
    ],
)
def test_a_card_warns_when_a_secret_hides_text_of_another_argument(send, read, arguments, warns):
    send("held", arguments)
    send("refund", {"card": "4242424242424242", "amount": 250, "order": "1042"})  # the tool's own secret
    assert read("/approvals/").count("hidden because it equals a secret. Reveal it") == warns


def test_a_card_marks_the_defaults_that_a_server_will_apply_itself(hub, send, read):
    schema = {"properties": {"body": {"properties": {"title": {}, "private": {"default": False}}}}}
    update = Tool("update", "", schema, lambda arguments: None, requires_approval=True, fill_defaults=False)
    hub.provide("plugin:pages", [update])
    call = send("update", {"body": {"title": "Plan"}})
    for path in ("/approvals/", f"/calls/{call.id}/"):
        assert "body.title Plan body.private false not sent: the server's default" in read(path)
