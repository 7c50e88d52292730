"""A loopback mail server."""

import asyncio
import email
import email.policy
from contextlib import contextmanager

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

LOGIN = "hub%40example.com:p%40ss%2Fword"
# aiosmtpd warns about a field that it sets itself.
QUIET_LOGIN = pytest.mark.filterwarnings("ignore:Session.login_data:DeprecationWarning")


class Postbox:
    def __init__(self):
        self.letters = []
        self.verdict = "250 OK"
        self.hangs_up = False  # on a wrong password, as some providers do

    @contextmanager
    def listening(self, loop, starttls=None, ssl=None):
        """Gives the port."""

        def session():
            return SMTP(self, tls_context=starttls, authenticator=self._log_in, auth_require_tls=not ssl)

        opening = loop.create_server(session, "127.0.0.1", 0, ssl=ssl)
        server = asyncio.run_coroutine_threadsafe(opening, loop).result()
        yield server.sockets[0].getsockname()[1]
        loop.call_soon_threadsafe(server.close)

    def _log_in(self, server, session, envelope, mechanism, given):
        success = tuple(given) == (b"hub@example.com", b"p@ss/word")
        if self.hangs_up and not success:
            server.transport.abort()
        return AuthResult(success=success, handled=False)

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
