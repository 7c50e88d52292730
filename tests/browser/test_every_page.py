"""What holds on every page. Pages are found by following links on a hub where all text is markup."""

import json
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.urls import resolve

from tests.support.fixtures.oauth import VERIFIER, OAuthClient
from tests.support.node import npm_package
from tests.support.pages import routes
from tests.support.receivers import Receiver
from tests.support.upstreams.sign_in_fake import SignInFake
from tests.support.visitors import Visitor
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

# It has no slash, so that it passes as a name, and it is too long for a phone, with nowhere to break.
MARKUP = "\"'><i class=planted>" + "wide" * 30
PLUGIN = f"""
    from toolhub import Condition, Plugin, Tool

    MARKUP = {MARKUP!r}
    SCHEMA = {{"properties": {{MARKUP: {{"description": MARKUP, "enum": [MARKUP]}}, "fail": {{}}}}}}
    plugin = Plugin("shop")

    def work(arguments):
        if arguments.get("fail"):
            raise RuntimeError(MARKUP)
        return {{MARKUP: MARKUP}}

    labels = dict(namespace=MARKUP, tags=[MARKUP], category=MARKUP, conditions=[Condition("mode", "true")])
    plugin.add(Tool("flaky" * 20, MARKUP, SCHEMA, work, **labels))
    plugin.add(Tool("held", MARKUP, SCHEMA, work, requires_approval=True, **labels))
"""
SHOP_PAGES = (f"/tools/{'flaky' * 20}/", "/tools/held/")
# These answer with a file, or with a part of a page.
NOT_PAGES = ("/whoami/", "/export", "/result/", "/edit/", "/overview/suggestions/")
NOT_PAGES += ("/sign-in",)  # they need an upstream with a sign-in, and have a test of their own
AXE_FAULTS = """async () => {
    const part = document.querySelector("dialog[open]") ?? document;
    // A violation has the impact of its rule, so whatever these found would be dropped below.
    const mild = axe._audit.rules.filter((rule) => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(mild.map((rule) => [rule.id, { enabled: false }]));
    const { violations } = await axe.run(part, { rules, resultTypes: ["violations"], preload: false });
    return violations
        .filter((each) => ["serious", "critical"].includes(each.impact))
        .map((each) => `${each.id}: ${each.nodes[0].html.slice(0, 200)}`);
}"""
SPILLS = """() => {
    const part = document.querySelector("dialog[open]") ?? document.documentElement;
    if (part.scrollWidth <= part.clientWidth) return [];
    const spills = (each) => each.scrollWidth > each.clientWidth + 8 && each.clientWidth;
    const loose = (each) => getComputedStyle(each).overflowX === "visible";
    const culprit = [...part.querySelectorAll("*")].findLast((each) => spills(each) && loose(each));
    return [`it scrolls sideways: ${culprit?.outerHTML.slice(0, 200)}`];
}"""


@pytest.fixture(scope="module")
def axe():
    return (npm_package("axe-core", "4.14.1") / "node_modules/axe-core/axe.min.js").read_text()


def fill_with_markup(server, receiver):
    agent = server.client("agent", name=MARKUP, attributes={MARKUP: MARKUP})
    for method, path, body in [
        ("PATCH", f"namespaces/{MARKUP}", {"description": MARKUP}),
        ("PATCH", "tools/held", {"rate_limit": "100/minute"}),
        (
            "POST",
            "rules",
            {"effect": "ask", "tool": "held", "reason": MARKUP, "test": f"mode != {json.dumps(MARKUP)}"},
        ),
        ("PUT", f"budgets/{MARKUP}", {"period": "day", "max_calls": 100}),
        ("PATCH", "people/viewer-person", {"groups": [MARKUP], "namespaces": [MARKUP]}),
        ("POST", "keys", {"name": f"{MARKUP}!", "role": "operator", "owner": "viewer-person"}),
        ("POST", "states", {"name": "saved", "note": MARKUP}),
        ("POST", "notifications", {"name": MARKUP, "url": receiver.url}),
        ("PATCH", "oauth", {"enabled": True, "groups": {MARKUP: [MARKUP], "*": None}}),
        ("PATCH", "tools/file_read", {"enabled": False, "seconds": 3600}),
    ]:
        assert (reply := server.admin.request(method, f"/api/v1/{path}", json=body)).is_success, reply.text
    for tool, fail in [("flaky" * 20, False), *[("flaky" * 20, True)] * 4, (MARKUP, False), ("held", False)]:
        call = {
            "tool": tool,
            "arguments": {MARKUP: MARKUP, "fail": fail},
            "run_id": MARKUP,
            "budget_id": MARKUP,
        }
        agent.post("/api/v1/calls", json=call | {"wait": 0 if tool == "held" else 25})

    def offer(description):
        tools = [{"name": "search", "description": description, "inputSchema": {"type": "object"}}]
        server.write("upstream/setup.json", json.dumps({"tools": tools}))

    offer("Searches.")
    program = Path(__file__).parents[1] / "support/upstreams/fake_server.py"
    server.cli("upstream", "add", "docs", "--", sys.executable, program, server.folder / "upstream")
    offer(MARKUP)
    server.admin.post("/api/v1/upstreams/docs/reconnect")
    wait_until(lambda: server.admin.get("/api/v1/upstreams/docs").json()["held"])


