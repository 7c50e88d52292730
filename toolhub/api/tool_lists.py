"""Lists of tools as JSON. Each is built once for a revision and an audience, and never on the event loop."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from ninja.responses import NinjaJSONEncoder

from toolhub.api import shapes
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import govern
from toolhub.core.policy.timers import timers_ended
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.pacing import paced
from toolhub.runtime.offers.service import offers_of
from toolhub.store.queries.tool_use import last_called


def encoded(value: Any) -> bytes:
    """As Ninja would."""
    return json.dumps(value, cls=NinjaJSONEncoder).encode()


def page_of(items: Iterable[bytes], **rest: Any) -> bytes:
    return _joined(((item,) for item in items), **rest)


def _joined(items: Iterable[tuple[bytes, ...]], **rest: Any) -> bytes:
    """Each item comes in pieces, so that a list of many megabytes is copied only once."""
    pieces = [piece for item in items for piece in (b", ", *item)]
    return b"".join([b'{"items": [', *pieces[1:], b"], ", encoded({"next": None, **rest})[1:]])


def json_response(body: bytes) -> HttpResponse:
    return HttpResponse(body, content_type="application/json; charset=utf-8")


def for_agent(hub: Hub, agent: Caller, context: SelectionContext) -> bytes:
    offers = offers_of(hub)
    offer = offers.offer(agent, context)
    catalog, now = hub.catalog, timezone.now()

    def build() -> bytes:
        known = (each for each in paced(offer.governed) if each.name in catalog.tools)
        return page_of(encoded(shapes.Tool.of(catalog, each, now, agent)) for each in known)

    return offers.bodies.get(("agent", offer.digest), (offer.lineup_number, _version(catalog, now)), build)


def found_for_agent(hub: Hub, agent: Caller, context: SelectionContext, query: str, limit: int) -> bytes:
    found = offers_of(hub).found(agent, context, query, limit)
    catalog, now = hub.catalog, timezone.now()
    known = (each for each in paced(found) if each.name in catalog.tools)
    return page_of(encoded(shapes.Tool.of(catalog, each, now, agent)) for each in known)


def for_reader(hub: Hub, reader: Caller, scripts: bool) -> bytes:
    """When a tool was last called changes with no revision, so that alone is added for each request."""
    offers, catalog, now = offers_of(hub), hub.catalog, timezone.now()
    names = offers.declared(catalog, reader, scripts=scripts).in_order

    def unfinished(name: str) -> bytes:
        shape = shapes.Tool.of(catalog, govern(catalog, name), now, reader)
        return encoded(shape.model_dump(exclude={"last_called_at"}))[:-1] + b', "last_called_at": '

    audience, version = (reader.namespaces, scripts), _version(catalog, now)
    starts = offers.items.get(audience, version, lambda: list(map(unfinished, paced(names))))
    ends = {name: encoded(at) + b"}" for name, at in paced(hub.read(last_called).items())}
    return _joined(
        (start, ends.get(name, b"null}")) for name, start in paced(zip(names, starts, strict=True))
    )


def found_for_reader(hub: Hub, reader: Caller, scripts: bool, query: str, limit: int) -> bytes:
    offers, catalog, now = offers_of(hub), hub.catalog, timezone.now()
    names = offers.finder.ranked(query, offers.declared(catalog, reader, scripts=scripts).names, limit)
    used = hub.read(lambda: last_called(names))
    return page_of(
        encoded(shapes.Tool.of(catalog, govern(catalog, name), now, reader, used.get(name)))
        for name in paced(names)
    )


def _version(catalog: Catalog, now: datetime) -> object:
    """People can change with no event, and a tool's `warning` counts them."""
    return catalog.revision, catalog.people, timers_ended(catalog, now)
