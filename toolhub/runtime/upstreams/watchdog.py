"""Runs a stdio server, and ends it and its descendants when it exits or its hub dies, even by `kill -9`.

    python -I -S watchdog.py HUB_PID COMMAND...

The SDK starts this as the leader of a new process group.
"""

import os
import signal
import subprocess
import sys
import threading
import time

_POLL_SECONDS = 0.2
_GRACE_SECONDS = 2


def _end_with(hub: int) -> None:
    while os.getppid() == hub:
        time.sleep(_POLL_SECONDS)
    for stop in (signal.SIGTERM, signal.SIGKILL):
        time.sleep(_GRACE_SECONDS)  # its input has closed, which is how a server is asked to exit
        os.killpg(os.getpid(), stop)


def main(hub: int, command: list[str]) -> None:
    # A handler, as opposed to ignoring the signal, is not handed down to the server.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        sys.exit(f"{command[0]} could not be started: {error.strerror}.")
    threading.Thread(target=_end_with, args=(hub,), daemon=True).start()
    try:
        print(f"The program exited with status {server.wait()}.", file=sys.stderr, flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
