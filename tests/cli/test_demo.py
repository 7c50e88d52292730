"""The demo, as a newcomer meets it."""

import os
import re
from datetime import UTC, datetime, timedelta

import httpx2
import pytest

from tests.support.pages import text_of
from tests.support.servers import PASSWORD
from tests.support.waiting import wait_until
from toolhub.cli.demo.folder import filling_if_new, use_demo_folder
from toolhub.core.errors import SetupFailedError


@pytest.fixture(scope="module")
def demo(module_servers):
    real = {"TOOLHUB_DATABASE_URL": "sqlite:///real.sqlite3"}
    server = module_servers({"shop.py": "open(__file__ + '.ran', 'w').close()"}, real, ["--demo"])
    server.env |= {"TOOLHUB_HOME": f"{server.home}-demo", "TOOLHUB_DATABASE_URL": ""}
    return server


def items(server, path):
    return server.admin.get(f"/api/v1/{path}").raise_for_status().json()["items"]


@pytest.mark.slow
def test_its_first_admin_finds_a_week_of_marked_history(demo):
    assert not demo.home.exists()
    assert not (demo.folder / "real.sqlite3").exists()
    assert not (demo.folder / "plugins" / "shop.py.ran").exists()
    with httpx2.Client(base_url=demo.url, trust_env=False, follow_redirects=True, timeout=60) as browser:
        link = re.search(r"/setup/\w+/", demo.output)[0]
        assert text_of(browser.get(link), "demo") == "Demo data"
        form = {"username": "me", "password": PASSWORD, "again": PASSWORD}
        browser.post(link, data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        # In this zone it is past noon, so that the last hour is today's.
        browser.cookies["toolhub_offset"] = str((12 - datetime.now(UTC).hour) * 60)
        [signed] = [run for run in items(demo, "runs?user=customer-41") if "order 55 leak" in run["asked"]]
        [coding] = items(demo, "runs?caller=coding-agent")
        for path, parts in {
            "/": [
                "It was asked: The kettle arrived dented",
                "1 call waits for others",
                "blocked by a limit",
                "blocked by a rule",
                "denied by shop-manager",
                "The tool supplier_prices kept failing",
            ],
            f"/runs/{signed['id']}/": ["finance-lead approved", "↳ product_search", '"[hidden]"'],
            f"/runs/{coding['id']}/": ["secrets are off limits", "developer approved", "14 passed"],
            "/audit/": ["on-call switched off the key stock-agent"],
            "/suggestions/": ["Refuse product_reprice to sales-agent", "call supplier_order unasked"],
        }.items():
            page = browser.get(path)
            assert text_of(page, "demo") == "Demo data"
            assert [part for part in parts if part not in text_of(page)] == []
    began = [datetime.fromisoformat(run["started_at"]) for run in items(demo, "runs?caller=stock-agent")]
    assert timedelta() < datetime.now(UTC) - max(began) < timedelta(hours=1)
    assert datetime.now(UTC) - min(began) > timedelta(days=6)
    assert demo.output.startswith("Created a new hub")


@pytest.mark.slow
def test_its_waiting_calls_run_once_approved_and_a_breaker_is_tripped(demo):
    for caller in ("support-agent", "demo-agent"):
        query = f"calls?status=pending&tool=order_refund&caller={caller}"
        waiting = wait_until(lambda query=query: items(demo, query))[0]
        demo.admin.post(f"/api/v1/calls/{waiting['id']}/approve")
        refund = demo.admin.get(f"/api/v1/calls/{waiting['id']}?wait=20").json()
        assert refund["result"]["refunded"] == refund["arguments"]["amount"]
        assert refund["run_id"]
    assert demo.admin.get("/api/v1/tools/supplier_prices").json()["breaker_state"] == "open"


def test_a_real_hub_is_not_marked(admin):
    assert 'id="demo"' not in admin.get("/").text


@pytest.fixture
def database_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLHUB_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("TOOLHUB_DATABASE_URL", "")
    (tmp_path / "hub-demo").mkdir()
    return tmp_path / "hub-demo" / "toolhub.sqlite3"


def test_a_real_hub_in_its_folder_is_refused(database_file):
    database_file.touch()
    with pytest.raises(SetupFailedError, match="holds a hub that is no demo"):
        use_demo_folder()


def test_it_takes_the_hubs_own_settings_from_the_env_file_and_no_tools(database_file, tmp_path, monkeypatch):
    own = {"TOOLHUB_URL": "https://hub.test", "TOOLHUB_SECRET_KEY": "s" * 50, "TOOLHUB_OIDC_CLIENT_ID": "hub"}
    real = {"TOOLHUB_SMTP_URL": "smtp://mail.test", "TOOLHUB_DATABASE_URL": "sqlite:///real.sqlite3"}
    monkeypatch.setattr(os, "environ", {"TOOLHUB_HOME": str(tmp_path / "hub")})
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in (own | real).items()))
    use_demo_folder()
    assert os.environ == own | {"TOOLHUB_HOME": str(database_file.parent), "TOOLHUB_DATABASE_URL": ""}


def test_a_week_that_was_cut_short_begins_again_and_a_whole_one_is_kept(database_file):
    def start(fails=False):
        with filling_if_new() as is_new:
            database_file.touch()
            if fails:
                raise KeyboardInterrupt
        return is_new

    use_demo_folder()
    with pytest.raises(KeyboardInterrupt):
        start(fails=True)
    assert [start(), start()] == [True, False]
