import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.pages import text_of
from toolhub.runtime.controls import budgets, rules


@pytest.fixture
def person(visitor, register):
    register(namespace="shop", cost=2)
    return visitor


def test_the_rules_page_lists_the_strictest_first_and_filters(hub, operator, person, register, call):
    register("other")
    specs = [
        {"effect": "allow", "tool": "other"},
        {"effect": "deny", "namespace": "shop", "reason": "<b>No</b>"},
    ]
    _, denies = (rules.add_rule(hub.database, operator, spec) for spec in specs)
    call(), call()
    viewer = person("viewer")
    page = viewer.get("/rules/")
    assert f"{denies.pk} deny every tool in shop <b>No</b> 2 never" in text_of(page)
    assert text_of(page).index("deny every") < text_of(page).index("allow other")
    assert "Remove rule" not in page.text
    for query in ("tool=work", "effect=deny", "q=SHOP"):
        assert "allow other" not in text_of(viewer.get(f"/rules/?{query}"))
        assert "deny every" in text_of(viewer.get(f"/rules/?{query}"))


def test_a_viewer_may_try_a_rule_but_not_save_it(hub, person, call):
    call({"note": "<script>\u202e"})
    viewer, draft = person("viewer"), {"effect": "deny"}
    preview = viewer.post("/rules/new/what-if/", draft).text
    assert "1 more would have been denied" in preview
    assert "&lt;script&gt;⟨U+202E⟩" in preview
    assert "not valid CEL" in viewer.post("/rules/new/what-if/", draft | {"test": "args."}).text
    assert viewer.post("/rules/new/save/", draft).status_code == 403
    assert hub.refresh().rules == ()


def test_an_edit_keeps_the_expiry_and_a_removal_can_be_undone(hub, person):
    client, draft = person("operator"), {"effect": "ask", "tool": "work"}
    client.post("/rules/new/save/", draft | {"seconds": "3600"})
    [rule] = hub.catalog.rules
    client.post(f"/rules/{rule.id}/save/", draft | {"effect": "deny", "seconds": "keep"})
    undo = client.post(f"/rules/{rule.id}/remove/").json()["undo"]
    assert hub.catalog.rules == ()
    client.post(undo["path"], undo["values"])
    assert [(str(each), each.expires_at) for each in hub.catalog.rules] == [("deny work", rule.expires_at)]


def test_limits_are_set_on_the_page_and_show_what_is_left(person, call, key):
    client, bot = person("operator"), key()
    assert (
        client.post("/limits/rate/", {"subject": "tool:work", "calls": "5", "period": "hour"}).status_code
        == 200
    )
    for_key = {"subject": "key:bot", "calls": "1", "period": "day"}
    assert [each.post("/limits/rate/", for_key).status_code for each in (client, person())] == [403, 200]
    budget = {"name": "team", "period": "run", "max_cost": "1000.5"}
    assert [client.post("/limits/budget/", budget).status_code for _ in range(2)] == [200, 400]
    assert "whole number" in client.post("/limits/budget/", budget | {"max_calls": "1.5"}).text
    call(by=bot, budget_id="team", run_id="r1")
    shown = text_of(client.get("/limits/"))
    assert all(each in shown for each in ("5 per hour 4 of 5", "none of 1", "r1 1 used 998.5 of 1,000.5"))
    client.post("/limits/rate/", {"subject": "tool:work", "calls": ""})
    assert "5 per hour" not in text_of(client.get("/limits/"))


@pytest.mark.parametrize("path", ["/rules/", "/limits/"])
def test_a_page_makes_no_more_queries_as_it_fills(hub, operator, person, register, call, path):
    client = person()

    def queries_with(names):
        for name in names:
            register(name, rate_limit="5/hour")
            rules.add_rule(hub.database, operator, {"effect": "allow", "tool": name})
            budgets.set_budget(hub.database, operator, name, {"period": "run", "max_calls": 5})
            call({}, name, budget_id=name, run_id=name)
        with CaptureQueriesContext(connection) as queries:
            assert names[-1] in client.get(path).text
        return len(queries)

    assert queries_with(["first"]) == queries_with(["second", "third", "fourth"])
