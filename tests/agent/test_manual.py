import re
from pathlib import Path

import pytest

from toolhub import Agent, ToolManager
from toolhub.runtime.listeners import KINDS

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.mark.parametrize("model", ["openai"], indirect=True)
@pytest.mark.parametrize("environment", ["production", "development"])
def test_the_examples_run_as_one_script(hub, model, monkeypatch, capsys, environment):
    create = Agent.create
    monkeypatch.setattr(
        Agent, "create", lambda *given, **options: create(*given, **options, base_url=model.url)
    )
    monkeypatch.setenv("APP_ENV", environment)
    model.says(*[[("weather", {"city": "Paris"})], "It is clear."] * 2)

    script = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL))
    exec(compile(script, PAGE.name, "exec"), {})

    assert capsys.readouterr().out == "It is clear.\nTool 'purge' is off: this agent has it switched off.\n"
    assert model.turns == []


def test_every_method_and_event_is_in_the_manual():
    names = [name for name in vars(ToolManager) if not name.startswith("_")]
    assert [
        name for name in (*names, *KINDS) if not re.search(rf"`(await )?{name}\b", PAGE.read_text())
    ] == []
