from tests.browser.conftest import browser, open_page, pytest_runtest_teardown  # noqa: F401
