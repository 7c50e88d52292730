import asyncio
import html
import re

import pytest

from tests.support.desk import plugin
from tests.support.waiting import wait_until
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls.keys import create_key
from toolhub.store.models import Call


@pytest.fixture
def send(hub):
    """Make a call to the desk's tools with a key, and give its row once it waits or has ended."""
    hub.provide("plugin:desk", plugin.tools)

    def send(tool, arguments=None, caller="bot", **options):
        if all(key.name != caller for key in hub.catalog.keys.values()):
            create_key(hub.database, SYSTEM, {"name": caller, "role": "agent"})
        key = next(key for key in hub.catalog.keys.values() if key.name == caller)
        request = CallRequest(tool, arguments or {}, key, **options)
        call = asyncio.run_coroutine_threadsafe(hub.calls.submit(request), hub.loop).result().call
        if tool == "close_account":
            wait_until(Call.objects.filter(parent_id=call.id, status="pending").exists)
            return call
        return wait_until(Call.objects.filter(id=call.id).exclude(status="running").first)

    return send


@pytest.fixture
def walk(admin):
    """Follow a list's "next" links, and give what `pattern` finds on each page."""

    def walk(path, pattern):
        pages = []
        while path:
            text = admin.get(path).text
            pages.append(re.findall(pattern, text))
            following = re.search(r'href="([^"]+)" rel="next"', text)
            path = following and path.partition("?")[0] + html.unescape(following[1])
        return pages

    return walk
