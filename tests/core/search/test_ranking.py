import pytest

from toolhub.core.policy.catalog import ToolEntry
from toolhub.core.search import index
from toolhub.core.search.index import Index
from toolhub.core.search.terms import terms
from toolhub.core.search.texts import texts_of

TOOLS = {
    "getUserById": "Fetch one account.",
    "list_users": "List every user, user group and user role. Unlike get user by id, it gives many.",
    "parseHTTPHeaders": "",
    "s3-upload": "Puts files in a bucket.",
    "git__push": "Send commits to GitHub.",
    "push_notice": "Push a push notice.",
    "weather": "查询城市的天气预报",
    "mail": "メールを送信します",
    "forecast": "พยากรณ์อากาศวันนี้",
    "dessert": "Prépare une crème brûlée.",
    "light_on": "Turn the light on.",
    "light_off": "Turn the light off.",
}


def indexed(tools):
    made = Index()
    for name, about in tools.items():
        made.put(name, texts_of(ToolEntry(name, declaration={"description": about, "settings": {}})))
    return made


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("getUserById", {"get", "user", "id"}),
        ("list-user_IDs", {"list", "user", "id"}),
        ("HTTPServer2go", {"http", "server", "2", "go"}),
        ("查询weather天气", {"查询", "天气", "weather"}),
    ],
)
def test_names_are_split_into_their_words(text, parts):
    assert parts <= set(terms(text))


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("getUserById", "getUserById"),
        ("get user by id", "getUserById"),
        ("http header", "parseHTTPHeaders"),
        ("Could you upload these for me?", "s3-upload"),
        ("putting a file", "s3-upload"),
        ("S3", "s3-upload"),
        ("push", "git__push"),
        ("github", "git__push"),
        ("sser", "dessert"),
        ("明天天气怎么样", "weather"),
        ("メール", "mail"),
        ("อากาศ", "forecast"),
        ("CREME", "dessert"),
        ("turn off the lights", "light_off"),
        ("turn on the lights", "light_on"),
    ],
)
def test_the_best_match_comes_first(query, best):
    assert indexed(TOOLS).ranked(query, frozenset(TOOLS), 1) == [best]


@pytest.mark.parametrize("query", ["", "  ", "?!", "\ud800\0", "zebra", "z " * 1000 + "weather"])
def test_a_query_with_no_known_word_in_its_start_finds_nothing(query):
    assert indexed(TOOLS).ranked(query, frozenset(TOOLS), 5) == []


def test_tools_that_are_not_searched_have_no_say_in_the_order():
    seen = {"one": "Red.", "two": "Green.", "three": "Green."}
    hidden = {f"red{number}": "Red." for number in range(9)}
    orders = [indexed(tools).ranked("red green", frozenset(seen), 5) for tools in (seen, seen | hidden)]
    assert orders == [["one", "three", "two"]] * 2


def test_a_word_that_most_tools_have_still_reorders_the_best(monkeypatch):
    monkeypatch.setattr(index, "_MOST_MATCHES", 3)
    monkeypatch.setattr(index, "_REORDERED", 2)
    tools = {"t1": "rare other", "t2": "rare common"} | {f"u{number}": "common" for number in range(5)}
    assert indexed(tools).ranked("common rare", frozenset(tools), 2) == ["t2", "t1"]


def test_a_removed_tool_leaves_nothing_behind():
    made = indexed(TOOLS)
    for name in TOOLS:
        made.remove(name)
    assert made._weights == made._names._by_short_name == made._names._squeezed == {}


def test_a_tag_finds_a_tool_and_does_not_push_it_down():
    made = indexed({"first": "An item.", "second": "An item."})
    declaration = {"description": "An item.", "settings": {"tags": ["urgent"]}}
    made.put("first", texts_of(ToolEntry("first", declaration=declaration)))
    both = frozenset({"first", "second"})
    assert (made.ranked("item", both, 5), made.ranked("urgent", both, 5)) == (["first", "second"], ["first"])
