"""The manual is complete, its links lead somewhere, and its first steps work as written."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.hooks.events import Hooks, shell
from toolhub.api.routes import PREFIX, document
from toolhub.cli.main import COMMANDS, load_command

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def page(name):
    return PAGES[ROOT / "docs" / f"{name}.md"]


@pytest.mark.slow
def test_the_first_ten_minutes_work_as_written(start_server):
    readme_plugin = re.search(r"```python\n(.*?)```", PAGES[ROOT / "README.md"], re.DOTALL)[1]
    server = start_server({"readme.py": readme_plugin})
    assert server.admin.get("/api/v1/tools/refund").json()["requires_approval"]
    (server.folder / "plugins" / "readme.py").unlink()

    steps = "".join(re.findall(r"```sh\n(.*?)```", page("start"), re.DOTALL))
    # A comment after a call or a listing is something that it prints.
    checked, count = re.subn(
        r"(?m)^(call .*|toolhub (?:approval|tool) .*)  # (.*)$", r"\1 | grep -F '\2'", steps
    )
    assert count == 5
    server.env["PATH"] = f"{Path(sys.executable).parent}:{server.env['PATH']}"
    server.run(["bash", "-exc", checked.replace("http://127.0.0.1:8000", f"--noproxy '*' {server.url}")])


def test_every_command_is_documented():
    for name in COMMANDS:
        row = re.search(rf"(?m)^\| `{name}` \|(.*?)\|", page("cli"))
        assert set(re.findall("`(.*?)`", row[1])) == set(getattr(load_command(name), "commands", ()))


def test_every_route_is_documented():
    paths = [f"`/{path.removeprefix(PREFIX)}`" for path in document()["paths"]]
    assert [path for path in paths if path not in page("rest")] == []


def test_every_variable_is_documented():
    source = "".join(path.read_text() for path in ROOT.glob("toolhub/**/*.py"))
    variables = set(re.findall(r"TOOLHUB_[A-Z_]+", source))
    assert [name for name in variables if name not in page("settings") + page("builtins")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        target = (path.parent / file).resolve() if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", PAGES[target])
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readmes_lines_for_a_coding_agent_work_as_written(cli, api):
    (block,) = [
        each
        for each in re.findall(r"```sh\n(.*?)```", PAGES[ROOT / "README.md"], re.DOTALL)
        if "hook" in each
    ]
    printed = []
    for line in block.splitlines():
        for command in line.partition("#")[0].split("|"):
            done = cli(*["piped" if word == "-" else word for word in command.split()[1:]])
            assert done.exit_code == 0, done.output
            Path("piped").write_text(done.stdout)
        printed.append(done.stdout)
    key, _, settings = printed
    laptop = api("agent")
    laptop.headers["Authorization"] = f"Bearer {key.strip()}"
    assert "secrets" in Hooks(laptop, None).denial(shell("claude-code", "cat .env"))
    assert "PreToolUse" in json.loads(settings)["hooks"]
