"""An app's side of the REST API, over any client that has its key."""

import uuid


class App:
    def __init__(self, client):
        self.client = client

    def declare(self, *tools):
        return self.client.put("/api/v1/app/tools", json={"tools": list(tools)})

    def ask(self, tool, arguments=None, key=None, **more):
        body = {"tool": tool, "arguments": arguments or {}, "wait": 0} | more
        headers = {"Idempotency-Key": key or str(uuid.uuid4())}
        return self.client.post("/api/v1/app/calls", json=body, headers=headers)

    def go(self, *arguments, **options):
        """The id of a call that must be told to go."""
        answer = self.ask(*arguments, **options)
        assert (answer.status_code, answer.json().get("go")) == (200, True), answer.text
        return answer.json()["id"]

    def report(self, call_id, **outcome):
        return self.client.post(f"/api/v1/app/calls/{call_id}/outcome", json=outcome)


def refusal(answer):
    return answer.status_code, answer.json().get("code")