@pytest.fixture(scope="module")
def busy(module_servers):
    server = module_servers(plugins={"shop.py": PLUGIN, "broken.py": f"raise RuntimeError({MARKUP!r})"})
    with Receiver() as receiver:
        fill_with_markup(server, receiver)
        yield server


def is_page(path):
    return not any(part in path for part in NOT_PAGES) and not path.startswith(
        ("/admin/", "/login/", "/password/", "/api/")
    )


def crawl(page, server):
    """Visit a page of each route. Calls, and the shop's tools, differ so much that each is visited."""
    waiting, seen = ["/"], set()
    for address in waiting:
        path = urlsplit(address).path
        found = resolve(path)
        kind = path if found.url_name == "call" or path in SHOP_PAGES else found.route
        if kind not in seen:
            seen.add(kind)
            assert page.goto(address).ok, address
            yield "/" + found.route
            links = page.eval_on_selector_all(
                "a[href], form[method=get]", "all => all.map(a => a.href ?? a.action)"
            )
            own = [link.removeprefix(server.url) for link in links if link.startswith(server.url)]
            waiting += [link for link in own if is_page(link)]


def faults_of(page, axe):
    page.evaluate(axe)
    faults = ["markup became an element"] if page.locator(".planted").count() else []
    for scheme, width in [("light", 1440), ("dark", 390)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 844})
        faults += [f"{scheme}: {fault}" for fault in page.evaluate(AXE_FAULTS)]
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    faults += page.evaluate(SPILLS)
    for name in page.eval_on_selector_all(
        "main [data-open]", "all => [...new Set(all.map((a) => a.dataset.open))]"
    ):
        page.evaluate("""(name) => document.querySelector(`[data-open="${name}"]`).click()""", name)
        faults += [f"#{name}: {fault}" for fault in page.evaluate(AXE_FAULTS) + page.evaluate(SPILLS)]
        page.keyboard.press("Escape")
    return [f"{urlsplit(page.url).path[:40]} {fault}" for fault in faults]


def test_every_page_is_accessible_fits_a_phone_and_keeps_markup_as_text(busy, open_page, axe):
    page, reached, faults = open_page(busy, reduced_motion="reduce"), set(), []
    for route in crawl(page, busy):
        reached.add(route)
        faults += faults_of(page, axe)
    assert not faults, "\n".join(faults)
    assert reached == {
        route for route, view in routes() if getattr(view, "method", "") == "GET" and is_page(route)
    }


def test_so_are_the_pages_of_a_client_that_connects(busy, open_page, axe):
    back = f"https://{'wide' * 15}.test/back"
    given = {"client_name": MARKUP, "redirect_uris": [back], "token_endpoint_auth_method": "none"}
    client = busy.admin.post("/oauth/register", json=given).json()
    page, faults = open_page(busy, reduced_motion="reduce"), []
    with Visitor(busy.url, {each["name"]: each["value"] for each in page.context.cookies()}) as admin:
        admin.open(OAuthClient(client["client_id"]).address(redirect_uri=back, resource=None))
        code = admin.press("Allow", until=back, reach="all").params["code"]
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        admin.post("/oauth/token", data=form | {"client_id": client["client_id"], "redirect_uri": back})
    for resource in (None, MARKUP):  # the question, and a refusal
        page.goto(OAuthClient(client["client_id"]).address(redirect_uri=back, resource=resource))
        faults += faults_of(page, axe)
    for path in ("/account/", "/keys/?show=grants"):
        page.goto(path)
        assert "planted" in page.locator("main").inner_text()
        faults += faults_of(page, axe)
    assert not faults, "\n".join(faults)


def test_so_are_the_pages_of_an_upstream_with_a_sign_in(busy, open_page, axe, tmp_path, request):
    crm = SignInFake(tmp_path / "crm", "search")
    request.addfinalizer(crm.stop)
    request.addfinalizer(lambda: busy.admin.delete("/api/v1/upstreams/crm"))
    added = {"name": "crm", "url": crm.url, "auth": "oauth-per-person"}
    busy.admin.post("/api/v1/upstreams", json=added | {"oauth_scope": "read " + MARKUP.replace('"', "")})
    page = open_page(busy, "/account/sign-ins/crm/", reduced_motion="reduce")
    faults = faults_of(page, axe)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/account/")
    page.problems.remove(next(url for url in page.problems if url.startswith(crm.origin)))
    for path in ("/account/", "/upstreams/crm/"):
        page.goto(path)
        assert "signed in" in page.locator("#sign-ins").inner_text()
        faults += faults_of(page, axe)
    assert not faults, "\n".join(faults)


def test_so_is_every_page_of_a_new_install(new_install, open_page, axe):
    stranger, faults = open_page(new_install, "/login/", role=None, reduced_motion="reduce"), []
    for path in ("/login/", new_install.output.split(new_install.url)[-1].split()[0]):
        stranger.goto(path)
        faults += faults_of(stranger, axe)
    page = open_page(new_install, reduced_motion="reduce")
    page.request.post(
        "/pause/",
        form={"csrfmiddlewaretoken": page.locator("[name=csrfmiddlewaretoken]").first.input_value()},
    )
    paths = page.eval_on_selector_all(".nav-section a", "all => all.map((each) => each.pathname)")
    for path in [*paths, "/people/new/", "/password/"]:
        policy = page.goto(path).headers["content-security-policy"]
        assert "default-src 'self'" in policy
        assert "unsafe" not in policy
        faults += faults_of(page, axe)
    assert not faults, "\n".join(faults)
