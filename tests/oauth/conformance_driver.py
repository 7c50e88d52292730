"""The "client" that the conformance suite starts: a running hub adds the scenario's server, and calls it.

It signs in as an admin would, whenever the hub says that it needs that. It prints how each sign-in ended.
"""

import json
import os
import sys
import time

import httpx2

from tests.support.visitors import Visitor

MOST_SIGN_INS = 3


def settled(api, path):
    while (status := api.get(path).json()["status"]) == "connecting":
        time.sleep(0.2)
    return status


def sign_in_and_call(api, admin, name):
    path = f"upstreams/{name}"
    admin.open(api.post(f"{path}/sign-in").raise_for_status().json()["url"])
    admin.press("Sign in")
    if not admin.page.is_success:
        print(admin.words, file=sys.stderr)
        return "not signed in"
    api.post(f"{path}/reconnect").raise_for_status()  # which answers once it has tried
    if (status := settled(api, path)) != "connected":
        print(api.get(path).json()["last_error"], file=sys.stderr)
        return status
    call = api.post("calls", json={"tool": f"{name}__test-tool"}).json()
    print(call.get("error") or "", file=sys.stderr)
    return call["error"]["code"] if call.get("error") else call["status"]


def main(url):
    hub = json.loads(os.environ["HUB"])
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    name = f"port{httpx2.URL(url).port}"
    upstream = {"name": name, "url": url, "auth": "oauth"}
    upstream |= {f"oauth_{field}": given.get(field) for field in ("client_id", "client_secret")}
    options = {"headers": {"Authorization": f"Bearer {hub['key']}"}, "trust_env": False, "verify": False}
    with (
        httpx2.Client(base_url=f"{hub['url']}/api/v1/", timeout=60, **options) as api,
        Visitor(hub["url"], hub["cookies"]) as admin,
    ):
        api.post("upstreams", json=upstream).raise_for_status()
        for _ in range(MOST_SIGN_INS):
            print(ended := sign_in_and_call(api, admin, name))
            if ended not in ("needs_sign_in", "sign_in_required"):
                break
        api.delete(f"upstreams/{name}").raise_for_status()


if __name__ == "__main__":
    main(sys.argv[1])
