import pytest

import toolhub

KEY = "brave-test-key"


@pytest.fixture
def searxng(load, site):
    return load(TOOLHUB_SEARXNG_URL=f"{site.url}/searx/")


@pytest.fixture
def brave(load, site):
    return load(TOOLHUB_BRAVE_URL=site.url, TOOLHUB_BRAVE_API_KEY=KEY)


def test_searxng_results_are_cut_to_the_number_asked_for(searxng, site, cards):
    found = [
        {"url": f"https://example.com/{n}", "title": f"T{n}", "content": None, "engine": "x"}
        for n in range(3)
    ]
    site.answers(200, {"query": "a&b é", "results": found, "answers": [], "unresponsive_engines": []})
    assert searxng("web_search", query="a&b é", max_results=2)["results"] == [
        {"title": f"T{n}", "url": f"https://example.com/{n}", "snippet": ""} for n in range(2)
    ]
    assert (site.seen[0].path, site.seen[0].query) == ("/searx/search", {"q": "a&b é", "format": "json"})
    assert cards == []


def test_searxng_tells_no_results_from_failure(searxng, site):
    site.answers(200, {"results": [], "unresponsive_engines": []})
    assert searxng("web_search", query="a")["results"] == []
    site.answers(200, {"results": [], "unresponsive_engines": [["duckduckgo", "CAPTCHA"]]})
    assert "duckduckgo (CAPTCHA)" in searxng("web_search", query="a")["error"]
    site.answers(403)
    assert "search.formats" in searxng("web_search", query="a")["error"]
    site.answers(429, b"Too Many Requests")
    assert "429" in searxng("web_search", query="a")["error"]


def test_brave_is_asked_with_its_key_and_its_text_is_unescaped(brave, site):
    found = {"title": "Q&amp;A", "url": "https://example.com/?a&amp", "description": "it&#x27;s"}
    site.answers(200, {"type": "search", "web": {"type": "search", "results": [found]}})
    assert brave("web_search", query="q")["results"] == [
        {"title": "Q&A", "url": found["url"], "snippet": "it's"}
    ]
    [request] = site.seen
    assert (request.path, request.query["count"]) == ("/res/v1/web/search", "5")
    assert request.headers["X-Subscription-Token"] == KEY
    site.answers(200, {"type": "search", "query": {"original": "q"}})
    assert brave("web_search", query="q")["results"] == []


def test_braves_errors_are_reported_without_the_key(brave, site):
    error = {"status": 422, "code": "SUBSCRIPTION_TOKEN_INVALID", "detail": f"The token {KEY} is invalid."}
    site.answers(422, {"type": "ErrorResponse", "error": error})
    assert brave("web_search", query="q") == {
        "error": "Brave Search answered 422: The token [hidden] is invalid."
    }
    site.answers(429, b"<html>Slow down</html>")
    assert brave("web_search", query="q") == {"error": "Brave Search answered 429: Too Many Requests"}


def test_a_provider_that_is_down_opens_the_breaker(hub, searxng, site, closed_port, monkeypatch):
    def fails(cause):
        with pytest.raises(toolhub.ToolFailedError, match=cause):
            searxng("web_search", query="q")

    site.answers(502)
    fails("answered 502")
    site.answers(200, b"<html>")
    fails("not with a JSON object")
    monkeypatch.setenv("TOOLHUB_SEARXNG_URL", f"http://127.0.0.1:{closed_port}")
    fails("could not be reached")
    assert hub.tools.get_circuit_breaker_states()["web_search"] == "open"
