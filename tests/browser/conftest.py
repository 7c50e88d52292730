"""Real Chromium. A page fails its test if it logs an error, breaks the CSP or asks another host."""

import os
import re
import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import PASSWORD

# The headless shell comes first: it is the same engine, and opens a page at far less cost.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Chromium and htmx both log a refused request, which the page shows and the test may be about.
REFUSAL = re.compile(r"(status of|Status Error Code) (400|401|403|409|413|429)")
_NEXT_NEEDS_BROWSER = pytest.StashKey()
_running = ExitStack()

expect.set_options(timeout=20_000)


@cache
def _launch(path):
    return _running.enter_context(sync_playwright()).chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def browser(request):
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
    yield _launch(path)
    # Playwright keeps an event loop running on this thread, under which Django refuses to query.
    if not request.node.stash[_NEXT_NEEDS_BROWSER]:
        _launch.cache_clear()
        _running.close()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item, nextitem):
    item.stash[_NEXT_NEEDS_BROWSER] = nextitem is not None and "browser" in nextitem.fixturenames


def watched_page(context, server):
    page = context.new_page()
    page.problems = []
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on(
        "console",
        lambda line: (
            line.type == "error"
            and not REFUSAL.search(line.text)
            and page.problems.append(f"{line.text} {line.location['url']}")
        ),
    )
    own = (f"{server.url}/", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or page.problems.append(request.url))
    return page


def log_in(context, server, role):
    """People and their cookies are kept on the server's object, since a login takes a second."""
    logins = vars(server).setdefault("logins", {})
    if role not in logins:
        context.request.get("/login/")
        token = next(cookie["value"] for cookie in context.cookies() if cookie["name"] == "csrftoken")
        form = {"username": server.user(role), "password": PASSWORD, "csrfmiddlewaretoken": token}
        assert context.request.post("/login/", form=form, max_redirects=0).status == 302
        logins[role] = context.cookies()
    context.add_cookies(logins[role])


@pytest.fixture
def open_page(browser):
    """`open_page(server, "/tools/", role="admin", **context_options)` gives a logged-in, live page.

    With `role=None` nobody is logged in. A test that expects errors clears `page.problems`.
    """
    pages = []

    def open_page(server, path="/", role="admin", **options):
        context = browser.new_context(
            base_url=server.url, **{"viewport": {"width": 1440, "height": 900}} | options
        )
        pages.append(page := watched_page(context, server))
        if role:
            log_in(context, server, role)
        page.goto(path)
        if role:
            expect(page.locator("#connection")).to_have_text("Live")
        return page

    yield open_page
    problems = [problem for page in pages for problem in page.problems]
    for page in pages:
        page.context.close()
    assert problems == []
