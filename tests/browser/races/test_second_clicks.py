"""A hurried hand: whatever comes under the pointer after the first click, there is one action."""

import pytest
from playwright.sync_api import expect

from tests.support import desk
from tests.support.clock import STOP_THE_CLOCK
from tests.support.servers import PASSWORD
from tests.support.upstreams.fakes import HttpFake
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}

# Any request that a press has started is seen before this one is answered.
ROUND_TRIP = "fetch('/whoami/').then(() => null)"


@pytest.fixture(scope="module")
def server(racing_servers):
    return racing_servers({"desk.py": desk.SOURCE})


def posts_of(page):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    return posts


def press_twice(page, control, once_it_has, touch=False):
    """What was posted. The second press comes when the page has answered the first."""
    posts = posts_of(page)
    control.hover(trial=True)
    expect(control).to_be_enabled()
    box = control.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    press = page.touchscreen.tap if touch else page.mouse.click
    page.evaluate(STOP_THE_CLOCK)
    with page.expect_response(lambda response: response.request.method == "POST"):
        press(x, y)
    once_it_has()
    press(x + 1, y)
    page.evaluate(ROUND_TRIP)
    page.evaluate("delete performance.now")
    return posts


@pytest.mark.parametrize(("verb", "outcome"), [("Approve", "succeeded"), ("Deny", "denied")])
def test_a_double_click_decides_one_card(server, open_page, verb, outcome):
    agent = server.client()
    calls = [{"tool": "refund", "arguments": {"order": "A", "amount": n}, "wait": 0} for n in (1, 9999)]
    first, second = (agent.post("/api/v1/calls", json=call).json()["id"] for call in calls)
    page = open_page(server, "/approvals/")
    card = page.locator(f"#call-{first}")
    button = card.get_by_role("button", name=verb, exact=True)
    assert len(press_twice(page, button, expect(card).to_be_hidden)) == 1
    assert agent.get(f"/api/v1/calls/{first}?wait=30").json()["status"] == outcome
    assert agent.get(f"/api/v1/calls/{second}").json()["status"] == "pending"

    page.locator(f"#call-{second}").get_by_role("button", name="Deny").click()
    expect(page.locator(".approval")).to_have_count(0)


def test_a_double_click_removes_one_rule(server, open_page):
    first, second = (
        server.admin.post("/api/v1/rules", json={"effect": "deny", "tool": tool}).json()["id"]
        for tool in ("echo", "flaky")
    )
    page = open_page(server, "/rules/")
    gone = expect(page.locator(f"#rule-{first}")).to_be_hidden
    assert len(press_twice(page, page.get_by_label(f"Remove rule {first}"), gone)) == 1
    assert server.admin.delete(f"/api/v1/rules/{second}").is_success


def test_a_second_click_misses_what_a_toast_had_covered(server, open_page):
    rule = server.admin.post("/api/v1/rules", json={"effect": "deny", "tool": "echo"}).json()["id"]
    page = open_page(server, "/rules/")
    remove = page.get_by_label(f"Remove rule {rule}")
    page.evaluate("import('/static/toolhub/shell/toasts.js').then((it) => it.toast('No.', { error: true }))")
    dismiss = page.get_by_role("button", name="Dismiss")
    under, over = remove.bounding_box(), dismiss.bounding_box()
    shift = f"{under['x'] - over['x']}px {under['y'] - over['y']}px"
    page.locator("#toasts").evaluate("(toasts, shift) => (toasts.style.translate = shift)", shift)
    page.evaluate(STOP_THE_CLOCK)
    posts = posts_of(page)
    page.mouse.click(under["x"] + 10, under["y"] + 10)
    expect(dismiss).to_have_count(0)
    page.mouse.click(under["x"] + 11, under["y"] + 10)
    page.evaluate(ROUND_TRIP)
    assert posts == []
    assert server.admin.delete(f"/api/v1/rules/{rule}").is_success


def test_a_key_that_is_hit_twice_approves_one_card(server, open_page):
    agent = server.client()
    calls = [{"tool": "held", "arguments": {"n": n}, "wait": 0} for n in (1, 2)]
    first, second = (agent.post("/api/v1/calls", json=call).json()["id"] for call in calls)
    page = open_page(server, "/approvals/")
    posts = posts_of(page)
    page.keyboard.press("j")
    page.evaluate(STOP_THE_CLOCK)
    page.keyboard.press("a")
    expect(page.locator(f"#call-{second}")).to_be_focused()
    page.keyboard.press("a")
    page.evaluate(ROUND_TRIP)
    assert posts == [f"{server.url}/approvals/{first}/approve/"]
    assert server.admin.post(f"/api/v1/calls/{second}/deny").is_success


