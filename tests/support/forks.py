"""Starts `python -m toolhub` by forking a process that has imported the libraries, which is most of a start.

The fork has its own folder, environment, session and log, and reads its settings as any server does.
As a program, this file is the process that is forked.
"""

import atexit
import gc
import itertools
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import import_module

# Only what every server imports as it starts, and what neither reads a setting nor starts a thread.
PRELOADED = """
    channels.consumer cryptography.fernet django.contrib.admin django.core.handlers.asgi
    django.db.migrations.loader environ filelock httpx2 jsonschema mcp
    prometheus_client regex servestatic toolhub.core.policy.catalog toolhub.core.state.schema
    toolhub.core.upstreams.import_record typer uvicorn uvicorn.protocols.http.auto
    uvicorn.protocols.websockets.auto uvloop
"""
# Any other variable may matter to Python or to an import, so it takes another parent.
_READ_LATER = ("TOOLHUB_", "OTEL_", "HOME", "SSL_CERT_", "PYTEST_CURRENT_TEST")
# Two parents take turns, so that neighbours and restarts do not hash strings alike.
_turns = itertools.cycle(range(2))


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, cwd, env, log):
        self.args = arguments
        self.returncode = None
        early = frozenset((name, value) for name, value in env.items() if not name.startswith(_READ_LATER))
        request = json.dumps([arguments, os.fspath(cwd), env], default=os.fspath).encode()
        self._news, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            socket.send_fds(_parent(early, next(_turns)), [request], [theirs.fileno(), log.fileno()])
        self.pid = int(self._news.recv(32))

    def __del__(self):
        self._news.close()

    def _has_ended(self, timeout):
        if self.returncode is None and select.select([self._news], [], [], timeout)[0]:
            self.returncode = int(self._news.recv(32))
        return self.returncode is not None

    def poll(self):
        self._has_ended(0)
        return self.returncode

    def wait(self, timeout=None):
        if not self._has_ended(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _parent(env, turn):
    requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-P", __file__]
        process = subprocess.Popen(command, cwd="/", env=dict(env), stdin=theirs, stdout=subprocess.DEVNULL)
    for step in (process.wait, process.kill, requests.close):
        atexit.register(step)
    return requests


def _await_fork():
    """Returns only in a fork, with what was asked of it."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as requests:
        while True:
            request, files, *_ = socket.recv_fds(requests, 1 << 18, 2)
            if not request:
                sys.exit()
            if not os.fork():
                break
            for file in files:
                os.close(file)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return *json.loads(request), *files


def _main():
    gc.disable()
    for name in PRELOADED.split():
        import_module(name)
    gc.freeze()
    gc.enable()

    arguments, cwd, env, news, log = _await_fork()
    with open(os.devnull) as nothing:
        for number, file in enumerate([nothing.fileno(), log, log]):
            os.dup2(file, number)
    os.close(log)
    if pid := os.fork():  # this one stays, to tell how the other ended
        try:
            os.write(news, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)
    os.setsid()
    os.write(news, b"%d" % os.getpid())
    os.close(news)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path.insert(0, cwd)
    sys.argv[1:] = arguments
    runpy.run_module("toolhub", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _main()
