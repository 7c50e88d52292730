"""A person who follows links and presses buttons on real servers, where a browser would cost too much."""

import base64
import hashlib
import re
import secrets
from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser

import httpx2

_CHOICES = ("checkbox", "radio")


@dataclass
class _Form:
    action: str
    fields: dict = field(default_factory=dict)


class _Buttons(HTMLParser):
    """Each button of a form by its words, as the form that pressing it sends."""

    def __init__(self):
        super().__init__()
        self.forms = {}
        self._form = self._button = None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        named = {given["name"]: given.get("value", "")} if "name" in given else {}
        if tag == "form":
            self._form = _Form(given.get("action", ""))
        elif tag == "input" and self._form and (given.get("type") not in _CHOICES or "checked" in given):
            for name, value in named.items():
                self._form.fields.setdefault(name, []).append(value)
        elif tag == "button" and self._form:
            self._button = _Form(self._form.action, self._form.fields | named)

    def handle_data(self, text):
        if self._button and text.strip():
            self.forms[text.strip()] = self._button

    def handle_endtag(self, tag):
        if tag == "button":
            self._button = None
        elif tag == "form":
            self._form = None


class Visitor(httpx2.Client):
    """`page` is the reply that they have come to."""

    def __init__(self, url, cookies=None):
        super().__init__(base_url=url, cookies=cookies, timeout=60, trust_env=False, verify=False)
        self.page = None

    def open(self, address, until=None):
        return self._arrive(self.get(address), until)

    def press(self, label, until=None, **fields):
        """With `until`, an address that starts so is given back and not opened."""
        (buttons := _Buttons()).feed(self.page.text)
        assert label in buttons.forms, f"{self.page.url} has no button {label!r}: {self.words}"
        form = buttons.forms[label]
        return self._arrive(self.post(self.page.url.join(form.action), data=form.fields | fields), until)

    def _arrive(self, reply, until):
        self.page = reply
        if not reply.has_redirect_location:
            return reply.url
        address = reply.url.join(reply.headers["Location"])
        return address if until and str(address).startswith(until) else self.open(address, until)

    @property
    def words(self):
        return " ".join(unescape(re.sub(r"<.*?>", " ", self.page.text, flags=re.DOTALL)).split())

    def log_in(self, name, password):
        self.open("/login/")
        self.press("Log in", username=name, password=password)
        assert self.page.url.path != "/login/", self.words
        return self

    def sign_in(self, link, login):
        """Follow a link of the hub's to an upstream's real provider, and come back."""
        self.open(link)
        self.press("Sign in")
        self.press("Continue", login=login)
        assert "signed in to" in self.words, self.words
        self.cookies.clear(domain="localhost.local")  # or the provider would hold them to that login

    def register(self, redirect_uri="http://127.0.0.1/callback"):
        """A client, as it would register itself with the hub."""
        client = {
            "client_name": "A client",
            "redirect_uris": [redirect_uri],
            "token_endpoint_auth_method": "none",
        }
        return self.post("/oauth/register", json=client).raise_for_status().json()

    def grant(self, client):
        """Allow a registered client, and give the access token that it gets."""
        verifier, back = secrets.token_urlsafe(32), client["redirect_uris"][0]
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        both = {
            "client_id": client["client_id"],
            "redirect_uri": back,
            "resource": str(self.base_url.join("/mcp")),
        }
        asked = {"response_type": "code", "code_challenge": challenge, "code_challenge_method": "S256"}
        self.open(httpx2.URL("/oauth/authorize", params=both | asked))
        code = self.press("Allow", until=back).params["code"]
        form = both | {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        return self.post("/oauth/token", data=form).raise_for_status().json()["access_token"]
