"""What a governed function's caller gets under a `redact` rule."""

import traceback

import pytest

from toolhub_client import Client, ToolhubError

CARD = "4111 1111 1111 1111"


@pytest.fixture(autouse=True)
def _rule(app):
    app.api("POST", "/rules", effect="redact", caller=app.name, hide=["card"])


def fail(message):
    raise KeyError(message)


def test_a_result_and_an_exception_come_back_hidden(client):
    assert client.governed(lambda: {"card": CARD}, name="look_up")() == {"card": "[hidden]"}
    with pytest.raises(ToolhubError, match=r"KeyError: '\[hidden\]'") as caught:
        client.governed(fail)(CARD)
    assert "4111" not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(KeyError):
        client.governed(fail)("nothing to hide")


def test_the_end_of_a_message_that_the_hub_was_not_sent_is_left_out(client):
    with pytest.raises(ToolhubError) as caught:
        client.governed(fail)(f"{'x' * 10_000} {CARD}")
    assert "4111" not in "".join(traceback.format_exception(caught.value))


def test_a_rule_that_comes_while_the_tool_runs_hides_its_exception(app, client):
    def late():
        app.api("POST", "/rules", effect="redact", caller=app.name, hide=["email"])
        fail("ann@example.com")

    for rule in app.api("GET", "/rules")["items"]:
        if app.name in rule["caller"]:
            app.api("DELETE", f"/rules/{rule['id']}")
    with pytest.raises(ToolhubError, match="hidden"):
        client.governed(late)()


def test_what_the_hub_has_not_seen_is_withheld(app, proxy):
    proxy.intercept = lambda each: (500, b"") if each.is_outcome else each.forward()
    with Client(proxy.url, app.key, retry_seconds=0.05) as client:
        assert "withheld" in client.governed(lambda: CARD, name="look_up")()["error"]
        with pytest.raises(ToolhubError, match="withheld"):
            client.governed(fail)(CARD)
