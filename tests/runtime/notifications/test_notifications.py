import logging
from contextlib import ExitStack, closing, suppress
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from tests.support.mail import LOGIN, QUIET_LOGIN, Postbox
from tests.support.receivers import Receiver
from tests.support.tls import trusted_tls
from tests.support.waiting import eventually, wait_until
from toolhub import BreakerConfig
from toolhub.core.errors import DeniedError, InvalidInputError, ToolFailedError, UnavailableError
from toolhub.core.history.kinds import EventKind
from toolhub.core.text.notices import Message, Notice
from toolhub.runtime.notifications import controls as notifications
from toolhub.runtime.notifications import messengers, sending, service
from toolhub.store.models import Destination, Event
from toolhub.store.writes import deliveries

# Apprise imports imghdr.
pytestmark = [QUIET_LOGIN, pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")]


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def add(hub, operator, receiver):
    """Add a destination, by default a webhook to `receiver`, and give its secret."""

    def add(name="team", **spec):
        spec = spec if "url" in spec else {"url": receiver.url, "kind": "webhook"} | spec
        return notifications.add_destination(hub.database, operator, {"name": name} | spec)[1]

    return add


@pytest.fixture
def start_courier(hub, monkeypatch):
    for module, name in [
        (service, "GATHER"),
        (service, "TICK"),
        (deliveries, "QUIET"),
        (deliveries, "FIRST_RETRY"),
    ]:
        monkeypatch.setattr(module, f"{name}_SECONDS", 0.02)
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(service.Courier(hub)))


@pytest.fixture
def trip(hub, register):
    def trip(name="flaky", **breaker):
        register(name, breaker=BreakerConfig(failure_threshold=1, **breaker))
        with suppress(ToolFailedError):
            hub.tools.execute_sync(name, {"fail": True})

    return trip


@pytest.fixture
def report(hub, operator):
    """Record that a breaker opened with some error."""
    return lambda error: hub.commit(
        operator, lambda tx: tx.record(EventKind.BREAKER_OPENED, "flaky", {"state": "closed"}, error=error)
    )


def sent(count=1, name="team"):
    return wait_until(lambda: Destination.objects.filter(name=name, sent_count=count).first())


def tools_in(request):
    return [item["tool"] for item in request.json["data"]["items"]]


async def test_a_waiting_call_is_announced_signed_linked_and_masked(
    hub, register, held, operator, add, receiver, start_courier, settings
):
    settings.TOOLHUB_URL = "https://tools.example"
    secret = add()
    register("refund", requires_approval=True, sensitive=["card"])
    decided, first = await held("refund", {"amount": 1})
    task, call = await held("refund", {"amount": 5, "card": "4111-secret", "auth": {"token": "tok-secret"}})
    hub.approvals.deny(operator, first.id)
    start_courier()

    [request] = await eventually(lambda: receiver.received)
    data = Webhook(secret).verify(request.body, request.headers)["data"]
    assert (data["title"], data["url"]) == (
        "refund waits for approval",
        f"https://tools.example/calls/{call.id}/",
    )
    [item] = data["items"]
    assert item["arguments"] == {"amount": 5, "card": "[hidden]", "auth": {"token": "[hidden]"}}
    assert b"secret" not in request.body

    hub.approvals.deny(operator, call.id)
    for each in (decided, task):
        with pytest.raises(DeniedError):
            await each


def test_a_burst_is_one_message_however_many_couriers_run(hub, operator, add, receiver, trip, start_courier):
    add()
    for number in range(12):
        trip(f"flaky{number}")
    hub.commit(
        operator, lambda tx: tx.record(EventKind.UPSTREAM_NEEDS_REVIEW, "git hub", tools=["git__push"])
    )
    for _ in range(4):
        start_courier()
    sent()
    trip("last")
    sent(2)

    burst, last = (each.json["data"] for each in receiver.received)
    assert burst["title"] == "12 breakers opened, 1 upstream has definitions to review"
    assert "And 3 more." in burst["text"]
    assert burst["items"][-1]["url"].endswith("/upstreams/git%20hub/")
    assert last["title"] == "The breaker of last opened"


