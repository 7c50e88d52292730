"""Live and racing journeys. On PostgreSQL, their servers have two workers."""

import pytest

from tests.support.databases import POSTGRES_URL


@pytest.fixture(scope="module")
def racing_servers(module_servers):
    def start(plugins=None, env=None):
        arguments = ("--workers", "2") if POSTGRES_URL else ()
        return module_servers(plugins, env, arguments, beside=module_servers.copy_of_template())

    return start
