"""A forked test server must be what a new interpreter would have given."""

import json
import sys

import pytest

from tests.support.forks import PRELOADED, Fork

MIRROR = """
    import json, os, sys
    from toolhub import Plugin

    plugin = Plugin("mirror")
    alike = [dict(os.environ), sys.path, sys.argv, os.getcwd(), os.getsid(0) == os.getpid()]
    with open("mirror.json", "w") as file:
        json.dump({"alike": alike, "modules": list(sys.modules)}, file)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Servers are forked only on Linux.")
def test_a_fork_differs_only_in_when_it_imported(start_server):
    server = start_server({"mirror.py": MIRROR})
    assert isinstance(server.process, Fork)
    forked, status = json.loads((server.folder / "mirror.json").read_text()), server.stop()
    server.forks = False
    new = json.loads((server.start().folder / "mirror.json").read_text())
    assert (forked["alike"], status) == (new["alike"], server.stop())
    assert set(PRELOADED.split()) <= set(new["modules"])