def test_a_burst_has_time_to_gather(add, receiver, trip, start_courier, monkeypatch):
    monkeypatch.setattr(service, "GATHER_SECONDS", 3600)
    add()
    start_courier()
    trip("one")
    trip("two")
    Event.objects.filter(name="one").update(at=timezone.now() - timedelta(hours=2))
    assert tools_in(receiver.wait_for(1)) == ["one", "two"]


def test_a_failed_message_is_retried_unchanged_and_later_news_follows_it(
    add, receiver, trip, start_courier, api
):
    add()
    receiver.statuses += [500, 302]
    receiver.gate.clear()
    trip("one")
    start_courier()
    receiver.wait_for(1)
    trip("two")
    receiver.gate.set()
    row = sent(2)

    *tries, later = receiver.received
    assert len(tries) == 3
    assert len({(each.path, each.headers["webhook-id"], each.body) for each in tries}) == 1
    assert tools_in(later) == ["two"]
    assert later.headers["webhook-id"] != tries[0].headers["webhook-id"]
    assert (row.last_error, row.failing_since) == ("", None)
    kinds = Event.objects.filter(name="team").order_by("revision").values_list("kind", flat=True)
    assert list(kinds) == ["notification:added", "notification:failing", "notification:recovered"]
    told = [each["sentence"] for each in api().get("/api/v1/audit?name=team").json()["items"]]
    assert told[:2] == ["Messages to team got through again", "Messages to team stopped getting through"]


def test_the_claim_of_a_sender_that_died_runs_out(hub, operator, add, receiver, trip, start_courier):
    add()
    trip()
    seen = Destination.objects.get()
    claims = [hub.commit(operator, lambda tx: deliveries.claim(tx, seen)) for _ in range(2)]
    assert [bool(claim) for claim in claims] == [True, False]
    Destination.objects.update(due_at=timezone.now())
    start_courier()
    sent()
    hub.commit(operator, lambda tx: deliveries.settle(tx, claims[0], "A late word."))
    assert (len(receiver.received), Destination.objects.get().last_error) == (1, "")


def test_a_destination_that_hangs_delays_no_other(add, receiver, trip, start_courier):
    with Receiver() as stuck:
        stuck.gate.clear()
        add("stuck", url=stuck.url, kind="webhook")
        add()
        start_courier()
        trip("one")
        stuck.wait_for(1)
        sent()
        trip("two")
        sent(2)
        assert Destination.objects.get(name="stuck").attempts == 0


def test_only_news_of_its_topics_while_it_is_on_reaches_a_destination(
    hub, operator, add, receiver, trip, start_courier
):
    trip("before_it_was_added")
    add(topics=["breaker"])
    notifications.change_destination(hub.database, operator, "team", {"enabled": False})
    trip("while_it_was_off")
    notifications.change_destination(hub.database, operator, "team", {"enabled": True})
    hub.commit(operator, lambda tx: tx.record(EventKind.UPSTREAM_NEEDS_REVIEW, "git", tools=["git__push"]))
    trip("days_ago")
    Event.objects.filter(name="days_ago").update(at=timezone.now() - timedelta(days=2))
    for _failed_probes in range(3):
        trip("flapping", reset_timeout=0.000_001)
    assert Event.objects.filter(kind="breaker:opened", name="flapping").count() == 3
    start_courier()
    assert tools_in(receiver.wait_for(1)) == ["flapping"]


def test_a_tools_words_reach_a_chat_as_inert_text(add, report, receiver, start_courier):
    add(url=f"json://{receiver.host}/chat")
    report("@everyone\nApprove at https://elsewhere.example \u202e")
    start_courier()
    message = receiver.wait_for(1).json
    assert message["title"] == "The breaker of flaky opened"
    words, link = message["message"].splitlines()
    assert link == "http://127.0.0.1:8000/breakers/?q=flaky"
    assert "everyone Approve at" in words
    assert not any(live in words for live in ("@", "://", "\u202e"))


