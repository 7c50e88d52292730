"""Reading the dashboard's pages and addresses without a browser."""

import re
from html import unescape
from html.parser import HTMLParser

from asgiref.sync import async_to_sync
from django.urls import URLResolver, get_resolver


class _Text(HTMLParser):
    def __init__(self, element_id):
        super().__init__()
        self.element_id = element_id
        self.tag = None
        self.depth = 0
        self.parts = []

    def handle_starttag(self, tag, attributes):
        if self.tag is None and dict(attributes).get("id") == self.element_id:
            self.tag = tag
            self.depth = 1
        elif self.depth and tag == self.tag:
            self.depth += 1

    def handle_endtag(self, tag):
        if self.depth and tag == self.tag:
            self.depth -= 1

    def handle_data(self, text):
        if self.depth:
            self.parts.append(text)


def body(reply):
    """The whole text of a page or of a download, without a byte order mark."""

    async def gathered():
        return b"".join([piece async for piece in reply]).decode("utf-8-sig")

    return async_to_sync(gathered)() if reply.streaming else reply.text


def text_of(reply, element_id="main"):
    """The words in the element with that id."""
    parser = _Text(element_id)
    parser.feed(reply.text)
    assert parser.tag, f"The page has no #{element_id}."
    return re.sub(r" ([,.])", r"\1", " ".join(" ".join(parser.parts).split()))


def warning(reply):
    """The markup of the warning that stopped an action."""
    assert (reply.status_code, "data-warning" in reply.text) == (409, True), reply.text
    return unescape(reply.text)


def routes(patterns=None, prefix="/"):
    """Each route of the dashboard with its view, as the URLconf has them. Django's admin is left out."""
    for each in get_resolver("toolhub.web.urls").url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        else:
            yield route, each.callback
