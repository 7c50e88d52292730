"""What OAuth costs: a token's time against a key's, and the memory of people who have signed in."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.footprint import megabytes
from tests.benchmarks.measuring import ECHO, mcp_echo, rate, report
from tests.support.mcp_clients import REVISIONS
from tests.support.servers import PASSWORD
from tests.support.upstreams.protected import Provider, protected_upstream, whoami
from tests.support.visitors import Visitor

PEOPLE = 200
_ROUNDS = 100
_MAKE_PEOPLE = f"""
    import toolhub

    database = toolhub.open().database

    from django.contrib.auth.hashers import PBKDF2PasswordHasher
    from toolhub.core.policy.callers import SYSTEM
    from toolhub.runtime.controls import people

    PBKDF2PasswordHasher.iterations = 1  # the first login stores the hash at full strength
    for number in range({PEOPLE}):
        people.create_person(database, SYSTEM, f"person-{{number}}", "agent", {PASSWORD!r})
"""


def oauth(servers):
    _cost_of_a_token(servers)
    for revision in REVISIONS.values():
        with Provider() as provider, protected_upstream(provider, revision) as notes:
            _memory_of_sign_ins(servers, notes, revision)


def _open_hub(servers):
    hub = servers({"echo.py": ECHO})
    hub.admin.patch("/api/v1/oauth", json={"enabled": True, "groups": {"*": None}}).raise_for_status()
    return hub


def _cost_of_a_token(servers):
    hub, ask = _open_hub(servers), mcp_echo("2026-07-28")
    with Visitor(hub.url) as person:
        token = person.log_in("viewer-person", PASSWORD).grant(person.register())
    key = hub.client().key
    for callers in (1, 16):
        with_key, with_token = (partial(rate, [hub.port], each, ask, callers, 0.2) for each in (key, token))
        # The disk's speed drifts by more than the target, so compare short rounds, each side going first.
        costs = []
        for _ in range(_ROUNDS):
            first, tokens, last = with_key(), with_token() + with_token(), with_key()
            costs.append((first + last) / tokens)
        cost = statistics.median(costs)
        report(f"a token against a key, {callers} at once", f"cost {cost:.2f}x", "within 1.05x", cost <= 1.05)


def _memory_of_sign_ins(servers, notes, revision):
    hub = _open_hub(servers)
    upstream = {"name": "notes", "url": notes.url, "auth": "oauth-per-person"}
    hub.admin.post("/api/v1/upstreams", json=upstream).raise_for_status()
    link = hub.admin.post("/api/v1/upstreams/notes/sign-in").json()["url"]
    with Visitor(hub.url) as anyone:
        client = anyone.register()

    def connect(name):
        with Visitor(hub.url) as person:
            token = person.log_in(name, PASSWORD).grant(client)
            person.sign_in(link, name)
        return name, hub.client_for(token)

    def call(name, agent):
        assert whoami(agent, "notes", "hello") == (f"{name} hello", None)

    before = megabytes(hub)
    hub.script(_MAKE_PEOPLE)
    agents = [connect("person-0")]
    call(*agents[0])
    first = megabytes(hub) - before  # mostly code, which any number of people need
    agents += [connect(f"person-{number}") for number in range(1, PEOPLE)]
    with ThreadPoolExecutor(16) as threads:
        list(threads.map(call, *zip(*agents, strict=True)))
    added = megabytes(hub) - before
    figure = f"{added:.0f} MB more than {before:.0f} MB; {first:.0f} MB with the first"
    report(f"{PEOPLE} people on a {revision} upstream", figure, "under 50 MB", added < 50)
    hub.close()