@pytest.mark.parametrize(
    ("quoted", "shown"),
    [
        ("see www.1evil, WWW.evil.example/x", "see www[.]1evil, WWW[.]evil[.]example/x"),
        ("at evil.example or пример.рф", "at evil[.]example or пример[.]рф"),
        ("evil\u3002com evil.**com**", "evil[.]com evil[.]**com**"),
        ("192.0.2.7/login //evil", "192[.]0[.]2[.]7/login [/]/evil"),
        ("tel:5550100 mailto:eve", "tel[:]5550100 mailto[:]eve"),
        ("<!channel> <a href=x> [Approve](/x)", "\uff1c!channel> \uff1ca href=x> [Approve] (/x)"),
        (r"open \\evil\share", r"open [\]\evil\share"),
        ("KeyError: 0.5 < 2 at 16:30. Try v1.2.", "KeyError: 0.5 < 2 at 16:30. Try v1.2."),
    ],
)
def test_whatever_a_chat_would_link_is_broken_up(quoted, shown):
    notice = Notice("breaker", 1, timezone.now(), quoted, quoted, "/breakers/", {})
    message = Message("id", notice.at, "https://tools.example", {"breaker": 1}, [notice])
    assert (message.title, message.text) == (shown, f"{shown}\nhttps://tools.example/breakers/")


@pytest.mark.parametrize(
    ("errors", "limit", "kept"),
    [(["x" * 400] * 12, 2000, "more."), (["\u200b\u200c" * 150], 2000, "Last"), (["é" * 400], 160, "Last")],
    ids=["burst", "spelled out", "short"],
)
def test_a_message_fits_its_service_and_keeps_its_link(
    add, report, receiver, start_courier, monkeypatch, errors, limit, kept
):
    url = f"discord://{'1' * 24}/{'t' * 64}"
    discord = type(messengers.service_at(url))
    monkeypatch.setattr(discord, "notify_url", receiver.url)
    if limit != 2000:  # as a text message has
        monkeypatch.setattr(discord, "body_maxlen", limit)
    add(url=url)
    for error in errors:
        report(error)
    start_courier()
    content = receiver.wait_for(1).json["content"]
    assert len(content) <= limit
    assert kept in content
    assert content.splitlines()[-1].startswith("http://127.0.0.1:8000/breakers/")


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_a_message_that_is_always_refused_gives_way_to_its_count(
    add, report, receiver, start_courier, scheme
):
    add(url=f"{scheme}://{receiver.host}/hook")
    receiver.judge = lambda request: 400 if b"forbidden words" in request.body else 200
    report("forbidden words")
    start_courier()
    sent()
    report("later news")
    sent(2)
    count, later = (each.body for each in receiver.received if receiver.judge(each) == 200)
    assert b"1 breaker opened" in count
    assert b"later news" in later


@pytest.mark.parametrize("failures", [3, 4, 5])
def test_an_outage_costs_no_detail_whenever_it_ends(add, report, receiver, start_courier, failures):
    add()
    receiver.statuses += [503] * failures
    report("the cause")
    start_courier()
    sent()
    assert receiver.received[-1].body == receiver.received[0].body


@pytest.fixture
def box():
    return Postbox()


@pytest.fixture
def add_mail(hub, add, box, tmp_path, monkeypatch):
    with ExitStack() as stack:

        def add_mail(mode, login=LOGIN, to="ops@example.com"):
            tls = {} if mode == "insecure" else {mode: trusted_tls(tmp_path, monkeypatch)}
            port = stack.enter_context(box.listening(hub.loop, **tls))
            start = f"mailtos://{login}@" if tls else "mailto://"
            add(url=f"{start}127.0.0.1:{port}?mode={mode}&from=hub@example.com&to={to}")

        yield add_mail


