"""The set-up link, logging in and out, and throttling."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.support.servers import PASSWORD
from toolhub import InvalidInputError
from toolhub.web.setup import setup_path


def set_up(client, path, name="first", password=PASSWORD, again=None):
    return client.post(path, {"username": name, "password": password, "again": again or password})


def log_in(client, name, password=PASSWORD, **fields):
    return client.post("/login/", {"username": name, "password": password} | fields)


def test_the_link_creates_one_admin_and_logs_them_in(hub, client):
    path = setup_path()
    assert "no admin yet" in client.get("/login/").text
    assert set_up(client, path).url == "/"
    assert client.get("/whoami/").json() == {"role": "admin"}
    assert set_up(Client(), path, "second").status_code == 404
    assert setup_path() is None


def test_a_used_link_stays_dead_when_the_admin_is_deleted(hub, client):
    path = setup_path()
    set_up(client, path)
    User.objects.all().delete()
    assert set_up(Client(), path).status_code == 404
    assert set_up(Client(), setup_path()).status_code == 302


def test_a_wrong_link_creates_nobody(hub, client):
    assert set_up(client, f"/setup/{'0' * 32}/").status_code == 404
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"again": "something else"}, "differ"),
        ({"password": "password"}, "too common"),
        ({"name": "two words"}, "valid username"),
    ],
)
def test_a_fault_in_the_form_is_named_and_leaves_the_link_working(hub, client, fields, words):
    path = setup_path()
    assert words in set_up(client, path, **fields).text
    assert setup_path() == path


def test_login_returns_to_the_page_asked_for_but_never_to_another_site(visitor, client):
    visitor("viewer")
    assert client.get("/tools/?q=a").url == "/login/?next=/tools/%3Fq%3Da"
    assert log_in(client, "viewer", next="/tools/?q=a").url == "/tools/?q=a"
    assert log_in(Client(), "viewer", next="https://elsewhere.example/").url == "/"


def test_five_wrong_passwords_lock_that_name_and_no_other(visitor, client):
    visitor("viewer"), visitor("admin")
    assert [log_in(client, "viewer", "wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    assert "Wait five minutes" in log_in(client, "viewer").text
    assert log_in(client, "admin").status_code == 302


@pytest.mark.parametrize(("name", "typed"), [("admin", "Admin"), ("Émile", " éMILE ")])
def test_a_name_is_known_in_any_case_and_taken_in_every_case(visitor, client, name, typed):
    visitor("viewer", name)
    assert log_in(client, typed).status_code == 302
    with pytest.raises(InvalidInputError, match=f"already a person named '{name}'"):
        visitor("viewer", typed.strip())


@pytest.mark.parametrize("name", ["viewer", "nobody"])
def test_every_spelling_of_a_name_counts_towards_one_lock(visitor, client, name):
    visitor("viewer")
    spellings = [name[:place] + name[place:].upper() for place in range(5)]
    assert [log_in(client, each, "wrong").status_code for each in spellings] == [200, 200, 200, 200, 429]
    assert log_in(client, name).status_code == 429


def test_people_whose_names_differ_only_in_case_each_type_their_own(visitor, client):
    visitor("viewer", "sam"), visitor("admin")
    User.objects.filter(username="admin").update(username="Sam")
    assert log_in(client, "SAM").status_code == 200
    for name, role in [("Sam", "admin"), ("sam", "viewer")]:
        log_in(client, name)
        assert client.get("/whoami/").json() == {"role": role}


def test_a_name_that_cannot_be_stored_is_only_a_failed_login(hub, client):
    assert {log_in(client, name).status_code for name in ("a\0b", "x" * 5000, "")} == {200}


def test_only_a_post_logs_out(visitor):
    viewer = visitor("viewer")
    assert viewer.get("/logout/").status_code == 405
    viewer.post("/logout/")
    assert viewer.get("/whoami/", headers={"HX-Request": "true"}).status_code == 401
