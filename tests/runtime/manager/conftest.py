import pytest

from toolhub import Agent


@pytest.fixture
def new_agent(hub):
    return lambda *tools, **options: Agent.create("openai", "unused", tools, **options)


@pytest.fixture(params=["hub", "agent"])
def tools(request, hub, new_agent):
    """Each kind of ToolManager."""
    return hub.tools if request.param == "hub" else new_agent().tools


@pytest.fixture
def add(register, tools):
    return lambda name="work", **options: register(name, manager=tools, **options)


@pytest.fixture
def hear():
    """`hear(manager, *kinds)` gives a list that fills with each event's kind and name."""

    def hear(manager, *kinds):
        heard = []
        for kind in kinds:
            manager.on(kind, lambda event: heard.append((event.kind, event.name)))
        return heard

    return hear
