import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from tests.support.servers import PASSWORD
from toolhub.core.errors import NotFoundError
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import accounts
from toolhub.store.models import Event, Person

NEW = "another long one"
TWICE = {"password": NEW, "again": NEW}


def link_in(reply):
    return re.search(r"/welcome/\w+/", reply.text)[0]


@pytest.fixture
def link(admin):
    return link_in(admin.post("/people/create/", {"name": "ann", "role": "viewer", "reach": "all"}))


def ann():
    return User.objects.get(username="ann")


def test_a_link_sets_a_password_once_and_opening_it_spends_nothing(link):
    person = Client()
    assert [person.get(link).status_code, person.head(link).status_code] == [200, 200]
    assert "differ" in person.post(link, {"password": NEW, "again": "other"}).text
    assert "too short" in person.post(link, {"password": "short", "again": "short"}).text
    assert person.post(link, TWICE).url == "/"
    assert person.get("/whoami/").status_code == 200
    assert Client().post(link, {"password": PASSWORD, "again": PASSWORD}).status_code == 404
    assert ann().check_password(NEW)
    assert Event.objects.filter(kind="person:password_changed").get().actor == "ann"


def test_only_its_hash_is_stored(admin, link):
    stored = [*Person.objects.values(), *Event.objects.values(), admin.get(f"/people/{ann().pk}/").text]
    assert link.split("/")[2] not in str(stored)


@pytest.mark.parametrize("verbs", [["link"], ["suspend"], ["suspend", "restore"], ["remove"], []])
def test_a_link_dies_when_replaced_on_suspension_and_with_time(admin, link, verbs):
    for verb in verbs:
        admin.post(f"/people/{ann().pk}/{verb}/")
    if not verbs:
        Person.objects.update(link_expires_at=timezone.now())
    for reply in (Client().get(link), Client().post(link, TWICE)):
        assert (reply.status_code, "Ask an admin for a new one" in reply.text) == (404, True)


@pytest.mark.parametrize("changes", [{"active": False}, {"role": "operator"}, {"namespaces": ["shop"]}, None])
def test_a_link_ends_for_good_when_its_maker_stops_managing_people(hub, admin, visitor, link, changes):
    other, maker = visitor("admin", "other"), admin.user.pk
    kept = link_in(other.post("/people/create/", {"name": "bob", "role": "viewer", "reach": "all"}))
    assert "made for ann will stop" in other.post(f"/people/{maker}/suspend/", {"warned": ""}).text
    if changes:
        accounts.change_person(hub.database, SYSTEM, maker, **changes)
        accounts.change_person(hub.database, SYSTEM, maker, "admin", active=True, namespaces=None)
    else:
        accounts.remove_person(hub.database, SYSTEM, maker)
    assert [Client().post(each, TWICE).status_code for each in (link, kept)] == [404, 302]


def test_someone_who_sees_no_pages_is_told_so_once_their_password_is_set(admin):
    link = link_in(admin.post("/people/create/", {"name": "ann", "role": "agent", "reach": "all"}))
    reply = Client().post(link, TWICE, follow=True)
    assert (reply.status_code, "Your password is set" in reply.text) == (200, True)


def test_of_several_who_use_a_link_at_once_one_wins(hub, link):
    def use(password):
        try:
            accounts.use_link(hub.database, link.split("/")[2], password)
        except NotFoundError:
            return None
        return password

    with ThreadPoolExecutor(4) as pool:
        [winner] = filter(None, pool.map(use, [f"{NEW} {number}" for number in range(4)]))
    assert ann().check_password(winner)


def test_a_reset_leaves_the_old_password_until_it_is_used_unless_the_admin_ends_it(admin, visitor):
    person = visitor("viewer", "ann")
    admin.post(f"/people/{ann().pk}/link/")
    assert person.get("/whoami/").status_code == 200
    link = link_in(admin.post(f"/people/{ann().pk}/link/", {"end_password": "on"}))
    assert (person.get("/whoami/").status_code, ann().check_password(PASSWORD)) == (302, False)
    Client().post(link, TWICE)
    assert ann().check_password(NEW)


@pytest.mark.parametrize("role", ["agent", "viewer"])
def test_anyone_changes_their_own_password_and_stays_logged_in(visitor, role):
    person, elsewhere = visitor(role, "ann"), Client()
    elsewhere.force_login(person.user, "django.contrib.auth.backends.ModelBackend")
    assert "not your current password" in person.post("/password/", {"old": "wrong"} | TWICE).text
    assert person.post("/password/", {"old": PASSWORD} | TWICE).status_code == 302
    assert person.get("/password/").status_code == 200
    assert elsewhere.get("/password/").url == "/login/?next=/password/"
    assert ann().check_password(NEW)
    assert Event.objects.latest("revision").kind == "person:password_changed"
