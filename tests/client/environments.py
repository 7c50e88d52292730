"""Each framework in an environment of its own, and a process there that runs agents on request."""

import hashlib
import itertools
import json
import re
import subprocess
import sys
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from tests.support.installs import install_from_conda_forge, installed_once, make_environment

CLIENT = Path(__file__).parents[2] / "client"
PACKAGES = {
    "langchain": ["langchain==1.7.1", "langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.2.0"],
    "pydantic_ai": ["pydantic-ai-slim==2.85.0"],
    "openai_agents": ["openai-agents==0.30.0", "mcp==1.30.0"],
}
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
}


def manuals_examples(containing, path="docs/client.md"):
    page = (CLIENT.parent / path).read_text()
    return [each for each in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if containing in each]


def oldest_python():
    def install(folder):
        install_from_conda_forge(folder, "python=3.10")

    return installed_once("python-3.10", install) / "bin" / "python"


def python_with(framework):
    """The client's source is on its path, so that the environment can be kept between runs."""
    packages = [*PACKAGES[framework], "httpx2"]

    def install(folder):
        # Of the three, only openai-agents still runs on the client's oldest Python.
        make_environment(
            folder, oldest_python() if framework == "openai_agents" else sys.executable, *packages
        )

    name = f"client-{framework}-{hashlib.sha256(repr(packages).encode()).hexdigest()[:8]}"
    return installed_once(name, install) / "bin" / "python"


class AgentProcess:
    """Runs `frameworks/on_NAME.py`. `frameworks/worker.py` says what a request holds."""

    def __init__(self, process, folder):
        self.process = process
        self._folder = folder
        self._numbers = itertools.count()
        self._waiting = {}
        self.reader = Thread(target=self._read, daemon=True)
        self.reader.start()

    def start(self, app, *turns, url=None, **options):
        """Each turn of the model is one tool call, as (name, arguments), or a list of them."""
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        turns = [turn if isinstance(turn, list) else [turn] for turn in turns]
        request = {"number": number, "url": url or app.server.url, "key": app.key, "app": app.name}
        print(json.dumps(request | {"turns": turns} | options), file=self.process.stdin, flush=True)
        return future

    def ran(self, app):
        """The arguments of each run of a tool."""
        path = self._folder / f"{app.name}.ran"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def _read(self):
        for line in self.process.stdout:
            answer = json.loads(line)
            future = self._waiting.pop(answer["number"])
            if "error" in answer:
                future.set_exception(AgentError(answer["error"]))
            else:
                future.set_result(answer)
        for future in self._waiting.values():
            future.set_exception(AgentError("The agents' process ended."))


class AgentError(Exception):
    pass


@contextmanager
def agent_process(framework, folder):
    command = [python_with(framework), Path(__file__).with_name("frameworks") / f"on_{framework}.py"]
    env = _NO_TELEMETRY | {"HOME": folder, "PYTHONPATH": CLIENT}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes) as process:
        agents = AgentProcess(process, folder)
        try:
            yield agents
        finally:
            process.kill()
            agents.reader.join()
