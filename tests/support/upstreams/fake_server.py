"""A 2025 MCP server that does as it is told, wrong things too. It needs no SDK, so it starts at once.

It lists the tools of `FOLDER/setup.json`, logs calls to `FOLDER/calls`, and obeys a call's argument `do`.
A call's argument `reply` is its answer; a reply's `raw` is sent as it is, with the request's id for `ID`,
and as many letters as its `filling` says for `FILLING`.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path


def note(path, value):
    with path.open("a") as log:
        log.write(json.dumps(value) + "\n")


def listing(setup, cursor):
    start, size = int(cursor or 0), setup.get("page_size", 100_000)
    page = {"tools": setup["tools"][start : start + size]}
    if "stuck_cursor" in setup or start + size < len(setup["tools"]):
        page["nextCursor"] = setup.get("stuck_cursor", str(start + size))
    return setup.get("page_extras", {}) | page


def encoded(reply):
    if "raw" in reply:
        text = reply["raw"].replace("ID", json.dumps(reply["id"]))
        return text.replace("FILLING", "x" * reply.get("filling", 0)).encode("latin-1")
    return json.dumps(reply).encode()


def await_release(folder):
    while not (folder / "go").exists():
        time.sleep(0.01)


def call(folder, params, notify):
    arguments = params.get("arguments", {})
    note(folder / "calls", [params["name"], arguments])
    match arguments.get("do"):
        case "exit":
            os._exit(3)
        case "announce":
            notify("notifications/tools/list_changed", {})
        case "wait":
            await_release(folder)
        case "tell":
            return {"result": {"content": [{"type": "text", "text": json.dumps(dict(os.environ))}]}}
    echo = {"content": [{"type": "text", "text": params["name"]}], "structuredContent": arguments}
    return arguments.get("reply", {"result": echo})


def answer(folder, message, notify=lambda method, params: None):
    setup, params = json.loads((folder / "setup.json").read_text()), message.get("params", {})
    match message["method"]:
        case "initialize":
            revision = setup.get("revision", "2025-11-25")
            hello = {"protocolVersion": revision, "capabilities": {"tools": {"listChanged": True}}}
            reply = {"result": hello | {"serverInfo": {"name": "fake", "version": "1.0"}}}
        case "tools/list":
            if setup.get("slow_list"):
                await_release(folder)
            if setup.get("restless"):
                notify("notifications/tools/list_changed", {})
            reply = {"result": listing(setup, params.get("cursor"))}
            if "list_reply" in setup:
                note(folder / "refused_lists", time.monotonic())
                reply = setup["list_reply"]
        case "tools/call":
            reply = call(folder, params, notify)
        case _ if setup.get("exits_on_unknown"):
            os._exit(1)
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": message["id"]} | reply


def serve_stdio(folder):
    lock, setup = threading.Lock(), json.loads((folder / "setup.json").read_text())

    def send(message):
        with lock:
            sys.stdout.buffer.write(encoded(message) + b"\n")
            sys.stdout.buffer.flush()

    def respond(message):
        send(answer(folder, message, lambda method, params: send({"jsonrpc": "2.0", "method": method})))

    note(folder / "pids", os.getpid())
    if setup.get("has_child"):
        note(folder / "pids", subprocess.Popen(["sleep", "300"], stdin=subprocess.DEVNULL).pid)
    if "dies_saying" in setup:
        sys.exit(setup["dies_saying"])
    for line in sys.stdin:
        if "id" in (message := json.loads(line)) and not setup.get("mute"):
            threading.Thread(target=respond, args=(message,), daemon=True).start()
    if setup.get("stubborn"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(300)


if __name__ == "__main__":
    serve_stdio(Path(sys.argv[1]))
