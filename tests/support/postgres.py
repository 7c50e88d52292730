"""A throwaway PostgreSQL cluster on loopback. As a program, it runs a command with its address set."""

import atexit
import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tests.support.programs import required
from tests.support.servers import free_port
from tests.support.waiting import wait_until


def programs():
    """The folder with `initdb`, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _new_folder(user):
    folder = Path(tempfile.mkdtemp(prefix="toolhub-postgres-"))
    if user:
        shutil.chown(folder, user)
    return folder


@cache
def _new_data(user):
    """What `initdb` makes, which is quicker to copy than to make again."""
    atexit.register(shutil.rmtree, folder := _new_folder(user))
    options = ["--pgdata=data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync"]
    command = [programs() / "initdb", *options]
    subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
    return folder / "data"


class Cluster:
    def __init__(self):
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self):
        assert programs(), "Install PostgreSQL's server first."
        self._folder = _new_folder(self._user)
        subprocess.run(["cp", "-a", _new_data(self._user), self._folder], check=True)
        self.start()
        return self

    def __exit__(self, *raised):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c max_connections=400 -k {self._folder}"
        options += " -c fsync=off -c full_page_writes=off"  # they guard against a power cut only
        self._run("pg_ctl", "start", "--wait", "--log=log", "--options", options)

    def stop(self):
        """As a crash would: with no checkpoint, and no goodbye to its clients."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    @contextmanager
    def pooled(self, **settings):
        """The cluster's address through PgBouncer, in transaction mode."""
        program = required("pgbouncer")
        port = free_port()
        settings |= {"pool_mode": "transaction", "auth_type": "any"}
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
        lines = ["[databases]", f"postgres = host=127.0.0.1 port={self.port} user=postgres", "[pgbouncer]"]
        config = self._folder / "pgbouncer.ini"
        config.write_text("\n".join(lines + [f"{name} = {value}" for name, value in settings.items()]))
        with subprocess.Popen([program, config], cwd=self._folder, user=self._user) as pooler:
            try:
                wait_until(lambda: _listens(port))
                yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
            finally:
                pooler.kill()

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    with Cluster() as cluster:
        status = subprocess.run(sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": cluster.url}).returncode
    sys.exit(status)
