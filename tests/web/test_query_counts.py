"""A page asks the database as often for a large hub as for a small one."""

from contextlib import suppress

from django.db import connection
from django.test.utils import CaptureQueriesContext

from toolhub import BreakerConfig, Tool
from toolhub.core.errors import ToolFailedError


def test_pages_make_a_fixed_number_of_queries(hub, visitor):
    admin = visitor()
    paths = [
        "/",
        "/tools/",
        "/tools/?sort=calls&state=off",
        "/tools/tool0/",
        "/calls/",
        "/runs/",
        "/breakers/",
        "/audit/",
        "/audit/?tool=tool0",
    ]

    def counts_with(size):
        options = {"breaker": BreakerConfig(failure_threshold=1)}
        tools = [
            Tool(f"tool{n}", "", None, lambda _: 1 / 0, namespace=f"group{n}", **options) for n in range(size)
        ]
        hub.provide("plugin:many", tools)
        for tool in tools[size // 2 :]:
            with suppress(ToolFailedError):
                hub.tools.execute_sync(tool.name, {})
            hub.tools.disable(tool.name)
        counts = {}
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                assert admin.get(path).status_code == 200
            counts[path] = len(queries)
        return counts

    assert counts_with(2) == counts_with(20)
