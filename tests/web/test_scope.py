"""A person who is limited to namespaces, on a hub where all that is outside them carries the word "zebra".

Routes and regions are discovered, so a new one is covered at once.
"""

import html
import inspect
import json
import re
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest
from django.urls import resolve

from tests.support.pages import body, routes, text_of
from tests.support.upstreams.fakes import spec
from tests.support.waiting import wait_until
from toolhub import BreakerConfig, SelectionContext, Tool, ToolContext, tool
from toolhub.core.errors import ForbiddenError, ToolhubError
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import accounts, budgets, groups, rules, states
from toolhub.runtime.controls.tools import add_condition, change_tools
from toolhub.store import models
from toolhub.store.queries import history
from toolhub.store.queries.people import caller_for
from toolhub.web.admin import site
from toolhub.web.live.regions import View, declared_regions
from toolhub.web.live.viewers import Viewer

MINE = ["shop", "till", "near", "unmade"]
# The last is near enough to every hidden name for a "Did you mean".
HIDDEN = ["zebra_tool", "zebra_room", "zebra_host", "zebra_o"]
USUAL_FIELDS = dict(
    parse_qsl("enabled=false&effect=deny&setting=cost&value=2&tag=new&calls=5&period=hour&style=json")
)
UNGUARDED = [route for route, view in routes() if not hasattr(view, "permission")]
GUARDED = [(route, view) for route, view in routes() if hasattr(view, "permission")]


def answer(arguments):
    if arguments.get("fail"):
        raise RuntimeError(arguments["fail"])
    return arguments


def calling(name, other, namespace):
    async def call_other(context: ToolContext) -> str:
        await context.call(other, {})
        return "done"

    return tool(call_other, name=name, namespace=namespace)


@pytest.fixture
def hidden(hub):
    """The least hub that has two sides."""
    common = {"breaker": BreakerConfig(failure_threshold=1, reset_timeout=600), "rate_limit": "99/minute"}
    theirs = common | {"namespace": "zebra_room", "tags": ["zebra_tag"], "category": "zebra_kind"}
    ours = common | {"namespace": "shop"}
    hub.provide(
        "plugin:zebra_plugin",
        [
            Tool("zebra_tool", "A zebra.", None, answer, **theirs),
            Tool("zebra_held", "A zebra.", None, answer, requires_approval=True, **theirs),
            Tool("zebra_inner", "A zebra.", None, answer, **theirs),
            calling("zebra_outer", "sell", "zebra_room"),
        ],
    )
    hub.provide(
        "plugin:shop",
        [
            Tool("sell", "Sell.", None, answer, **ours),
            Tool("jam", "Jam.", None, answer, **ours),
            Tool("refund", "Refund.", None, answer, requires_approval=True, **ours),
            calling("order", "zebra_inner", "shop"),
        ],
    )


@pytest.fixture
def world(hub, hidden, call, key, desk, fake):
    """Gives the ids of calls and rules, on our side and on theirs."""
    database, bot = hub.database, key("bot")
    budgets.set_budget(database, SYSTEM, "zebra_budget", {"period": "day", "max_calls": 99})
    stranger = key("zebra_key", namespaces=["zebra_room"], budget="zebra_budget", rate_limit="99/minute")
    groups.change_namespace(database, SYSTEM, "zebra_room", description="Zebras")
    groups.change_namespace(database, SYSTEM, "zebra_empty", description="Zebras", create=True)
    add_condition(database, SYSTEM, "zebra_tool", "mode", 'mode != "zebra"')
    for name, offered in (("zebra_host", "zebra_remote"), ("near", "remote")):
        desk.add(server := fake(offered), name)
        server.offer(spec(offered, description=f"Another {offered}."))
        desk.reconnect(name)
    rule_ids = [
        rules.add_rule(database, SYSTEM, {"effect": "ask", "test": "has(args.never)"} | fields).pk
        for fields in (
            {"tool": "zebra_tool", "reason": "zebra"},
            {"namespace": "zebra_room", "reason": "zebra"},
            {"reason": "For the whole hub"},
            {"tool": "sell"},
        )
    ]
    theirs = [
        call({"text": "zebra"}, "zebra_tool", stranger, run_id="zebra_run"),
        call({"fail": "zebra"}, "zebra_tool", bot, run_id="shared"),
        call(
            {"text": "zebra"},
            "zebra_held",
            bot,
            run_id="shared",
            context=SelectionContext(input="A zebra, please"),
        ),
        call({}, "zebra_outer", bot),
        call({}, "zebra_unknown", bot),
    ]
    ours = [
        call({"fail": "stuck"}, "jam", bot),
        call({}, "order", bot),
        call({}, "refund", bot, run_id="shared"),
    ]
    ours.append(models.Call.objects.get(parent_id=theirs[3].id))
    states.save_state(database, SYSTEM, "zebra_state", "zebra")
    hub.refresh()
    return SimpleNamespace(
        their_calls=[each.id for each in theirs],
        our_calls=[each.id for each in ours],
        runs=list(models.Run.objects.values_list("pk", flat=True)),
        their_rules=rule_ids[:2],
        hubs_rule=rule_ids[2],
        our_rule=rule_ids[3],
    )


