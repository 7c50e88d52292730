import gzip
import tracemalloc

import pytest

import toolhub
from toolhub.builtin import fetching


@pytest.fixture
def fetch(load, site):
    call = load(TOOLHUB_API_ALLOW=f"127.0.0.1:{site.port}")
    return lambda url=site.url, **arguments: call("api_call", url=url, **arguments)


def test_json_goes_out_and_comes_back(fetch, site, cards):
    site.answers(201, {"id": 1}, {"Set-Cookie": "session=abcdef"})
    answer = fetch(
        f"{site.url}/a?b=c", method="POST", headers={"Authorization": "Bearer t0ken"}, body={"n": 1}
    )
    assert (answer["status"], answer["body"], answer["truncated"]) == (201, {"id": 1}, False)
    assert "abcdef" not in str(answer)
    [request] = site.seen
    assert (request.path, request.query, request.body) == ("/a", {"b": "c"}, b'{"n":1}')
    assert request.headers["Authorization"] == "Bearer t0ken"
    assert cards == ["api_call"]


def test_a_body_is_read_as_its_type_says(fetch, site):
    for content, kind, body in [
        (b"caf\xe9", "text/plain; charset=latin-1", "café"),
        (b"plain", "text/plain; charset=hex", "plain"),
        (b"{not json", "application/json", "{not json"),
        (b"[1]", "application/problem+json", [1]),
        (b"\x89PNG", "image/png", None),
    ]:
        site.answers(200, content, {"Content-Type": kind})
        assert fetch()["body"] == body


def test_an_error_status_is_the_tools_answer(fetch, site):
    site.answers(404, {"why": "gone"})
    answer = fetch()
    assert (answer["error"], answer["body"]) == ("The server answered 404 Not Found.", {"why": "gone"})


def test_a_reply_is_capped_as_it_is_unpacked(fetch, site):
    fetch()
    site.answers(200, gzip.compress(b"x" * 40 * 2**20), {"Content-Encoding": "gzip"})
    tracemalloc.start()
    answer, peak = fetch(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(answer["body"]), answer["truncated"]) == (fetching.REPLY_BYTES, True)
    assert peak < 20 * 2**20


def test_a_loopback_address_is_refused_however_it_is_written(call, site, names, cards):
    with pytest.raises(toolhub.InvalidArgumentsError, match="not a public address"):
        call("api_call", url=site.url)
    assert cards == []
    for host in ("api.test", "2130706433", "127.1"):
        names[host] = "127.0.0.1"
        assert "TOOLHUB_API_ALLOW" in call("api_call", url=f"http://{host}:{site.port}/")["error"]
    assert site.seen == []


def test_a_name_is_looked_up_once_so_the_judged_address_is_the_one_used(fetch, site, names):
    asked = []
    names["api.test"] = lambda: asked.append(1) or "127.0.0.1"
    assert fetch(f"http://api.test:{site.port}/")["status"] == 200
    assert (len(asked), site.seen[0].headers["Host"]) == (1, f"api.test:{site.port}")


def test_every_redirect_is_judged(fetch, site, open_site):
    private = open_site()
    site.answers(302, headers={"Location": private.url})
    assert "A redirect was not followed. 127.0.0.1 is not a public address" in fetch()["error"]
    assert private.seen == []
    site.answers(302, headers={"Location": f"ftp://127.0.0.1:{site.port}/"})
    assert "Only http and https" in fetch()["error"]
    site.answers(302, headers={"Location": "/again"})
    assert "more than 5 redirects" in fetch()["error"]


def test_the_callers_headers_do_not_follow_a_redirect_to_another_host(load, site, open_site):
    other = open_site()
    site.answers(307, headers={"Location": f"http://other.test:{other.port}/next"})
    answer = load(TOOLHUB_API_ALLOW="127.0.0.1")("api_call", url=site.url, headers={"X-Api-Key": "k3y-k3y"})
    assert answer["body"] == {"ok": True}
    assert ("X-Api-Key" in site.seen[0].headers, "X-Api-Key" in other.seen[0].headers) == (True, False)


def test_a_certificate_must_fit_the_name_that_was_asked_for(load, open_site, tls):
    fetching._trust.cache_clear()
    port, call = open_site(tls).port, load(TOOLHUB_API_ALLOW="127.0.0.1")
    assert call("api_call", url=f"https://api.test:{port}/")["status"] == 200
    assert "certificate" in call("api_call", url=f"https://other.test:{port}/")["error"]


def test_a_host_that_is_down_is_an_answer_and_spares_the_breaker(hub, load, closed_port):
    call = load(TOOLHUB_API_ALLOW="127.0.0.1")
    assert "Cannot connect" in call("api_call", url=f"http://127.0.0.1:{closed_port}", method="POST")["error"]
    assert "not found" in call("api_call", url="http://unknown.test/")["error"]
    assert hub.tools.get_tool_circuit_breaker_metrics("api_call").failure_count == 0


def test_a_write_that_gets_no_reply_may_have_taken_effect(fetch, site):
    site.reply = None
    assert "within 0.1 s" in fetch(timeout=0.1)["error"]
    with pytest.raises(toolhub.InterruptedError, match="may or may not"):
        fetch(method="POST", timeout=1)


def test_a_malformed_request_is_refused_before_anyone_is_asked(fetch, site, cards):
    for arguments in [
        {"url": "file:///notes.txt"},
        {"url": "api.test/path"},
        {"url": f"http://me:pw@127.0.0.1:{site.port}"},
        {"url": "http://api.test:port"},
        {"headers": {"A": "b\r\nC: d"}},
        {"headers": {"A b": "c"}},
        {"headers": {"Host": "other.test"}},
    ]:
        with pytest.raises(toolhub.InvalidArgumentsError):
            fetch(**arguments)
    assert cards == site.seen == []