def test_calls_that_keep_coming_do_not_hold_back_deny_all(server, open_page):
    agent = server.client()
    page = open_page(server, "/approvals/")

    def hold(number):
        agent.post("/api/v1/calls", json={"tool": "held", "arguments": {"n": number}, "wait": 0})
        expect(page.locator("#backlog")).to_contain_text(f"{number} waiting")

    for number in range(1, 22):  # more than a page
        hold(number)
    button = page.get_by_role("button", name="Deny all")
    button.hover()
    expect(button).to_be_enabled()
    page.evaluate(STOP_THE_CLOCK)
    hold(22)
    page.mouse.down()
    page.mouse.up()
    page.get_by_role("button", name="Deny them all").press("Enter")
    expect(page.locator(".approval")).to_have_count(0)


def test_a_budgets_first_call_leaves_its_change_button_under_the_pointer(server, open_page):
    assert server.admin.put("/api/v1/budgets/team", json={"period": "day", "max_calls": 3}).is_success
    page = open_page(server, "/limits/")
    page.get_by_label("Change team").hover()
    expect(page.get_by_role("button", name="Reset team")).to_have_count(0)
    page.evaluate(STOP_THE_CLOCK)
    server.admin.post("/api/v1/calls", json={"tool": "echo", "budget_id": "team"})
    expect(page.get_by_role("button", name="Reset team")).to_be_visible()
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_role("dialog")).to_contain_text("Change a budget")


def test_a_button_that_comes_to_open_another_dialog_takes_no_click(server, open_page):
    page = open_page(server, "/limits/")
    button = page.get_by_role("button", name="New budget")
    button.hover()
    page.evaluate(STOP_THE_CLOCK)
    button.evaluate("(button) => (button.dataset.open = 'reset-budget')")
    page.mouse.down()
    page.mouse.up()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_double_click_flips_a_switch_once(server, open_page):
    page = open_page(server, "/tools/?q=close_account")
    switch = page.get_by_role("switch", name="close_account")
    assert len(press_twice(page, switch, expect(switch).not_to_be_checked)) == 1
    assert server.admin.get("/api/v1/tools/close_account").json()["enabled"] is False

    page.reload()
    posts = posts_of(page)
    page.evaluate(STOP_THE_CLOCK)
    switch.press("Enter")
    expect(switch).to_be_checked()
    expect(switch).not_to_contain_class("htmx-request")
    switch.press("Enter")
    page.evaluate(ROUND_TRIP)
    assert len(posts) == 1


@pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "finger"])
def test_a_double_click_accepts_one_definition(server, open_page, tmp_path, request, device):
    name = f"docs{len(device)}"
    upstream = HttpFake(tmp_path / "fake", "search")
    request.addfinalizer(upstream.stop)

    def described():
        return server.admin.get(f"/api/v1/upstreams/{name}").json()

    assert server.admin.post("/api/v1/upstreams", json={"name": name, "url": upstream.url}).is_success
    wait_until(lambda: described()["tools"])
    upstream.offer("search", "one", "two", "three")
    page = open_page(server, f"/upstreams/{name}/", **device)
    page.get_by_role("button", name="Reconnect").click()
    changes = page.locator(".change")
    expect(changes).to_have_count(3)
    accept = changes.first.get_by_role("button", name="Accept")
    assert len(press_twice(page, accept, lambda: expect(changes).to_have_count(2), bool(device))) == 1
    assert described()["held"] == 2


@pytest.mark.parametrize("hurry", ["click", "enter"])
def test_a_form_that_is_sent_twice_acts_once_and_shows_no_error(server, open_page, hurry):
    page = open_page(server, "/states/")
    held = []
    page.route("**/save/", lambda route: held.append(route))
    page.get_by_role("button", name="Save the current state").click()
    page.get_by_label("Name", exact=True).fill(hurry)
    save = page.get_by_role("button", name="Save", exact=True)
    for _ in range(2):
        save.click() if hurry == "click" else page.keyboard.press("Enter")
    page.evaluate(ROUND_TRIP)
    held[0].continue_()
    expect(page.locator("main").get_by_role("link", name=hurry, exact=True)).to_be_visible()
    assert len(held) == 1
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_plain_form_is_sent_once_too(server, open_page):
    page = open_page(server)
    page.goto("/password/")
    for label in ("Current password", "New password", "Repeat it"):
        page.get_by_label(label).fill(f"not {PASSWORD}")
    # A page that is leaving cannot be asked, so both presses come from inside it, and are counted there.
    page.evaluate("""() => {
        addEventListener("submit", (event) => event.defaultPrevented || (sessionStorage.sent += "."));
        sessionStorage.sent = "";
        for (const _ of [1, 2]) document.querySelector("main form").requestSubmit();
    }""")
    expect(page.get_by_text("That is not your current password.")).to_be_visible()
    assert page.evaluate("sessionStorage.sent") == "."
