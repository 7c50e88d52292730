"""An upstream applies its own defaults. Sent along with an update, they would overwrite what is stored."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.upstreams.fakes import spec
from tests.support.waiting import wait_until
from toolhub import ForbiddenError
from toolhub.runtime.controls import rules
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.why.explanation import explain
from toolhub.store.models import Call

BODY = {"type": "object", "properties": {"title": {"type": "string"}, "private": {"default": False}}}
SCHEMA = {"type": "object", "properties": {"body": BODY, "tries": {"default": 3}}, "required": ["tries"]}
SENT = {"body": {"title": "t"}}


@pytest.fixture
def server(desk, fake):
    desk.add(server := fake(spec("update", inputSchema=SCHEMA)))
    return server


def test_no_default_is_sent_but_rules_why_and_what_if_see_them(desk, server):
    desk.call("up__update", **SENT)
    assert server.calls == [["update", SENT]]

    # An error in an `allow` rule's test waives nothing, so this holds only if the test sees the default.
    change_tools(desk.hub.database, desk.admin, {"up__update": {"requires_approval": True}})
    allow = {"effect": "allow", "tool": "up__update", "test": "args.body.private == false"}
    assert rules.try_rule(desk.hub.database, desk.admin, allow).counts == {"run": 1}
    rules.add_rule(desk.hub.database, desk.admin, allow)
    assert (
        explain(desk.hub.database, desk.hub.registry, desk.admin, "up__update", arguments=SENT).outcome
        == "runs"
    )
    desk.call("up__update", **SENT)

    rules.add_rule(
        desk.hub.database, desk.admin, {"effect": "deny", "test": "has(args.tries) && args.tries > 2"}
    )
    with pytest.raises(ForbiddenError):
        desk.call("up__update", **SENT)
    assert server.calls == [["update", SENT]] * 2


@pytest.mark.parametrize("edit", [None, {"body": {"title": "u"}}, {"body": {"private": False}}])
def test_an_approved_call_sends_what_was_approved(desk, server, edit):
    change_tools(desk.hub.database, desk.admin, {"up__update": {"requires_approval": True}})
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(desk.call, "up__update", **SENT)
        card = wait_until(Call.objects.filter(status="pending").first)
        desk.hub.approvals.approve(desk.admin, card.id, arguments=edit)
        waiting.result(30)
    assert server.calls == [["update", edit or SENT]]


def test_rules_see_a_default_wherever_the_schema_keeps_it(desk, fake):
    shared = {"$defs": {"body": BODY, "flag": {"default": False}}}
    cases = [
        ({"anyOf": [{"$ref": "#/$defs/body"}, {"type": "null"}]}, SENT),
        ({"properties": {"private": {"$ref": "#/$defs/flag"}}}, SENT),
        (BODY | {"default": {}}, {}),
    ]
    schemas = [shared | {"properties": {"body": body}} for body, _ in cases]
    desk.add(fake(*(spec(f"t{number}", inputSchema=each) for number, each in enumerate(schemas))))
    test = "has(args.body) && has(args.body.private) && !args.body.private"
    rules.add_rule(desk.hub.database, desk.admin, {"effect": "deny", "test": test})
    for number, (_, sent) in enumerate(cases):
        with pytest.raises(ForbiddenError):
            desk.call(f"up__t{number}", **sent)