@pytest.fixture
def limited(hub, visitor, admin):
    def limited(role="operator", namespaces=MINE):
        client = visitor(role, f"limited-{role}")
        accounts.change_person(hub.database, SYSTEM, client.user.pk, namespaces=namespaces)
        client.user.refresh_from_db()
        return client

    return limited


def outside(hub, world):
    """All that a limited person must leave as it is."""
    catalog = hub.refresh()
    named = (catalog.tools, catalog.namespaces, catalog.providers, catalog.tripped, catalog.budgets)
    return (
        [{name: each for name, each in section.items() if "zebra" in name} for section in named],
        [rule for rule in catalog.rules if rule.id in (*world.their_rules, world.hubs_rule)],
        (catalog.pause, catalog.keys, catalog.people, catalog.stopped_runs),
        list(
            models.Call.objects.filter(id__in=world.their_calls).order_by("id").values("status", "ended_at")
        ),
        list(models.Event.objects.filter(name__contains="zebra", actor_id__startswith="user:")),
        list(models.SavedState.objects.values("name")),
    )


def leaks(text, word=""):
    """Where the marker stands, other than as an echo of the `word` that was sent."""
    return re.findall(r"(?is).{0,60}zebra.{0,60}", text.replace(word, "") if word else text)


def probes(route, world):
    """Addresses and fields that name what is hidden, and then what is not. Each comes with its word."""
    words, ids = [*HIDDEN, "sell", "shop", "near"], [""]
    if "<call_id>" in route:
        words, ids = ["sell"], [*world.their_calls, *world.our_calls]
    elif route.startswith("/runs/<"):
        words, ids = ["sell"], world.runs
    elif "rule_id>" in route:
        words, ids = ["sell"], [*world.their_rules, world.hubs_rule, world.our_rule]
    for word in words:
        for number in ids:
            path = re.sub(r"<(\w+:)?(\w+_id|pk)>", str(number or 1), route.replace("<format>", "csv"))
            fields = {
                **dict.fromkeys(("name", "namespace" if word in ("zebra_room", "shop") else "tool"), word),
                "subject": f"tool:{word}",
                "call": world.their_calls,
                **USUAL_FIELDS,
            }
            yield word, re.sub(r"<[^>]+>", word, path), fields
    if "<" not in route:
        yield "", route, {"whole": "", "enabled": "false"}
        yield (
            "zebra_o",
            route,
            {"caller": "zebra_o", "effect": "deny", "tool": "sell", "budget_id": "zebra_o"},
        )


@pytest.mark.slow
@pytest.mark.parametrize("role", ["viewer", "admin"])  # the least and the most that a page shows
def test_no_region_or_route_shows_or_changes_anything_outside_the_namespaces(hub, world, limited, role):
    client = limited(role)
    before = outside(hub, world)
    walk_regions(hub, world, Viewer.of(caller_for(client.user)))
    walk_routes(world, client)
    assert outside(hub, world) == before


