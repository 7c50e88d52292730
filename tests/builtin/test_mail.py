import asyncio
import email
import email.policy

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

import toolhub

LETTER = {"to": "ada@example.com", "subject": "Hi", "body": "Hello"}
# aiosmtpd warns about a field that it sets itself.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data:DeprecationWarning")


class Postbox:
    def __init__(self):
        self.letters, self.verdict = [], "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        letter.recipients, letter.logged_in = envelope.rcpt_tos, session.authenticated
        letter.encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.letters.append(letter)
        if self.verdict is None:
            server.transport.abort()
        return self.verdict or "250 Unheard"


def authenticate(server, session, envelope, mechanism, given):
    return AuthResult(success=tuple(given) == (b"hub@example.com", b"p@ss/word"), handled=False)


@pytest.fixture
def box():
    return Postbox()


@pytest.fixture
def mailer(hub, load, box):
    """Start a mail server, and give a function that sends through it."""
    servers = []

    def mailer(start="smtp+plain://", host="127.0.0.1", starttls=None, ssl=None):
        def session():
            return SMTP(box, tls_context=starttls, authenticator=authenticate, auth_require_tls=not ssl)

        listening = hub.loop.create_server(session, "127.0.0.1", 0, ssl=ssl)
        servers.append(asyncio.run_coroutine_threadsafe(listening, hub.loop).result())
        url = f"{start}{host}:{servers[-1].sockets[0].getsockname()[1]}"
        call = load(TOOLHUB_SMTP_URL=url, TOOLHUB_SMTP_FROM="Tool Hub <hub@example.com>")
        return lambda **changes: call("send_email", **LETTER | changes)

    yield mailer
    for server in servers:
        hub.loop.call_soon_threadsafe(server.close)


def test_a_message_arrives_as_it_was_written(mailer, box, cards):
    body = "Grüße\n.\nBcc: eve@example.com\n"
    answer = mailer()(to="ada@example.com, bo@example.com", subject="Café ☕", body=body, html="<b>Grüße</b>")
    [letter] = box.letters
    assert letter.recipients == answer["accepted"] == ["ada@example.com", "bo@example.com"]
    assert (letter["Subject"], letter["From"]) == ("Café ☕", "Tool Hub <hub@example.com>")
    assert letter["Message-ID"] == answer["message_id"]
    assert letter.get_body(["plain"]).get_content().splitlines() == body.splitlines()
    assert letter.get_body(["html"]).get_content().strip() == "<b>Grüße</b>"
    assert cards == ["send_email"]


def test_html_true_marks_the_body_itself(mailer, box):
    mailer()(html=True)
    assert box.letters[0].get_content_type() == "text/html"


@pytest.mark.parametrize(("scheme", "kind"), [("smtp", "starttls"), ("smtps", "ssl")])
def test_it_logs_in_over_tls(mailer, box, tls, scheme, kind):
    mailer(f"{scheme}://hub%40example.com:p%40ss%2Fword@", **{kind: tls})()
    assert (box.letters[0].encrypted, box.letters[0].logged_in) == (True, True)


@pytest.mark.parametrize(
    ("host", "offers_tls", "cause"),
    [
        ("api.test", False, "offers no TLS"),
        ("other.test", True, "certificate"),
        ("api.test", True, "refused the login"),
    ],
)
def test_nothing_is_sent_without_trusted_tls_and_a_login(mailer, box, tls, host, offers_tls, cause):
    with pytest.raises(toolhub.ToolFailedError, match=cause) as raised:
        mailer("smtp://hub:wrong-password@", host, starttls=tls if offers_tls else None)()
    assert "wrong-password" not in str(raised.value)
    assert box.letters == []


def test_text_cannot_add_a_header_or_a_recipient(mailer, box, cards):
    send = mailer()
    for changes in [
        {"subject": "Hi\r\nBcc: eve@example.com"},
        {"subject": "Hi\u2028Bcc: eve@example.com"},
        {"subject": "=?utf-8?q?Hi=0ABcc:_eve@example.com?="},
        {"to": "ada@example.com\nBcc: eve@example.com"},
        {"to": "=?utf-8?q?eve?=@example.com"},
        {"to": ["ada@example.com> NOTIFY=NEVER"]},
        {"to": []},
    ]:
        with pytest.raises(toolhub.InvalidArgumentsError):
            send(**changes)
    assert cards == box.letters == []


def test_refusals_are_reported(mailer, box):
    send, refused = mailer(), {"nobody@example.com": "550 No such user"}
    answer = send(to=["ada@example.com", "nobody@example.com"])
    assert (answer["accepted"], answer["refused"]) == (["ada@example.com"], refused)
    assert send(to="nobody@example.com") == {
        "error": "The mail server refused every recipient.",
        "refused": refused,
    }
    box.verdict = "554 Looks like spam"
    assert "554 Looks like spam" in send()["error"]


def test_a_connection_lost_after_sending_is_an_interruption(mailer, box):
    box.verdict = None
    with pytest.raises(toolhub.InterruptedError, match="may or may not have been sent"):
        mailer()()
