"""What the connections under the HTTP client must do, whichever library makes them."""

import asyncio
import base64
import gzip
import re
import socket
import tracemalloc
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest

from tests.support.servers import free_port
from tests.support.tls import trusted_tls
from tests.support.waiting import eventually
from toolhub.core import limits
from toolhub.runtime.upstreams import failures, http_transport
from toolhub.runtime.upstreams.http_client import UpstreamClient
from toolhub.runtime.upstreams.http_shortcut import ShortcutTransport

pytestmark = pytest.mark.usefixtures("_lazy_certificates")

ANSWER = b'{"jsonrpc": "2.0", "id": 1, "result": {}}'
JSON = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 41\r\n\r\n" + ANSWER
EVENTS = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    b"31\r\ndata: " + ANSWER + b"\n\n\r\n"
)


def client_with(headers):
    return UpstreamClient(headers, ShortcutTransport())


def open_streams(client):
    return [response for response in client._direct._responses if response.connection]


async def end_stream(server, client):
    server.connections[0].write(b"0\r\n\r\n")
    await eventually(lambda: not open_streams(client))


class Server:
    """Gives each request the next reply. None hangs up."""

    def __init__(self, replies):
        self.replies = list(replies)
        self.heads = []
        self.connections = []
        self.left = asyncio.Event()

    async def talk(self, reader, writer):
        self.connections.append(writer)
        try:
            while True:
                self.heads.append(head := (await reader.readuntil(b"\r\n\r\n")).decode())
                await reader.readexactly(int(re.search(r"(?i)content-length: (\d+)", head)[1]))
                if (reply := self.replies.pop(0)) is None:
                    return
                writer.write(reply)
        except (asyncio.IncompleteReadError, ConnectionError):
            self.left.set()
        finally:
            writer.transport.abort()


@asynccontextmanager
async def serving(*replies, tls=None):
    server = Server(replies)
    async with await asyncio.start_server(server.talk, "127.0.0.1", ssl=tls) as listener:
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        yield server


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(http_transport, "KEEP_ALIVE_SECONDS", 600)
    monkeypatch.setattr(http_transport, "_LAST_CHUNK_SECONDS", 600)


async def test_one_connection_carries_call_after_call_even_if_a_stream_ends_after_its_answer():
    async with serving(JSON, EVENTS, JSON) as server, client_with({}) as client:
        await client.post(server.url, json={})
        async with client.stream("POST", server.url, json={}) as response:
            events = aiter(httpx2.EventSource(response))
            assert (await anext(events)).data.encode() == ANSWER
        await events.aclose()
        await end_stream(server, client)
        await client.post(server.url, json={})
    assert len(server.connections) == 1


async def test_the_shortcut_reuses_its_connection_too():
    async with serving(JSON, JSON, EVENTS, JSON) as server, client_with({}) as client:
        await client.post(server.url, json={})
        for reply in (JSON, EVENTS, JSON):
            assert await client._direct.post({"id": 1}, {}) == {}
            if reply == EVENTS:
                await end_stream(server, client)
    assert len(server.connections) == 1


@pytest.mark.parametrize("begun", [b"", EVENTS.partition(b"31")[0]])
async def test_closing_the_client_ends_a_call_that_waits_in_the_shortcut(begun):
    async with serving(JSON, begun) as server:
        async with client_with({}) as client:
            await client.post(server.url, json={})
            call = asyncio.create_task(client._direct.post({"id": 1}, {}))
            await eventually(lambda: open_streams(client) if begun else not server.replies)
        with pytest.raises(httpx2.ReadError):
            await (await call).read_ahead()


async def test_a_stream_that_cannot_be_resumed_does_not_pass_for_a_call_never_sent():
    async with client_with({}) as client:
        with pytest.raises(httpx2.TransportError) as failed:
            await client.get(f"http://127.0.0.1:{free_port()}", headers={"Last-Event-ID": "1"})
    assert not failures.can_be_resent(failed.value)


async def test_a_cancelled_call_closes_its_stream_which_is_how_a_2026_server_hears_of_it():
    async with serving(EVENTS) as server, client_with({}) as client:
        with anyio.CancelScope() as scope:
            async with client.stream("POST", server.url, json={}):
                scope.cancel()
        await server.left.wait()


