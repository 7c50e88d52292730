"""The client as it is installed: away from the checkout, with no hub's package beside it."""

import shutil
import sys
import zipfile

import pytest

from tests.client.environments import CLIENT, manuals_examples, oldest_python
from tests.support.installs import make_environment, run_or_fail
from tests.support.servers import Project

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

DJANGO_PROJECT = """
    import importlib.util, sys

    import django, mcp.server.fastmcp
    from django.conf import settings

    settings.configure(
        ROOT_URLCONF=__name__,
        ALLOWED_HOSTS=["testserver"],
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    )
    django.setup()

    from datetime import datetime
    from django import test
    from django.contrib.auth.models import Group
    from django.core.management import call_command
    from django.http import HttpResponse
    from django.urls import path
    from toolhub_client import Client

    assert sys.version_info[:2] == (3, 10) and not importlib.util.find_spec("toolhub")
    hub = Client()

    @hub.governed(requires_approval=True)
    def rename(group: Group, when: datetime):
        group.name = f"closed in {when.year}"
        group.save()

    def view(request):
        rename(Group.objects.create(name="staff"), datetime(2030, 1, 2))
        return HttpResponse(Group.objects.get().name)

    async def async_view(request):
        @hub.governed
        async def greet():
            return "hello"

        return HttpResponse(await greet())

    urlpatterns = [path("plain", view), path("async", async_view)]
    call_command("migrate", verbosity=0)
    print([test.Client().get(each).content.decode() for each in ("/plain", "/async", "/async")])
"""
TYPED_USE = """
    from toolhub_client import AsyncClient

    hub = AsyncClient()

    @hub.governed
    def plain(count: int) -> str: ...

    class Accounts:
        @hub.governed(name="close")
        async def close(self, *, account: str) -> int: ...

    reveal_type(plain)
    reveal_type(Accounts().close)
"""


@pytest.fixture
def program(app, tmp_path):
    return Project(tmp_path / "program", env={"TOOLHUB_URL": app.server.url, "TOOLHUB_KEY": app.key})


def output_once_approved(app, program, python, source, **decision):
    with program.started([python, program.write("main.py", source)]) as process:
        card = app.card()
        app.decide("approve", card, arguments=card["arguments"] | decision)
        output, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    return output


def test_the_wheel_works_on_the_oldest_python_in_another_django_project_beside_old_mcp(
    app, program, tmp_path
):
    run_or_fail(sys.executable, "-m", "uv", "build", "--wheel", "--out-dir", tmp_path, CLIENT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        metadata = next(archive.read(name) for name in archive.namelist() if name.endswith("/METADATA"))
    assert metadata.count(b"Requires-Dist:") == 1
    python = make_environment(tmp_path / "venv", oldest_python(), wheel, "django==5.2.20", "mcp==1.30.0")

    output = output_once_approved(app, program, python, DJANGO_PROJECT, when="2031-01-02T00:00:00Z")
    assert output == "['closed in 2031', 'hello', 'hello']\n"
    assert app.calls()[0]["arguments"]["group"] == "staff"


def test_from_a_git_url_it_runs_the_documented_examples_and_keeps_types(app, program, tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(CLIENT, repository / "client", ignore=shutil.ignore_patterns(".*_cache", "__pycache__"))
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Add the client"]):
        program.run([*git, *command])
    address = f"git+{repository.as_uri()}#subdirectory=client"
    python = make_environment(tmp_path / "venv", sys.executable, address)

    (example,) = manuals_examples("@hub.governed")
    assert output_once_approved(app, program, python, example, account="B2") == "Closed B2.\n"
    assert [(call["run_id"], call["user"]) for call in app.calls()] == [("conversation-7", "customer-41")]
    (example,) = manuals_examples("@hub.governed", "README.md")
    output_once_approved(app, program, python, f'{example}\nclose_account("A1")')
    assert app.statuses() == ["succeeded", "succeeded"]

    options = ["--strict", "--allow-empty-bodies", "--python-executable", python]
    types = program.module("mypy", *options, program.write("typed.py", TYPED_USE)).stdout
    assert '"def (count: int) -> str"' in types
    assert '"def (*, account: str) -> typing.Coroutine[Any, Any, int]"' in types
