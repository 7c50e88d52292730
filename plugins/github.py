"""An example plugin: open GitHub issues. Set GITHUB_TOKEN, and for GitHub Enterprise, GITHUB_API_URL."""

import os
import time
from typing import Annotated, Any

import httpx2
from pydantic import Field

from toolhub import Plugin

plugin = Plugin("github", version="1.0.0", description="Open issues on GitHub.")
token = os.environ.get("GITHUB_TOKEN", "").strip()
client = httpx2.AsyncClient(
    base_url=os.environ.get("GITHUB_API_URL") or "https://api.github.com",
    headers={"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"},
    timeout=30,
)
plugin.on_cleanup(client.aclose)

REDIRECTS = 3
# These go into the address, so neither may hold a slash or be only dots.
Name = Annotated[str, Field(pattern=r"^\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*$", max_length=100)]


@plugin.tool(access="write", requires_approval=True, needs_setup=None if token else "set GITHUB_TOKEN")
async def github_create_issue(
    owner: Name, repo: Name, title: str, body: str = "", labels: list[str] | None = None
) -> dict[str, Any]:
    """Open an issue in a GitHub repository."""
    issue = {"title": title, "body": body, "labels": labels or []}
    reply = await client.post(f"/repos/{owner}/{repo}/issues", json=issue)
    for _ in range(REDIRECTS):
        if not (moved := moved_to(reply)):
            break
        if moved.origin != client.base_url.origin:
            return {"error": f"GitHub redirected to {moved}, and the token goes only to {client.base_url}."}
        # The client's own redirects would turn this into a GET, which lists issues and opens none.
        reply = await client.post(moved, json=issue)
    if moved_to(reply):
        return {"error": f"GitHub redirected more than {REDIRECTS} times."}
    if reply.is_server_error:
        reply.raise_for_status()  # GitHub itself is unwell: let the breaker count it
    if reply.status_code != 201:
        return refusal(reply)
    return {"number": reply.json()["number"], "url": reply.json()["html_url"]}


def moved_to(reply: httpx2.Response) -> httpx2.URL | None:
    """Where to repeat the request, as after a repository is renamed or transferred."""
    repeats = reply.status_code in (301, 302, 307, 308)
    return reply.next_request.url if repeats and reply.next_request else None


def refusal(reply: httpx2.Response) -> dict[str, Any]:
    told = reply.json() if "json" in reply.headers.get("content-type", "") else {}
    answer = {"error": f"GitHub answered {reply.status_code}: {told.get('message', reply.reason_phrase)}"}
    if "retry-after" in reply.headers:
        return answer | {"retry_after": int(reply.headers["retry-after"])}
    if reply.headers.get("x-ratelimit-remaining") == "0":
        return answer | {"retry_after": max(0, int(reply.headers["x-ratelimit-reset"]) - int(time.time()))}
    return answer | {"details": told.get("errors", [])}
