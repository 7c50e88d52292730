import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from toolhub import Tool
from toolhub.store.models import SavedState


@pytest.fixture
def person(hub, visitor):
    hub.tools.register(Tool("refund", execute=lambda arguments: None))
    return visitor("operator")


def digest(reply):
    return re.search(r'name="expect" value="(\w+)"', reply.text)[1]


def test_a_state_is_saved_previewed_restored_and_deleted(hub, person):
    name, quoted = "<b>Büro?", "%3Cb%3EB%C3%BCro%3F"
    person.post("/states/save/", {"name": name})
    assert "&lt;b&gt;Büro?" in person.get("/states/").text
    hub.tools.disable("refund")
    assert "on (as declared)" in person.get("/states/compare/", {"before": name}).text

    preview = person.get(f"/states/saved/{quoted}/")
    assert not hub.tools.is_enabled("refund")
    person.post("/states/restore/", {"name": name, "expect": digest(preview)})
    assert hub.tools.is_enabled("refund")

    person.post("/states/delete/", {"name": name})
    assert person.get(f"/states/saved/{quoted}/").status_code == 404


def test_a_download_can_be_uploaded_again_after_a_preview(hub, person):
    hub.tools.disable("refund")
    download = person.get("/states/export/")
    assert re.fullmatch(r'attachment; filename="toolhub-state-.*\.json"', download["Content-Disposition"])
    assert json.loads(download.content) == hub.tools.get_state()
    hub.tools.enable("refund")

    def upload(**form):
        # Past the limit on other requests.
        file = SimpleUploadedFile("state.json", (download.text + " " * 2_200_000).encode("utf-16"))
        return person.post("/states/upload/", {"file": file} | form)

    preview = upload()
    assert hub.tools.is_enabled("refund")
    upload(expect=digest(preview))
    assert not hub.tools.is_enabled("refund")
    assert SavedState.objects.get().note == "Before state.json was imported"


def test_bad_input_is_answered_in_words(person):
    for reply, words in [
        (person.post("/states/upload/"), "Choose a file"),
        (person.post("/states/upload/", {"file": SimpleUploadedFile("a.json", b"{")}), "line 1, column 2"),
        (person.get("/states/export/?format=xml"), "json or csv"),
        (person.post("/states/save/"), "1 to 200"),
    ]:
        assert (reply.status_code, words in reply.text) == (400, True)


def test_a_viewer_previews_but_has_no_button(hub, person, visitor):
    person.post("/states/save/", {"name": "calm"})
    hub.tools.disable("refund")
    page = visitor("viewer").get("/states/saved/calm/").text
    assert "1 change" in page
    assert 'name="expect"' not in page


def test_overwriting_another_persons_state_warns_first(person, admin):
    person.post("/states/save/", {"name": "calm", "note": "Keep."})
    form = {"name": "calm", "overwrite": "on", "warned": ""}
    assert "was saved by operator" in admin.post("/states/save/", form).text
    assert SavedState.objects.get().note == "Keep."
    assert person.post("/states/save/", form).status_code == 200


def test_a_state_that_was_saved_anew_is_not_deleted_from_its_old_page(person, admin):
    person.post("/states/save/", {"name": "calm"})
    version = re.search(r'name="version" value="(\w+)"', person.get("/states/saved/calm/").text)[1]
    admin.post("/states/save/", {"name": "calm", "overwrite": "on"})
    assert person.post("/states/delete/", {"name": "calm", "version": version}).status_code == 409
    assert SavedState.objects.get().created_by == "admin"
