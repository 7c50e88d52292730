"""The ready-made rule against the commonest harm: an agent reads a stranger's text, then writes or sends."""

from toolhub.core.policy.catalog import ToolEntry
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.tools.access_proposals import words_of

TAG = "untrusted"
TEST = f'access != "read" && earlier.exists(e, "{TAG}" in e.tags)'
REASON = "It may write or send, and this run has read text from strangers"

_OUTSIDE = {
    "fetch",
    "browse",
    "browser",
    "crawl",
    "scrape",
    "download",
    "navigate",
    "web",
    "http",
    "url",
    "rss",
}
_OTHERS_TEXT = {"mail", "email", "gmail", "inbox", "message", "comment", "issue", "ticket", "tweet", "slack"}
_CHANGES = {"send", "post", "reply", "write", "create", "add", "update", "edit", "delete", "remove", "close"}
_LOCAL = {"file", "node", "code", "memory"}
_CATEGORIES = {"research", "web", "search", "browser", "mail", "email"}


def ready_made(namespace: str = "") -> Rule:
    return Rule(Effect.ASK, namespace=namespace, test=TEST, reason=REASON)


def why_untrusted(entry: ToolEntry) -> str:
    """Why a tool seems to bring in strangers' text, or nothing. It is a guess, for a person to confirm."""
    declaration = entry.declaration or {}
    hints = declaration.get("annotations") or {}
    if (is_open := hints.get("openWorldHint")) is not None:
        return "it says that it reaches the outside world" if is_open is True else ""
    if (category := entry.settings.category or "").lower() in _CATEGORIES:
        return f"its category is {category}"
    names = set(words_of(entry.name))
    words = names | {word.removesuffix("s") for word in names}
    telling = words & _OUTSIDE
    if not words & _CHANGES:
        telling |= words & (_OTHERS_TEXT if words & _LOCAL else {*_OTHERS_TEXT, "search"})
    if telling:
        return f"its name has “{min(telling)}”"
    arguments = declaration.get("parameters", {}).get("properties", {})
    return "it takes a web address" if {"url", "urls"} & {*arguments} else ""
