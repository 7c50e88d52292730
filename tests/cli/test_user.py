import json

import pytest
from django.test import Client

from tests.support.servers import PASSWORD
from toolhub.core.errors import ToolhubError


@pytest.fixture
def user(cli):
    def user(*words):
        return json.loads(cli("user", *words, "--json", input=PASSWORD).stdout)

    user("create", "ann", "--role", "approver", "--group", "b", "--group", "a", "--password-stdin")
    return user


def test_a_person_is_changed_suspended_and_restored(cli, user):
    changed = user("change", "ann", "--namespace", "shop")
    assert (changed["role"], changed["groups"], changed["namespaces"]) == ("approver", ["a", "b"], ["shop"])
    user("suspend", "ann")
    assert " ".join(cli("user", "list").stdout.split()).endswith("ann approver a, b shop suspended - -")
    user("password", "ann", "--password-stdin")
    changed = user("change", "ann", "--role", "viewer", "--no-groups", "--all-namespaces")
    assert (changed["groups"], changed["namespaces"], changed["active"]) == ([], None, False)
    assert user("restore", "ann")["active"]


def test_a_link_is_printed_for_someone_new_or_known(user):
    links = [user("create", "bob", "--role", "viewer", "--link"), user("link", "ann", "--for", "1h")]
    assert [each["login"] for each in links] == ["none", "password"]
    assert [Client().get(each["link"]).status_code for each in links] == [200, 200]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("change ann", "Say what to change"),
        ("change ann --group a --no-groups", "not both"),
        ("suspend anne", "Did you mean 'ann'"),
        ("link ann --for 1000h", "up to 30 days"),
    ],
)
def test_a_mistake_is_named(cli, user, words, cause):
    with pytest.raises(ToolhubError, match=cause):
        cli("user", *words.split())


def test_the_key_commands_say_how_an_owner_narrows_a_key(cli, user):
    made = cli("key", "create", "bot", "--role", "operator", "--owner", "ann")
    assert (made.stdout[:4], "acts as approver" in made.stderr) == ("thk_", True)
    assert "operator (owner leaves approver)" in cli("key", "list").stdout
    assert "bot will stop working" in cli("user", "suspend", "ann").stderr
