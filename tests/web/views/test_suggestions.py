import html
import re

from toolhub.core.sentences.words import in_words
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import accounts


def cards(client, path="/suggestions/"):
    """What each card's buttons post, by its title."""
    found = re.findall(r'(?s)<h3>(.*?)</h3>.*?data-toasts>\s*<input[^>]*value="(.*?)"', client.get(path).text)
    return {html.unescape(title): {"ids": ids} for title, ids in found}


def test_an_empty_page_says_what_will_appear(read, settings):
    assert "After people have approved 20" in read("/suggestions/")
    settings.TOOLHUB_RETENTION_DAYS = 7
    assert "keeps calls for only 7 days" in read("/suggestions/")


def test_each_kind_is_shown_tried_applied_and_undone(
    hub, register, key, decide, call_all, advance, admin, read
):
    register("idle", namespace="attic")
    advance(31 * 86_400)
    admin.force_login(admin.user, "django.contrib.auth.backends.ModelBackend")
    register(requires_approval=True), register("save", access="write")
    decide(bot := key(), [{"order": f"<b>{number}"} for number in range(20)])
    decide(key("rogue"), [{"n": number} for number in range(10)], "deny")
    call_all([CallRequest("save", {}, bot)])

    words = read("/suggestions/")
    assert 'Only when order is one of "<b>0" ,' in words
    assert "Hardly any order came twice, and this rule passes only repeats." in words
    editor = html.unescape(
        re.search(r'href="(/rules/new/[^"]+)">Try it for any order', admin.get("/suggestions/").text)[1]
    )
    test = html.unescape(re.search(r'(?s)<textarea[^>]*name="test".*?>\s*(.*?)</', admin.get(editor).text)[1])
    assert in_words(test).startswith("order is given")

    shown = cards(admin)
    effects = [
        "1 more would have been held",
        "10 more would have been denied",
        "20 more would have run at once",
    ]
    for (title, posted), effect in zip(shown.items(), [*effects, *["none would change"] * 2], strict=True):
        assert effect in admin.post("/suggestions/what-if/", posted).text
        answer = admin.post("/suggestions/apply/", posted).json()
        assert answer["message"] == f"Applied: {title}."
        assert list(cards(admin, "/suggestions/?state=applied")) == [title]
        assert "admin has already applied" in admin.post("/suggestions/apply/", posted).text
        assert "has changed" in admin.post("/suggestions/what-if/", posted).text
        assert admin.post(answer["undo"]["path"], answer["undo"]["values"]).status_code == 200
    assert cards(admin) == shown


def test_a_namespace_is_one_card_which_applies_whole_or_not_at_all(
    hub, operator, register, advance, visitor, call
):
    for number in range(6):
        register(f"old{number}", namespace="attic")
    register("zebra", namespace="zoo")
    advance(31 * 86_400)
    client = visitor("operator")
    accounts.change_person(hub.database, operator, client.user.pk, namespaces=["attic"])
    assert "zebra" not in client.get("/suggestions/").text
    assert len(cards(client, "/suggestions/?kind=unused&namespace=attic")) == 6

    stale = cards(client)["Switch off 6 tools in attic"]
    call(tool="old0")
    assert "Nothing was changed" in client.post("/suggestions/apply/", stale).text
    posted = cards(client)["Switch off 5 tools in attic"]
    client.post("/suggestions/dismiss/", posted)
    assert (cards(client), list(cards(client, "/suggestions/?state=dismissed").values())) == ({}, [posted])
    client.post("/suggestions/restore/", posted)
    client.post("/suggestions/apply/", posted)
    assert [call(tool=name).status for name in ("old0", "old1", "old5")] == [
        "succeeded",
        "refused",
        "refused",
    ]
    assert 'hx-post="/suggestions/undo' not in visitor("viewer").get("/suggestions/?state=applied").text