def walk_routes(world, client):
    person, offered = caller_for(client.user), set()
    for route, view in sorted(GUARDED, key=lambda each: each[1].method):
        for word, path, fields in probes(route, world):
            if view.method == "GET":
                fields.pop("effect", None)
            reply = getattr(client, view.method.lower())(path, fields)
            text = body(reply)
            assert leaks(text + reply.get("Location", ""), word) == [], (path, fields)
            assert reply.status_code < 500, path
            if view.method == "GET" and word not in HIDDEN:
                offered |= set(re.findall(r'(?:hx-post|hx-get|action|href)="(/[^"?#]*)', text))
            if view.permission and not (view.scoped and person.may(view.permission)):
                assert reply.status_code == 403, path
                break

    for route in UNGUARDED:
        assert leaks(client.get(re.sub(r"<[^>]+>", "1", route)).text) == [], route

    # No page offers a link or a button that the door would refuse.
    views = {path: resolve(path).func for path in offered if not path.startswith("/static/")}
    assert len(views) > 10
    assert [path for path, view in views.items() if not getattr(view, "scoped", "/admin/" not in path)] == []


def walk_regions(hub, world, person):
    """Whatever its parameters, since a token may come from anyone's page."""
    questions = [("", {}), *((word, {"tool": word}) for word in [*HIDDEN, "sell"])]
    questions += [("", {"run_id": "shared"}), ("zebra_o", {"caller": "zebra_o"}), ("", {"sort": "calls"})]
    values = {
        "name": [(word, word) for word in (*HIDDEN, "sell", "order", "jam", "near")],
        "call_id": [("", each) for each in (*world.their_calls, *world.our_calls)],
        "pk": [("", each) for each in world.runs],
        "query": [*questions, ("zebra", {"q": "zebra"})],
        "asked": questions,
    }
    for template, declared in declared_regions().items():
        names = list(inspect.signature(declared.read).parameters)[2:]
        varied = next((name for name in names if name in values), None)
        for word, value in values.get(varied, [("", "")]):
            usual = {name: "hour" if name == "period" else "" for name in names}
            view = View.of(template, json.dumps(usual | ({varied: value} if varied else {})), person)
            try:
                text, refused = view.render(hub), False
            except ToolhubError as error:
                text, refused = error.message, isinstance(error, ForbiddenError)
            assert declared.scoped or refused, template
            assert leaks(text, word) == [], view


def test_an_admin_sees_the_marker_and_a_limited_person_counts_only_their_side(world, admin, limited):
    pages = (
        "/ /approvals/ /runs/ /calls/ /breakers/ /tools/ /rules/ /limits/ /why/ /states/ /upstreams/ /audit/"
    )
    for path in [*pages.split(), f"/calls/{world.our_calls[1]}/", f"/calls/{world.our_calls[3]}/"]:
        assert leaks(admin.get(path).text), path
    assert leaks(admin.get(f"/calls/{world.their_calls[2]}/audit/").text)

    client = limited("viewer")
    overview = client.get("/")
    assert text_of(overview, "scope") == "You see only the namespaces near, shop, till, unmade."
    assert text_of(overview, "attention") == "1 waiting 1 breaker tripped"
    assert "Calls 3 in the last hour" in text_of(overview)
    assert "near has 1 new or changed tool to review" in text_of(overview, "broken")
    assert "bot 4 calls 2 succeeded 1 failed 1 waiting" in text_of(overview, "agents")
    assert "Nothing was blocked" in text_of(overview, "blocked")
    assert set(re.findall(r'id="row-(\w+)"', client.get("/calls/").text)) == set(world.our_calls)
    exported = body(client.get("/calls/export.jsonl")).splitlines()
    assert {json.loads(line)["id"] for line in exported} == set(world.our_calls)
    assert re.findall(r'id="rule-(\d+)"', client.get("/rules/").text) == [
        str(world.hubs_rule),
        str(world.our_rule),
    ]
    assert re.findall(r'data-count="(\w+)"', overview.text) == [
        *("overview", "approvals", "runs", "calls", "tools", "rules"),
        *("breakers", "suggestions", "limits", "why", "upstreams"),
    ]


def test_someone_with_no_namespace_is_told_so(hidden, limited):
    client = limited("operator", [])
    for path in ("/", "/calls/", "/breakers/", "/tools/", "/rules/", "/limits/", "/why/", "/upstreams/"):
        reply = client.get(path)
        assert (reply.status_code, leaks(reply.text)) == (200, [])
        assert text_of(reply, "scope") == "You see no namespace until an admin gives you one."


