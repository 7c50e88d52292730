"""Toolhub's own settings, on a throwaway data folder. `TEST_DATABASE_URL` runs the tests on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

for _name in [name for name in os.environ if name.startswith(("TOOLHUB_", "OTEL_"))]:
    del os.environ[_name]
_home = tempfile.mkdtemp(prefix="toolhub-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.update(
    TOOLHUB_HOME=_home,
    TOOLHUB_DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    TOOLHUB_SECRET_KEY="a key that only the tests use, long enough for Django's checks",
    TOOLHUB_URL="",
)

from toolhub.settings import *  # noqa: E402, F403
from toolhub.settings import ALLOWED_HOSTS, DATABASES  # noqa: E402

# A file, not memory: the hub's threads each have a connection.
_database = DATABASES["default"]
_database["TEST"] = {
    "NAME": _database["NAME"] if "sqlite" in _database["ENGINE"] else f"toolhub_test_{os.getpid()}"
}
if "sqlite" in _database["ENGINE"]:
    # Syncing guards against a power cut only. The servers that tests start, and kill, still sync.
    _database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
ALLOWED_HOSTS = [*ALLOWED_HOSTS, "testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