@pytest.mark.parametrize("reply", [None, b"secret nonsense\r\n\r\n"])
async def test_a_request_that_fails_on_a_reused_connection_is_not_repeated(reply):
    async with serving(JSON, reply, JSON) as server, client_with({}) as client:
        await client.post(server.url, json={})
        with pytest.raises(httpx2.TransportError) as failed:
            await client.post(f"{server.url}/?key=secret", json={})
    assert (len(server.heads), failures.can_be_resent(failed.value)) == (2, False)
    assert "secret" not in str(failed.value)


async def test_a_connection_that_was_closed_while_the_loop_was_busy_is_not_used_again():
    async with serving(JSON, JSON) as server, client_with({}) as client:
        await client.post(server.url, json={})
        server.connections[0].get_extra_info("socket").shutdown(socket.SHUT_RDWR)
        assert await client._direct.post({"id": 1}, {}) == {}


async def test_a_large_request_is_sent_without_a_warning():
    large = {"id": 1, "text": "x" * 2 * limits.MIB}
    async with serving(JSON, JSON) as server, client_with({}) as client:
        assert (await client.post(server.url, json=large)).is_success
        assert await client._direct.post(large, {}) == {}


async def test_a_cookie_that_cannot_be_sent_back_is_left_out():
    cookies = "OK\r\nSet-Cookie: name=Zoë\r\nSet-Cookie: node=2\r\n".encode()
    async with serving(JSON.replace(b"OK\r\n", cookies), JSON) as server, client_with({}) as client:
        await client.post(server.url, json={})
        await client.post(server.url, json={})
    assert "Cookie: node=2" in server.heads[1].split("\r\n")


@pytest.mark.parametrize("content_type", ["application/json", "text/event-stream"])
async def test_a_compressed_answer_is_unpacked_little_further_than_the_limit(monkeypatch, content_type):
    monkeypatch.setattr(limits, "UPSTREAM_MESSAGE_BYTES", limits.MIB)
    packed = gzip.compress(b" " * 20 * limits.MIB)
    head = f"Content-Type: {content_type}\r\nContent-Encoding: gzip\r\nContent-Length: {len(packed)}"
    reply = f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n".encode() + packed
    async with serving(reply) as server, client_with({}) as client:
        tracemalloc.start()
        try:
            async with client.stream("POST", server.url, json={}) as response:
                assert b"larger than the limit" in await response.aread()
            assert tracemalloc.get_traced_memory()[1] < 10 * limits.MIB
        finally:
            tracemalloc.stop()


async def test_the_address_credentials_and_cookies_arrive_as_given_and_no_redirect_is_followed():
    moved = b"HTTP/1.1 307 Moved\r\nLocation: /other\r\nSet-Cookie: node=2\r\nContent-Length: 0\r\n\r\n"
    async with serving(moved, JSON) as server, client_with({"X-Key": "k"}) as client:
        url = server.url.replace("//", "//me:p%40ss@") + "/a%2Fb?c=%7e+d"
        assert (await client.post(url, json={})).status_code == 307
        await client.post(url, json={})
    lines = server.heads[1].split("\r\n")
    basic = f"Authorization: Basic {base64.b64encode(b'me:p@ss').decode()}"
    assert {"POST /a%2Fb?c=%7e+d HTTP/1.1", "X-Key: k", "Cookie: node=2", basic} <= set(lines)


async def test_a_certificate_is_checked_against_the_authorities_of_the_environment(tmp_path, monkeypatch):
    async with serving(JSON, tls=trusted_tls(tmp_path, monkeypatch)) as server:
        async with client_with({}) as client:
            assert (await client.post(server.url, json={})).is_success
        trusted_tls(tmp_path, monkeypatch)  # another authority
        async with client_with({}) as client:
            with pytest.raises(httpx2.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
                await client.post(server.url, json={})
    assert len(server.heads) == 1


async def test_the_proxy_variables_are_honoured(monkeypatch):
    async with serving(JSON) as proxy, serving(JSON) as server:
        monkeypatch.setenv("http_proxy", proxy.url)
        for excepted in ("other.test", "127.0.0.1"):
            monkeypatch.setenv("no_proxy", excepted)
            async with client_with({}) as client:
                await client.post(server.url, json={})
    assert proxy.heads[0].startswith(f"POST {server.url}/ ")
    assert server.heads[0].startswith("POST / ")


async def test_a_refused_connection_is_known_to_have_carried_nothing():
    async with client_with({}) as client:
        with pytest.raises(httpx2.TransportError) as failed:
            await client.post(f"http://127.0.0.1:{free_port()}", json={})
    assert failures.can_be_resent(failed.value)