def test_the_tables_of_the_admin_site_are_for_the_whole_hub(hidden, limited):
    client = limited("admin", ["shop"])
    tables = [f"/admin/{model._meta.app_label}/{model._meta.model_name}/" for model in site._registry]
    for path in ["/admin/", *tables, *(f"{table}1/change/" for table in tables)]:
        reply = client.get(path, follow=True)
        assert reply.status_code == 403, path
        assert "This is about the whole hub, and you see only the namespace shop." in text_of(reply)
    export = {"action": "export_csv", "select_across": "1", "_selected_action": "1"}
    assert all("login" in client.post(table, export).url for table in tables)


def test_bulk_actions_and_their_undo_keep_to_the_namespaces(hub, hidden, limited):
    client = limited()

    def homes():
        return {name: each.settings.namespace for name, each in hub.refresh().tools.items()}

    def undo(reply):
        offer = reply.json()["undo"]
        return client.post(offer["path"], offer["values"]).json()["message"]

    before = homes()
    switched = client.post("/tools/-switch/", {"whole": "", "enabled": "false"})
    assert (switched.json()["message"], undo(switched)) == ("Switched 4 tools off.", "Put 4 tools back.")
    assert client.post("/tools/-move/", {"tool": "sell", "namespace": "zebra_room"}).status_code == 403
    assert client.post("/tools/-move/", {"tool": "sell zebra_tool", "namespace": "till"}).status_code == 404
    assert homes() == before
    moved = client.post("/tools/-move/", {"tool": "sell jam", "namespace": "till"})
    change_tools(hub.database, SYSTEM, {"jam": {"namespace": "zebra_room"}})
    assert undo(moved) == "Put 1 tool back. Left 1 tool that changed meanwhile."
    assert homes() == before | {"jam": "zebra_room"}


def test_an_undo_moves_no_tool_out_of_reach(hub, hidden, limited, admin):
    offer = admin.post("/tools/-move/", {"tool": "zebra_tool", "namespace": "shop"}).json()["undo"]
    assert limited().post(offer["path"], offer["values"]).json()["message"].startswith("Put 0 tools back.")
    assert hub.refresh().tools["zebra_tool"].settings.namespace == "shop"


def test_a_rule_for_the_whole_hub_can_be_read_but_not_changed(hub, hidden, limited):
    client = limited()
    wide = rules.add_rule(hub.database, SYSTEM, {"effect": "ask"}).pk
    for path in ("/rules/", f"/rules/{wide}/"):
        assert not re.search(rf"/rules/{wide}/(save|remove)/", client.get(path).text)
    refusal = client.post("/rules/new/save/", {"effect": "deny", "warned": ""})
    assert refusal.text == "This rule would reach the whole hub. Name one of your tools or namespaces."
    assert client.post("/rules/new/save/", {"effect": "deny", "namespace": "shop"}).status_code == 200


def test_a_tool_that_is_moved_away_does_not_say_where_to(hub, hidden, limited, call):
    client, made = limited(), call({}, "sell")
    rules.add_rule(hub.database, SYSTEM, {"effect": "ask", "tool": "sell", "namespace": "shop"})
    change_tools(hub.database, SYSTEM, {"sell": {"namespace": "zebra_room"}})
    for path in ("/rules/", "/calls/", f"/calls/{made.id}/"):
        text = client.get(path).text
        assert ("sell" in text, "/tools/sell/" in text, leaks(text)) == (True, False, []), path
    assert client.get("/tools/sell/").status_code == 404


def test_a_tool_has_no_button_that_would_move_it_out_of_reach(hub, hidden, limited, admin):
    change_tools(hub.database, SYSTEM, {"sell": {"namespace": "till"}})
    buttons = ('id="reset-namespace"', 'data-set-setting="namespace"', 'data-set-setting="breaker.window"')
    for client, expected in ((admin, buttons), (limited("operator", ["till"]), buttons[2:])):
        page = client.get("/tools/sell/").text
        assert tuple(each for each in buttons if each in page) == expected


