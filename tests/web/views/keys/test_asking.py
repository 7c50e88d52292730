"""A key for an app sets what the app's namespace asks for."""

from tests.support.pages import warning

FORM = {"role": "agent", "reach": "all", "hold_seconds": "25", "expires": "never", "ask": "writes"}


def test_the_form_proposes_writes_for_an_app_and_loosens_nothing_unasked(hub, admin):
    assert 'name="ask" value="writes" checked' in admin.get("/keys/new/").text
    admin.post("/keys/create/", FORM | {"name": "plain"})
    assert hub.catalog.asks == {}
    form = FORM | {"app": "coding"}
    assert "asks for writes" in admin.post("/keys/create/", form | {"name": "first"}).text
    admin.post("/keys/create/", form | {"name": "second", "ask": "everything"})
    assert "asks for everything" in admin.post("/keys/create/", form | {"name": "third"}).text
    loose = form | {"name": "fourth", "ask": "nothing", "warned": ""}
    assert "asks for everything now" in warning(admin.post("/keys/create/", loose))


def test_rest_takes_an_ask_only_with_an_app(hub, api):
    admin, key = api("admin"), {"name": "bot", "role": "agent", "ask": "writes"}
    assert "set 'app' too" in admin.post("/api/v1/keys", json=key).text
    assert admin.post("/api/v1/keys", json=key | {"app": "coding"}).status_code == 201
    assert hub.catalog.asks == {"coding": "writes"}
