import os

import pytest

from tests.support.models import ScriptedModel
from toolhub import Agent


@pytest.fixture(autouse=True)
def _no_provider_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
        monkeypatch.delenv(name)


@pytest.fixture(params=["openai", "openai-responses", "anthropic"])
def model(request):
    with ScriptedModel(request.param) as model:
        yield model


@pytest.fixture
def create(hub, model):
    return lambda *tools, named="scripted", **options: Agent.create(
        model.connector, named, tools, base_url=model.url, **options
    )
