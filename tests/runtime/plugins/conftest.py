import textwrap

import pytest

from toolhub.core.policy.callers import local_caller
from toolhub.runtime.plugins import controls

SHOP = """
from pathlib import Path

from toolhub import Plugin

plugin = Plugin({name!r}, version="1.0")

def note(word):
    with Path("notes.txt").open("a") as notes:
        print(word, {answer!r}, file=notes)

plugin.on_init(lambda: note("init"))
plugin.on_cleanup(lambda: note("cleanup"))

@plugin.tool(name={tool!r}, requires_approval={approval})
async def answer() -> str:
    note("run")
    return {answer!r}
"""


@pytest.fixture
def admin():
    return local_caller("cli:admin", "admin")


@pytest.fixture(scope="session")
def shop():
    """The source of a plugin whose one tool gives `answer`. Its hooks and runs are noted."""

    def shop(answer="one", name="shop", tool="ask", approval=False):
        return SHOP.format(answer=answer, name=name, tool=tool, approval=approval)

    return shop


@pytest.fixture
def save(tmp_path):
    def save(name, source):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source if isinstance(source, bytes) else textwrap.dedent(source).encode())
        return path

    return save


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.txt"
    return lambda: path.read_text().splitlines() if path.exists() else []


@pytest.fixture
def scan(hub):
    """Load what has changed, as a server would, and give the plugins by name."""
    return lambda: {each["name"]: each for each in controls.current_plugins(hub)}