def test_a_limited_key_cannot_try_out_a_rule_that_it_does_not_see(hub, hidden, api):
    theirs = rules.add_rule(hub.database, SYSTEM, {"effect": "deny", "tool": "zebra_tool"}).pk
    draft = {"id": theirs, "rule": {"tool": "sell"}}
    assert api("viewer", namespaces=["shop"]).post("/api/v1/rules/what-if", json=draft).status_code == 404


def test_a_refusal_over_rest_names_nothing_outside_the_keys_namespaces(api, world):
    key = api("operator", namespaces=["shop", "zebra_hos"])
    held, rule = world.their_calls[2], world.their_rules[0]
    refusals = [
        key.patch("/api/v1/tools/zebra_tool", json={"enabled": False}),
        key.post("/api/v1/calls", json={"tool": "zebra_tool"}),
        key.patch(f"/api/v1/rules/{rule}", json={"reason": "mine"}),
        key.delete(f"/api/v1/rules/{rule}"),
        *(key.post(f"/api/v1/calls/{held}/{verb}", json={}) for verb in ("approve", "deny", "cancel")),
        key.get("/api/v1/upstreams/zebra_hos"),
        key.patch("/api/v1/upstreams/zebra_hos", json={"auto_accept": True}),
        key.post("/api/v1/upstreams/zebra_hos/reconnect"),
        key.post("/api/v1/upstreams/zebra_hos/accept", json={"tools": {}}),
    ]
    for reply in refusals:
        assert reply.status_code in (403, 404), reply.url
        assert not re.search("zebra_(room|host)", reply.text), reply.url


def test_why_does_not_name_the_namespaces_of_a_keys_owner(hidden, limited, api):
    api("agent", name="theirs", owner=limited("admin", ["zebra_room"]).user.username)
    reply = api("viewer", namespaces=["shop"]).post("/api/v1/tools/sell/why", json={"caller": "theirs"})
    assert ("limited to" in reply.text, leaks(reply.text)) == (True, [])


def test_a_limited_key_sees_the_rules_for_tools_that_its_app_has_yet_to_use(hub, api):
    for app in ("shop", "zebra"):
        api("agent", app=app)
        rules.add_rule(hub.database, SYSTEM, {"effect": "ask", "tool": f"{app}__Bash"})
    listed = api("viewer", namespaces=["shop"]).get("/api/v1/rules").json()["items"]
    assert [each["tool"] for each in listed] == ["shop__Bash"]


def test_what_if_for_a_limited_key_looks_through_the_whole_history(hidden, api, call, monkeypatch):
    monkeypatch.setattr("toolhub.store.queries.rules._SCOPED_DEPTH", 1)
    for name in ("sell", "zebra_tool"):
        call({}, name)
    draft = {"rule": {"effect": "deny", "tool": "sell"}}
    reply = api("viewer", namespaces=["shop"]).post("/api/v1/rules/what-if", json=draft)
    assert reply.json()["replayed"] == 1


def test_the_charts_add_up_past_and_present_calls_of_their_tools(hidden, limited, call, advance):
    client = limited("viewer")
    for total in (2, 4):
        for name in ("sell", "jam", "zebra_tool"):
            call({"round": total}, name)
        for period in ("hour", "day", "week"):
            assert f"Calls {total} in the last {period}" in text_of(client.get(f"/?period={period}"))
        advance(300)


def test_a_trial_shows_its_outcome(hidden, limited):
    client = limited()
    assert (
        client.post("/tools/sell/try/", {"style": "json", "arguments": '{"item": "tea"}'}).status_code == 200
    )
    made = wait_until(models.Call.objects.filter(status="succeeded").first)
    assert "tea" in client.get(f"/calls/{made.id}/result/").text


def test_a_search_among_the_calls_of_others_stops_early_and_goes_on(hidden, limited, call, monkeypatch):
    monkeypatch.setattr(history, "SEARCH_DEPTH", 2)
    client, ours = limited(), call({}, "sell")
    for number in range(2):
        call({"number": number}, "zebra_tool")
    first = client.get("/calls/")
    assert "No match so far" in text_of(first)
    assert "Your namespaces may have earlier calls" in text_of(first)
    older = html.unescape(re.search(r'href="([^"]+)" rel="next"', first.text)[1])
    assert ours.id in client.get(f"/calls/{older}").text
