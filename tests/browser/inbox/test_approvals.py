import pytest
from playwright.sync_api import expect

from tests.support.buttons import button
from tests.support.waiting import wait_until

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def page(open_page, server, agent):
    return open_page(server, "/approvals/")


def hold(page, agent, count):
    """The ids of new waiting calls, and their cards."""
    ids = [agent.start("held", {"n": n}) for n in range(count)]
    expect(page.get_by_role("article")).to_have_count(count)
    return ids, [page.locator(f"#call-{each}") for each in ids]


def test_a_card_appears_by_itself_and_its_decision_answers_the_waiting_request(page, server, agent):
    card = page.get_by_role("article")
    answer = agent.waiting("file_write", {"path": "yes.txt", "content": "hello"})
    expect(card).to_contain_text("Still waiting for the answer")
    assert not (server.workspace / "yes.txt").exists()
    button(card, "Approve").click()
    assert (answer.result()["status"], answer.result()["result"]["path"]) == ("succeeded", "yes.txt")
    assert (server.workspace / "yes.txt").read_text() == "hello"
    expect(card).to_have_count(0)

    answer = agent.waiting("file_write", {"path": "no.txt", "content": "hello"})
    card.get_by_label("Reason").fill("Not that file")
    page.mouse.move(0, 0)
    button(card, "Deny").click()
    assert answer.result()["status"] == "denied"
    assert "Not that file" in answer.result()["error"]["message"]
    assert not (server.workspace / "no.txt").exists()


def test_text_focus_and_caret_stay_while_cards_come_and_go(page, server, agent):
    ids, cards = hold(page, agent, 2)
    reason = cards[1].get_by_label("Reason")
    reason.focus()
    page.keyboard.type("too much")
    page.keyboard.press("Home")
    server.admin.post(f"/api/v1/calls/{ids[0]}/deny")
    later = agent.start("held", {"n": "later"})
    expect(cards[0]).to_have_count(0)
    expect(page.locator(f"#call-{later}")).to_be_visible()
    page.keyboard.type("far ")
    expect(reason).to_have_value("far too much")

    # Its own card is decided elsewhere: the letters that follow must not become shortcuts.
    server.admin.post(f"/api/v1/calls/{ids[1]}/deny")
    expect(cards[1]).to_have_attribute("data-gone", "")
    page.keyboard.type("jam ")
    expect(reason).to_have_value("far jam too much")
    page.keyboard.press("Enter")
    expect(cards[1].get_by_role("alert")).to_contain_text("already denied by")
    assert agent.get(later, wait=0)["status"] == "pending"


def test_a_push_does_not_move_the_button_under_the_pointer(page, server, agent):
    ids, cards = hold(page, agent, 3)
    approve = button(cards[1], "Approve")
    approve.hover()
    place = approve.bounding_box()
    server.admin.post(f"/api/v1/calls/{ids[0]}/deny")
    expect(page.locator("#backlog")).to_contain_text("2 waiting")
    assert approve.bounding_box() == place
    page.mouse.down()
    page.mouse.up()
    assert [agent.get(ids[1])["status"], agent.get(ids[2], wait=0)["status"]] == ["succeeded", "pending"]


def test_the_editor_works_from_the_moment_that_it_opens(page, agent):
    (call_id,), (card,) = hold(page, agent, 1)
    page.locator("#editor").evaluate(
        """(editor) => editor.addEventListener("focusin", () => {
            queueMicrotask(() => editor.querySelector("form").requestSubmit());
        }, { once: true })"""
    )
    card.get_by_role("button", name="Edit").click()
    assert agent.get(call_id, wait=10)["status"] == "succeeded"
    expect(page).to_have_url("/approvals/")


def test_the_inbox_is_cleared_by_keyboard_alone(page, agent):
    ids, cards = hold(page, agent, 6)
    keys = page.keyboard
    keys.type("aja")  # the first letter has no card to act on
    expect(cards[1]).to_be_focused()
    keys.type("dNo thanks\n")
    expect(cards[2]).to_be_focused()
    keys.press("e")
    expect(page.locator("#editor").get_by_role("textbox").first).to_be_focused()
    keys.press("Control+a")
    keys.type("42")
    keys.press("Control+Enter")
    expect(cards[3]).to_be_focused()
    keys.type("xjx")
    expect(page.locator("#selection")).to_contain_text("2 selected")
    late = []  # the answer comes after the push, while the next reason is being typed
    approving = page.locator("#approve-selected").get_attribute("hx-post")
    page.route(f"**{approving}", lambda route: late.append((route, route.fetch())))
    keys.press("Shift+A")
    wait_until(lambda: page.get_by_role("article").count() == 1 and late)
    keys.press("Shift+X")
    keys.press("Shift+D")
    keys.type("The ")
    route, answer = late.pop()
    route.fulfill(response=answer)
    expect(page.locator("#selected-count")).to_have_text("1 selected")
    keys.type("rest\n")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    expect(page.locator("#selection")).to_be_hidden()
    outcomes = [call["result"] or call["error"]["message"].partition(": ")[2] for call in map(agent.get, ids)]
    assert outcomes == [{"n": 0}, "No thanks", {"n": 42}, {"n": 3}, {"n": 4}, "The rest"]


