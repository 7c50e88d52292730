import pytest
from playwright.sync_api import expect

from tests.support.upstreams.dialogs import add_upstream
from tests.support.upstreams.sign_in_fake import SignInFake

pytestmark = pytest.mark.slow


def test_an_admin_signs_the_hub_in_and_then_each_person_signs_in_and_out(
    server, open_page, tmp_path, request
):
    def sign_in(page):
        page.get_by_role("button", name="Sign in", exact=True).click()
        expect(page.locator("#sign-ins")).to_contain_text("signed in")
        assert [url.partition("?")[0] for url in page.problems] == [f"{crm.origin}/authorize"]
        page.problems.clear()

    crm = SignInFake(tmp_path / "fake", "search")
    request.addfinalizer(crm.stop)
    page = open_page(server, "/upstreams/")
    add_upstream(page, "crm", crm.url)
    page.locator("#sign-in-offer").get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#signing-in")).to_contain_text("Every agent that may call crm")
    sign_in(page)
    expect(page.locator("#tool-crm__search")).to_contain_text("accepted")

    crm.forget("browser")
    page.get_by_role("button", name="Reconnect").click()
    expect(page.locator("#sign-ins")).to_contain_text("The provider refused to renew it")
    expect(page.locator("#health")).to_contain_text("needs sign-in")

    page.get_by_role("button", name="Change").click()
    page.get_by_label("Once for each person").check()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("This ends 1 sign-in")).to_be_visible()
    page.get_by_role("button", name="Save anyway").click()
    expect(page.locator("#signing-in")).to_contain_text("will use your own account")
    sign_in(page)

    page.get_by_role("button", name="Sign out of crm").click()
    expect(page.locator("#sign-in-crm")).to_contain_text("not signed in")
    assert crm.revoked == ["browser"]
