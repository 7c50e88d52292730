"""Real `toolhub serve` processes, each in a project folder of its own."""

import atexit
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import httpx2

from tests.support.databases import fresh_database
from tests.support.forks import Fork
from tests.support.waiting import wait_until

TOOLHUB = [sys.executable, "-m", "toolhub"]
PASSWORD = "correct horse battery"
# Without cached bytecode, each command would compile Toolhub afresh.
_NOT_INHERITED = ("TOOLHUB_", "DJANGO_", "OTEL_", "PYTHONDONTWRITEBYTECODE")
_numbers = itertools.count(1)
_MAKE_ACCOUNTS = f"""
    import toolhub

    database = toolhub.open().database

    from django.contrib.auth.hashers import PBKDF2PasswordHasher
    from toolhub.core.policy.callers import SYSTEM, Role
    from toolhub.runtime.controls import keys, people

    PBKDF2PasswordHasher.iterations = 1  # the first login stores the hash at full strength
    for role in set(Role) - {{Role.AGENT}}:
        people.create_person(database, SYSTEM, f"{{role}}-person", role, {PASSWORD!r})
    print(keys.create_key(database, SYSTEM, dict(name="admin-0", role="admin"))[1], end="")
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Project:
    """A folder with plugins, where commands and scripts run as a user's would."""

    def __init__(self, folder, database_url="", plugins=None, env=None):
        self.folder = folder
        self.home = folder / ".toolhub"
        self.workspace = self.home / "files"
        self.admin_key = None  # set where the database is a copy of the template, which has accounts
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        self.env = inherited | {"HOME": str(folder), "TOOLHUB_DATABASE_URL": database_url} | (env or {})
        (folder / "plugins").mkdir(parents=True, exist_ok=True)
        for name, source in (plugins or {}).items():
            self.write(f"plugins/{name}", source)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def run(self, command, *, check=True, input=None, timeout=100):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    @contextmanager
    def started(self, command):
        """A process that runs while the test goes on."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def cli(self, *arguments, **options):
        return self.run([*TOOLHUB, *arguments], **options)

    def cli_json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json").stdout)

    def module(self, name, *arguments, **options):
        """Run one of the test suite's own modules here."""
        return self.run([sys.executable, "-m", name, *arguments], **options)

    def script(self, source, **options):
        return self.run([sys.executable, self.write("script.py", source)], **options)


class Server(Project):
    def __init__(self, folder, database_url="", plugins=None, env=None, arguments=()):
        super().__init__(folder, database_url, plugins, env)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.forks = False
        self._arguments = arguments
        self._log = folder / f"server-{self.port}.log"
        self._clients = []
        self._admin = None

    @property
    def output(self):
        return self._log.read_text()

    def start(self, wait=True, command=None):
        serve = ["serve", "--port", str(self.port), *self._arguments]
        with self._log.open("a") as log:
            if self.forks and not command:
                self.process = Fork(serve, self.folder, self.env, log)
            else:
                self.process = subprocess.Popen(
                    command or [*TOOLHUB, *serve],
                    cwd=self.folder,
                    env=self.env,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        if wait:
            wait_until(self.is_ready, 90)
        return self

    def is_listening(self):
        assert self.process.poll() is None, self.output
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def is_ready(self):
        if not self.is_listening():
            return False
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success

    def kill(self):
        """`kill -9`, workers included."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def client_for(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        client = httpx2.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)
        client.key = key
        self._clients.append(client)
        return client

    @property
    def admin(self):
        if self._admin is None:
            self._admin = self.client_for(self.admin_key or self._create_admin_key())
        return self._admin

    def _create_admin_key(self):
        return self.cli_json("key", "create", f"admin-{next(_numbers)}", "--role", "admin")["key"]

    def client(self, role="agent", **settings):
        """A client with a new key, which is in its `key` attribute."""
        reply = self.admin.post(
            "/api/v1/keys", json={"name": f"{role}-{next(_numbers)}", "role": role} | settings
        )
        assert reply.is_success, reply.text
        return self.client_for(reply.json()["key"])

    def user(self, role="admin"):
        """The name of a person with that role, whose password is `PASSWORD`."""
        if self.admin_key:
            return f"{role}-person"
        name = f"{role}-{next(_numbers)}"
        self.cli("user", "create", name, "--role", role, "--password-stdin", input=PASSWORD)
        return name

    def close(self):
        for client in self._clients:
            client.close()
        if self.process:
            self.kill()


@cache
def _template(folder):
    """A migrated database with an admin key and a person of each role. Making them takes seconds."""
    atexit.register((stack := ExitStack()).close)
    template = Project(folder, stack.enter_context(fresh_database()))
    template.admin_key = template.script(_MAKE_ACCOUNTS).stdout
    return template


class Servers(ExitStack):
    """Starts servers, and ends them all when it closes.

    With `forks`, a server is a `Fork`, unless it has `arguments` or the test starts it itself.
    """

    def __init__(self, root, forks=False):
        super().__init__()
        self._root = root
        self._forks = forks and sys.platform == "linux"

    def _new_folder(self):
        return Path(tempfile.mkdtemp(prefix="project", dir=self._root))

    def project(self, plugins=None, env=None):
        return Project(self._new_folder(), self.enter_context(fresh_database()), plugins, env)

    def copy_of_template(self):
        template = _template(self._root / "template")
        url = self.enter_context(fresh_database(template.env["TOOLHUB_DATABASE_URL"]))
        project = Project(self._new_folder(), url)
        shutil.copytree(template.home, project.home, ignore=shutil.ignore_patterns("secret.key"))
        project.admin_key = template.admin_key
        return project

    def __call__(self, plugins=None, env=None, arguments=(), beside=None, wait=True, start=True):
        """Start a server: in a new project, or `beside` another project or server, on the same database."""
        # A test that is about the start itself, or brings its own database, gets a true first start.
        is_plain = start and wait and not arguments and "TOOLHUB_DATABASE_URL" not in (env or {})
        project = beside or (self.copy_of_template() if is_plain else self.project())
        env = project.env | (env or {})
        server = Server(project.folder, env["TOOLHUB_DATABASE_URL"], plugins, env, arguments)
        server.admin_key = project.admin_key
        server.forks = self._forks and start and not arguments
        self.callback(server.close)
        return server.start(wait) if start else server
