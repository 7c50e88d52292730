"""`web_search`, through SearXNG or Brave Search."""

import html
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from toolhub.core.secrets.masking import MASK
from toolhub.core.tools.tool import Tool, tool

if TYPE_CHECKING:
    import httpx2

_SECONDS = 20


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip().rstrip("/")


def web_search(
    query: Annotated[str, Field(max_length=400, pattern=r"\S")],
    max_results: Annotated[int, Field(ge=1, le=20)] = 5,
) -> dict[str, Any]:
    """Search the web. Gives each result's title, url and snippet."""
    found = _searxng(query) if _setting("TOOLHUB_SEARXNG_URL") else _brave(query, max_results)
    return {"error": found} if isinstance(found, str) else {"query": query, "results": found[:max_results]}


def _searxng(query: str) -> list[dict[str, str]] | str:
    url = _setting("TOOLHUB_SEARXNG_URL").removesuffix("/search") + "/search"
    reply = _get("SearXNG", url, {"q": query, "format": "json"}, {})
    if reply.status_code == 403:
        return "SearXNG answered 403. Add json to search.formats in its settings.yml."
    if not reply.is_success:
        return f"SearXNG answered {reply.status_code} {reply.reason_phrase}."
    answer = _json("SearXNG", reply)
    if not answer.get("results") and (silent := answer.get("unresponsive_engines")):
        return "SearXNG found nothing, and these engines failed: " + ", ".join(
            f"{name} ({why})" for name, why in silent
        )
    return _results(answer, "content")


def _brave(query: str, count: int) -> list[dict[str, str]] | str:
    url = (_setting("TOOLHUB_BRAVE_URL") or "https://api.search.brave.com") + "/res/v1/web/search"
    parameters = {"q": query, "count": str(count), "text_decorations": "false"}
    key = os.environ["TOOLHUB_BRAVE_API_KEY"].strip()
    reply = _get("Brave Search", url, parameters, {"X-Subscription-Token": key})
    if not reply.is_success:
        detail = reply.reason_phrase
        with suppress(ValueError, LookupError, TypeError):  # a proxy in between answers in its own way
            detail = str(reply.json()["error"]["detail"]).replace(key, MASK)
        return f"Brave Search answered {reply.status_code}: {detail}"
    # With no results, the reply has no `web` at all.
    results = _results(_json("Brave Search", reply).get("web") or {}, "description")
    return [each | {key: html.unescape(each[key]) for key in ("title", "snippet")} for each in results]


def _results(answer: dict[str, Any], snippet: str) -> list[dict[str, str]]:
    return [
        {"title": each.get("title") or "", "url": each["url"], "snippet": each.get(snippet) or ""}
        for each in answer.get("results") or ()
        if each.get("url")
    ]


def _get(provider: str, url: str, parameters: dict[str, str], headers: dict[str, str]) -> "httpx2.Response":
    """A provider that is down raises, which its breaker counts."""
    import httpx2

    try:
        reply = httpx2.get(
            url, params=parameters, headers={"Accept": "application/json"} | headers, timeout=_SECONDS
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # The error's own text may quote the key, or a password in the address.
        raise ConnectionError(f"{provider} could not be reached ({type(error).__name__}).") from None
    if reply.is_server_error:
        raise ConnectionError(f"{provider} answered {reply.status_code} {reply.reason_phrase}.")
    return reply


def _json(provider: str, reply: "httpx2.Response") -> dict[str, Any]:
    try:
        return dict(reply.json())
    except (ValueError, TypeError):
        raise ConnectionError(
            f"{provider} answered {reply.status_code}, but not with a JSON object."
        ) from None


def web_search_tool() -> Tool:
    missing = None
    if url := _setting("TOOLHUB_SEARXNG_URL"):
        if not url.startswith(("http://", "https://")):
            missing = "TOOLHUB_SEARXNG_URL must start with https:// or http://"
    elif not _setting("TOOLHUB_BRAVE_API_KEY"):
        missing = "set TOOLHUB_SEARXNG_URL or TOOLHUB_BRAVE_API_KEY"
    return tool(web_search, category="research", annotations={"readOnlyHint": True}, needs_setup=missing)
