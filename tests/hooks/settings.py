"""What `toolhub hook print` gives."""

import json

from typer.testing import CliRunner

from toolhub.cli.main import app


def printed(*words):
    return CliRunner().invoke(app, ["hook", "print", *words], catch_exceptions=False).stdout


def hooks_of(agent, url, *options):
    """The hook before a tool, and one after it."""
    entries = [each for [each] in json.loads(printed(agent, "--url", url, *options))["hooks"].values()]
    return [entry.get("hooks", [entry])[0] for entry in entries[:2]]
