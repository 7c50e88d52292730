import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from toolhub import Tool


def test_the_page_shows_the_verdict_and_the_selection(shop_plugin, visitor, key):
    key()
    html = (
        visitor("viewer")
        .get("/why/", {"tool": "search", "caller": "bot", "custom": '{"role": "admin"}'})
        .text
    )

    assert "A call would wait for approval." in html
    assert "This key is not trusted" in html
    assert (
        html.index("candidate-refund")
        < html.index("candidate-search")
        < html.index("Left out")
        < html.index("candidate-purge")
    )


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"tool": "refnd"}, "Did you mean &#x27;refund&#x27;?"),
        ({"caller": "<b>"}, "is named &#x27;&lt;b&gt;&#x27;"),
        ({"custom": "{"}, "Custom is not JSON"),
        ({"custom": "[]"}, "Custom must be a JSON object"),
        ({"token_budget": "many"}, "token_budget"),
        ({"tool": "refund", "arguments": "{"}, "Arguments is not JSON"),
    ],
)
def test_a_faulty_question_is_explained_in_place(shop_plugin, visitor, query, said):
    reply = visitor("viewer").get("/why/", query)
    assert reply.status_code == 200
    assert said in reply.text


def test_many_tools_make_no_more_queries_and_a_short_page(hub, shop_plugin, visitor):
    client = visitor("viewer")

    def visit():
        with CaptureQueriesContext(connection) as queries:
            return client.get("/why/?tool=refund").text, len(queries)

    _, few = visit()
    hub.provide("plugin:many", [Tool(f"tool{number}", execute=print) for number in range(150)])
    html, many = visit()

    assert many == few
    assert "and 52 more" in html
    assert "1\N{EN DASH}100 of 152 offered" in html
    rest = client.get("/why/?tool=refund&offered_page=2").text
    assert len(set(re.findall(r'id="candidate-(tool\d+)"', html + rest))) == 150