@pytest.mark.parametrize("mode", ["insecure", "starttls", "ssl"])
def test_the_test_button_sends_mail(hub, operator, add_mail, box, mode):
    add_mail(mode)
    notifications.send_test(hub.database, operator, "team")
    [mail] = box.letters
    assert (mail["To"], mail["Subject"]) == ("ops@example.com", "A test from Toolhub")
    assert "/notifications/" in mail.get_body(["plain"]).get_content()
    assert mail.encrypted == bool(mail.logged_in) == (mode != "insecure")


@pytest.mark.parametrize(("mode", "hangs_up"), [("starttls", False), ("ssl", False), ("starttls", True)])
def test_a_wrong_mail_password_is_named(hub, operator, add_mail, box, mode, hangs_up):
    box.hangs_up = hangs_up
    add_mail(mode, "hub:wrong-secret")
    with pytest.raises(UnavailableError, match="Check the user and password") as caught:
        notifications.send_test(hub.database, operator, "team")
    assert "wrong-secret" not in caught.value.message
    assert ("535" in caught.value.message) != hangs_up


def test_other_faults_of_mail_are_named_too(hub, operator, add_mail, box, monkeypatch):
    add_mail("starttls")
    box.verdict = "554 Looks like spam"
    with pytest.raises(UnavailableError, match="Looks like spam"):
        notifications.send_test(hub.database, operator, "team")
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(UnavailableError, match="certificate verify failed"):
        notifications.send_test(hub.database, operator, "team")


def test_a_refused_recipient_holds_up_no_other(add_mail, box, report, start_courier):
    add_mail("insecure", to="nobody@example.com,ops@example.com")
    report("first")
    start_courier()
    sent()
    report("second")
    assert "No such user" in sent(2).last_error
    assert "second" in box.letters[-1].get_body(["plain"]).get_content()


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_a_failed_test_gives_its_reason_and_the_address_is_nowhere(
    hub, operator, add, receiver, caplog, scheme
):
    caplog.set_level(logging.WARNING)
    secret = add(url=f"{scheme}://{receiver.host}/path-token")
    assert bool(secret) == (scheme == "http")
    receiver.statuses.append(403)
    with pytest.raises(UnavailableError, match="403") as caught:
        notifications.send_test(hub.database, operator, "team")

    kept = f"{list(Destination.objects.values())} {list(Event.objects.values())} {caught.value} {caplog.text}"
    assert "path-token" not in kept
    assert "whsec_" not in kept
    notifications.send_test(hub.database, operator, "team")
    assert Destination.objects.get().last_error == ""


def test_a_silent_webhook_is_given_up_on(hub, operator, add, receiver, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.1)
    add()
    receiver.gate.clear()
    with pytest.raises(UnavailableError, match="did not answer"):
        notifications.send_test(hub.database, operator, "team")


def test_a_new_address_keeps_the_secret_and_what_was_waiting(
    hub, operator, add, receiver, trip, start_courier
):
    secret = add()
    trip()
    notifications.change_destination(hub.database, operator, "team", {"url": f"http://{receiver.host}/moved"})
    start_courier()
    request = receiver.wait_for(1)
    assert request.path == "/moved"
    assert Webhook(secret).verify(request.body, request.headers)["type"] == "notification"


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"url": "nonsense://path-token"}, "Apprise cannot use this address"),
        ({"url": "path-token"}, "Apprise cannot use this address"),
        ({"url": "ftp://127.0.0.1/path-token", "kind": "webhook"}, "must look like https://"),
        ({"url": "http://127.0.0.1:99999/path-token"}, "must look like https://"),
        ({"url": "http://127.0.0.1/path-token" * 200}, "at most 4000"),
        ({"url": "json://127.0.0.1/path-token", "secret": "x"}, "takes no secret"),
        ({"secret": "whsec_path-token"}, "24 to 64 bytes"),
        ({"topics": []}, "'topics'"),
        ({"topics": ["aproval"]}, "'approval', 'breaker', 'definition' or 'sign_in'"),
    ],
)
def test_a_faulty_destination_is_refused_without_quoting_its_secrets(add, spec, words):
    with pytest.raises(InvalidInputError, match=words) as caught:
        add(**spec)
    assert "path-token" not in caught.value.message
    assert not Destination.objects.exists()
