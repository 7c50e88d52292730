import os
import shutil
from collections import defaultdict
from itertools import chain
from pathlib import Path

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.db.models.signals import post_migrate
from hypothesis import HealthCheck, settings

import toolhub
from toolhub.runtime.opening import ease_collector

pytest_plugins = [
    "tests.support.fixtures.calls",
    "tests.support.fixtures.doors",
    "tests.support.fixtures.oauth",
    "tests.support.fixtures.plugins",
    "tests.support.fixtures.servers",
    "tests.support.fixtures.sign_on",
    "tests.support.fixtures.suggestions",
    "tests.support.fixtures.upstreams",
]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Start the longest files first, so that no worker is left to run one alone at the end."""
    files = defaultdict(list)
    for item in items:
        files[item.path].append(item)
    items[:] = chain.from_iterable(sorted(files.values(), key=_likely_length, reverse=True))


def _likely_length(tests):
    """A file that raises its time limit is long. So is one that needs a browser, or has many tests."""
    limits = [mark.args[0] for test in tests for mark in test.iter_markers("timeout")]
    return max(limits, default=0), "browser" in tests[0].fixturenames, not _can_go_last(tests), len(tests)


def _can_go_last(tests):
    """A server for the whole session polls from its first use on, so its quick tests come at the end."""
    if any(test.get_closest_marker("slow") for test in tests):
        return False
    fixtures = (each[-1] for test in tests for each in test._fixtureinfo.name2fixturedefs.values())
    return any(each.scope == "session" and "tmp_path_factory" in each.argnames for each in fixtures)


def pytest_collection_finish():
    ease_collector()
    # After each test Django would make its permissions and content types again, which Toolhub never reads.
    post_migrate.disconnect(create_contenttypes)
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    if connection.vendor == "postgresql":
        type(connection.ops).sql_flush = _delete_rows


def _delete_rows(operations, style, tables, **options):
    """Empty the tables as on SQLite. TRUNCATE would make new files for every table and index."""
    return ["; ".join(f"DELETE FROM {operations.quote_name(table)}" for table in tables)] if tables else []


@pytest.fixture(scope="session")
def django_db_modify_db_settings_xdist_suffix():
    """Each worker has its own database already. Under another name, commands would find no hub."""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def _lazy_certificates(request, monkeypatch):
    """Each HTTP client would parse the whole bundle. Its folder holds the same roots, read when needed."""
    bundle, folder = os.environ.get("SSL_CERT_FILE", ""), os.environ.get("SSL_CERT_DIR")
    # The installers that slow tests run may know only the bundle.
    if bundle and os.path.dirname(bundle) == folder and not request.node.get_closest_marker("slow"):
        monkeypatch.delenv("SSL_CERT_FILE")


@pytest.fixture
def hub(transactional_db, tmp_path, monkeypatch, _lazy_certificates):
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
