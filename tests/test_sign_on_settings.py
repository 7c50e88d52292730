"""What the variables of single sign-on do as a process starts."""

import runpy

import pytest

import toolhub.settings
from toolhub.core.errors import SetupFailedError


@pytest.fixture
def settings_with(monkeypatch, tmp_path):
    def settings_with(**variables):
        monkeypatch.chdir(tmp_path)
        for name, value in ({"CLIENT_ID": "toolhub", "CLIENT_SECRET": "hush"} | variables).items():
            monkeypatch.setenv(f"TOOLHUB_OIDC_{name}", value)
        return runpy.run_path(toolhub.settings.__file__)

    return settings_with


def test_some_of_the_three_is_an_error_that_names_the_rest(settings_with):
    with pytest.raises(SetupFailedError, match="needs TOOLHUB_OIDC_ISSUER and TOOLHUB_OIDC_CLIENT_ID"):
        settings_with(CLIENT_ID=" ")


@pytest.mark.parametrize(
    "issuer",
    [
        "login.example.com",
        "http://login.example.com",
        "https://ann:hush@login.example.com",
        "https://login.example.com/.well-known/openid-configuration",
    ],
)
def test_an_issuer_must_be_a_plain_https_address(settings_with, issuer):
    with pytest.raises(SetupFailedError, match="TOOLHUB_OIDC_ISSUER must look like") as refusal:
        settings_with(ISSUER=issuer)
    assert "hush" not in refusal.value.message


def test_googles_groups_are_its_domains(settings_with):
    assert settings_with(ISSUER="https://login.example.com")["TOOLHUB_OIDC_GROUPS_CLAIM"] == "groups"
    assert settings_with(ISSUER="https://accounts.google.com")["TOOLHUB_OIDC_GROUPS_CLAIM"] == "hd"
    assert settings_with(GROUPS_CLAIM="email")["TOOLHUB_OIDC_GROUPS_CLAIM"] == "email"


def test_the_pages_load_without_authlib(project):
    project.script("""
        import sys

        from toolhub.runtime.opening import configure_django

        configure_django()
        import toolhub.api.routes
        import toolhub.urls

        assert not {"authlib", "joserfc"} & set(sys.modules)
    """)
