import asyncio

import pytest

from tests.support.waiting import eventually
from toolhub.core.policy.callers import local_caller
from toolhub.store.models import Call


@pytest.fixture
def operator():
    return local_caller("cli:operator", "operator")


@pytest.fixture
def runs():
    """The arguments of each run of the tools that `register` adds."""
    return []


@pytest.fixture
def register(hub, runs):
    """Register a tool that notes its runs, raises on `fail`, and returns `answer` or its arguments."""
    from toolhub import Tool

    async def work(arguments):
        runs.append(arguments)
        if arguments.get("fail"):
            raise RuntimeError("it broke")
        return arguments.get("answer", arguments)

    def register(name="work", parameters=None, manager=None, **options):
        return (manager or hub.tools).register(Tool(name, "Work.", parameters, work), **options)

    return register


@pytest.fixture
def held(hub):
    """Start a call that needs approval, and give its task and its pending row."""

    async def held(name="work", arguments=None, manager=None, **options):
        pending = Call.objects.filter(status="pending")
        before = hub.read(lambda: list(pending.values_list("id", flat=True)))
        task = asyncio.create_task((manager or hub.tools).execute(name, arguments or {}, **options))
        return task, await eventually(lambda: pending.exclude(id__in=before).first())

    return held


@pytest.fixture
def rows(hub):
    return lambda **filters: hub.read(lambda: list(Call.objects.filter(**filters).order_by("id")))
