from pathlib import Path

WITNESS = {"witness.py": Path(__file__).with_name("witness.py").read_text()}


def call(client, tool="mark", tag="x", wait=25, key=None, **arguments):
    body = {"tool": tool, "arguments": {"tag": tag} | arguments, "wait": wait}
    return client.post("/api/v1/calls", json=body, headers={"Idempotency-Key": key} if key else {})


def outcome(client, call_id, wait=60):
    return client.get(f"/api/v1/calls/{call_id}", params={"wait": wait}, timeout=wait + 30).json()


def witnessed(project):
    """The call id and the tag of each run."""
    path = project.workspace / "witness"
    return [tuple(line.split()) for line in path.read_text().splitlines()] if path.exists() else []


def tags(project):
    return [tag for _, tag in witnessed(project)]


def all_calls(client):
    calls, query = [], {"limit": 1000}
    while True:
        page = client.get("/api/v1/calls", params=query).raise_for_status().json()
        calls += page["items"]
        if not page["next"]:
            return calls
        query["cursor"] = page["next"]