def test_an_edit_survives_a_slip_and_leaves_the_other_arguments_exact(page, agent):
    untouched = {
        "text": "\nfirst\r\nsecond ",
        "crlf": "\r\na\r\n",
        "big": 2**70,
        "one": 1.0,
        "tag": "</textarea><b>",
    }
    call_id = agent.start("held", {"amount": 250} | untouched)
    button(page, "Edit").click()
    editor = page.get_by_role("dialog")
    editor.get_by_label("amount").fill("2o")
    button(editor, "Approve as edited").click()
    expect(editor.get_by_role("alert")).to_contain_text("'amount' must be a number")
    editor.get_by_label("amount").fill("20")
    button(editor, "Approve as edited").click()
    expect(editor).to_be_hidden()
    assert repr(agent.get(call_id)["result"]) == repr({"amount": 20} | untouched)


def test_secrets_are_in_the_page_only_while_they_are_revealed(page, agent):
    agent.start("refund", {"order": "<img src=x>", "amount": 1, "card": "4242424242424242"})
    expect(page.get_by_role("article")).to_contain_text("<img src=x>")
    assert "4242424242424242" not in page.content()
    button(page, "Reveal secrets").click()
    expect(page.get_by_role("dialog")).to_contain_text("4242424242424242")
    page.keyboard.press("Escape")
    expect(page.locator("#secrets-body")).to_be_empty()


def test_allowing_for_an_hour_spares_the_next_call(page, agent):
    (call_id,), (card,) = hold(page, agent, 1)
    button(card, "Allow for an hour").click()
    expect(page.locator("#warning")).to_contain_text("any arguments and any amount")
    button(page, "Approve and allow").click()
    expect(page.locator("#toasts")).to_contain_text("use held for an hour")
    assert agent.get(call_id)["status"] == "succeeded"
    assert agent.post("held", {"n": "next"}).json()["status"] == "succeeded"


def test_a_flood_is_denied_across_pages(page, agent):
    ids = [agent.start("held", {"n": n}) for n in range(22)]
    expect(page.locator("#backlog")).to_contain_text("22 waiting")
    button(page, "Deny all…").click()
    button(page, "Deny them all").click()
    expect(page.locator("#toasts")).to_contain_text("Denied 22 calls.")
    assert agent.get(ids[-1])["status"] == "denied"


def test_a_phone_approves_from_a_calls_own_page(open_page, server, agent):
    call_id = agent.start("held", {"url": "https://example.com/" + "x" * 300, "y" * 200: 1})
    page = open_page(server, f"/calls/{call_id}/", **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert button(page, "Approve").bounding_box()["height"] >= 44
    # A push that comes between a scroll and its event takes the button for a newcomer, and holds it back.
    button(page, "Approve").scroll_into_view_if_needed()
    page.evaluate("new Promise(requestAnimationFrame)")
    button(page, "Approve").tap()
    expect(page.locator("#timeline")).to_contain_text("Succeeded after")
    expect(page.locator("#result")).to_contain_text("https://example.com/")


@pytest.mark.parametrize("stray_mouse", [False, True])
def test_a_tap_on_a_card_that_has_just_moved_is_ignored(open_page, server, agent, stray_mouse):
    page = open_page(server, "/approvals/", **PHONE)
    if stray_mouse:
        page.mouse.move(1, 1)
    ids, cards = hold(page, agent, 2)
    page.evaluate(
        "() => { const now = performance.now(); window.later = 0; performance.now = () => now + later; }"
    )
    server.admin.post(f"/api/v1/calls/{ids[0]}/deny")
    expect(cards[0]).to_have_count(0)
    button(cards[1], "Approve").tap()
    page.evaluate("later = 1000")
    button(cards[1], "Deny").tap()
    assert agent.get(ids[1])["status"] == "denied"
