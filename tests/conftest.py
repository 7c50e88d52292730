import os
import shutil
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.db.models.signals import post_migrate
from hypothesis import HealthCheck, settings

import toolhub
from tests.support.servers import Servers
from toolhub.runtime.opening import ease_collector

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    ease_collector()
    # After each test Django would make its permissions and content types again, which Toolhub never reads.
    post_migrate.disconnect(create_contenttypes)
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def hub(transactional_db, tmp_path, monkeypatch):
    """A fresh Hub on an empty database and workspace, working in an empty folder."""
    workspace = Path(os.environ["TOOLHUB_HOME"]) / "files"
    shutil.rmtree(workspace)
    workspace.mkdir()
    ContentType.objects.clear_cache()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    yield toolhub.open()
    # The test may have closed its hub and opened another.
    toolhub.open().close()


@pytest.fixture
def api(hub):
    """`api(role, **key_settings)` gives a client of the REST API, in this process, with a new key."""
    from starlette.testclient import TestClient

    from toolhub.api.app import application
    from toolhub.core.policy.callers import SYSTEM
    from toolhub.runtime.controls.keys import create_key

    with start_blocking_portal() as portal:

        def api(role="admin", **settings):
            name = f"{role}-{len(hub.catalog.keys) + 1}"
            _, key = create_key(hub.database, SYSTEM, {"name": name, "role": role} | settings)
            client = TestClient(application, headers={"Authorization": f"Bearer {key}"})
            client.portal = portal  # one loop for the test, so that a call outlives its request
            return client

        yield api
        portal.call(hub.calls.drain, 0)


@pytest.fixture
def start_server(tmp_path_factory):
    with Servers(tmp_path_factory) as servers:
        yield servers


@pytest.fixture(scope="module")
def module_servers(tmp_path_factory):
    with Servers(tmp_path_factory) as servers:
        yield servers


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def project(start_server):
    """A folder for commands and scripts, with no server."""
    return start_server.project()
