"""The user of a call, and who approved it, in lists, exports and the audit trail."""

import csv
import io
import json

from toolhub.store.models import Call


def test_lists_have_no_word_of_users_until_a_call_has_one(ask, admin, read):
    ask(1)
    assert ("User" in read("/calls/"), 'name="user"' in admin.get("/calls/").text) == (False, False)

    ask(2, user="<b>cy</b>")
    admin.post("/tools/pay/try/", {"style": "json", "arguments": '{"amount": 3}'})
    for path in ("/calls/", "/tools/pay/"):
        assert all(words in read(path) for words in ("<b>cy</b> stated", "admin verified"))
    assert 'name="user"' in admin.get("/calls/").text
    assert "stated" not in read("/calls/?user=admin")
    assert all(words in read("/admin/toolhub/call/") for words in ("<b>cy</b> (stated)", "admin (verified)"))
    stated = Call.objects.get(user="<b>cy</b>")
    assert stated.stated_hash not in read(f"/admin/toolhub/call/{stated.id}/change/")


def test_what_if_names_each_calls_user(ask, root):
    ask(1, user="cy")
    draft = {"effect": "deny", "tool": "pay"}
    [call] = root.post("/api/v1/rules/what-if", json={"rule": draft}).json()["calls"]
    assert (call["user"], call["user_verified"]) == ("cy", False)


def test_exports_and_the_audit_trail_have_the_user_and_all_who_approved(ask, rule, person, root, cli, read):
    ask(1, by=person("olga", role="operator"))
    rule(tool="pay", approvers=["finance"], approvals=2)
    held = ask(user="=cy()")
    for name in ("ann", "bob"):
        held.approve(person(name, "finance"))
    assert held.ending == "succeeded"

    rows = csv.reader(io.StringIO(root.get("/api/v1/exports/calls.csv").text))
    assert [row[-7:-4] for row in rows] == [
        ["user", "user_verified", "approved_by"],
        ["'=cy()", "false", '["ann", "bob"]'],
        ["olga", "true", ""],
    ]
    line = json.loads(cli("audit", "export-calls", "--user", "=cy()").stdout)
    assert (line["user"], line["user_verified"], line["approved_by"]) == ("=cy()", False, ["ann", "bob"])
    trail = read("/audit/?kind=approval:signed")
    assert (
        "ann-key signed off shop's call to pay for =cy() (stated), which needs 1 more person from finance"
        in trail
    )
    assert "ann" in read("/admin/toolhub/decision/").split()
