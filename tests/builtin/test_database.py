import os
import secrets
from urllib.parse import urlsplit

import pytest
from django.db import connection

import toolhub
from tests.support.databases import POSTGRES_URL, fresh_database
from toolhub.builtin.database import rows

needs_postgres = pytest.mark.skipif(not POSTGRES_URL, reason="TEST_DATABASE_URL is not set")
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def ordinary_role():
    """The address of a new PostgreSQL database, for a role that owns it and nothing else."""
    import psycopg

    role = f"shop_{secrets.token_hex(4)}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'shop'")
        with fresh_database() as given:
            url = urlsplit(given)
            admin.execute(f"ALTER DATABASE {url.path[1:]} OWNER TO {role}")
            yield url._replace(netloc=f"{role}:shop@{url.netloc.rpartition('@')[2]}").geturl()
        admin.execute(f"DROP ROLE {role}")


def querying(call):
    return lambda query, params=None: call("db_query", query=query, params=params)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=needs_postgres)])
def sql(request, load):
    """Both databases take `$1` here."""
    url = request.getfixturevalue("ordinary_role") if request.param == "postgres" else ""
    ask = querying(load(TOOLHUB_DB_QUERY_URL=url))
    return lambda query, params=None: ask(query if url else query.replace("$1", "?"), params)


def test_a_write_is_committed_and_parameters_stay_values(sql, cards):
    text = "'); DROP TABLE notes; -- 100%"
    assert sql("CREATE TABLE notes (text TEXT)")["changed"] == 0
    assert sql("INSERT INTO notes VALUES ($1) RETURNING text", [text])["changed"] == 1
    found = sql("SELECT text, NULL AS gap FROM notes WHERE text LIKE '%DROP%' AND text = $1;", [text])
    assert found == {"columns": ["text", "gap"], "rows": [[text, None]], "truncated": False, "changed": 0}
    assert cards == ["db_query"] * 3


def test_rows_are_capped(sql):
    answer = sql(f"{ENDLESS} SELECT i FROM n")
    assert (len(answer["rows"]), answer["truncated"]) == (rows.ROWS, True)


def test_a_slow_statement_is_stopped_and_changes_nothing(sql, monkeypatch):
    sql("CREATE TABLE numbers (n INTEGER)")
    with monkeypatch.context() as patch:
        patch.setattr(rows, "SECONDS", 0.1)
        assert "stopped after 0.1 s" in sql(f"{ENDLESS} INSERT INTO numbers SELECT i FROM n")["error"]
    assert sql("SELECT count(*) FROM numbers")["rows"] == [[0]]


def test_a_bad_statement_is_answered_and_changes_nothing(hub, sql):
    sql("CREATE TABLE a (n INTEGER PRIMARY KEY)")
    for query in (
        "SELEKT",
        "SELECT * FROM b",
        "SELECT $1",
        "INSERT INTO a VALUES (1), (1)",
        "SELECT 1\0",
        "COPY a TO STDOUT",
    ):
        assert sql(query)["error"]
    for first in ("SELECT 1", "INSERT INTO a VALUES (2)"):
        assert sql(f"{first}; INSERT INTO a VALUES (3)")["error"]
    assert sql("SELECT count(*) FROM a")["rows"] == [[0]]
    assert hub.tools.get_tool_circuit_breaker_metrics("db_query").failure_count == 0


def test_the_default_database_is_a_sqlite_file_in_the_workspace(call, workspace):
    sql = querying(call)
    assert "error" not in sql("CREATE VIRTUAL TABLE notes USING fts5(text)")
    assert sql("INSERT INTO notes VALUES (:text)", {"text": "a quick fox"})["changed"] == 1
    assert sql("SELECT text FROM notes('fox')")["rows"] == [["a quick fox"]]
    assert sql("PRAGMA table_info(notes)")["rows"][0][1] == "text"
    assert os.listdir(workspace) == ["data.sqlite3"]


def test_sqlite_reaches_no_other_file(call, tmp_path):
    sql, other = querying(call), tmp_path / "other.sqlite3"
    for query in ("ATTACH ? AS other", "VACUUM INTO ?", "SELECT load_extension(?)"):
        assert sql(query, [str(other)])["error"]
    assert "not allowed" in sql("PRAGMA writable_schema = ON")["error"]
    assert not other.exists()


def test_a_sqlite_file_that_cannot_be_opened_is_named(load, tmp_path):
    sql = querying(load(TOOLHUB_DB_QUERY_URL=f"sqlite:///{tmp_path}/no/such.db"))
    with pytest.raises(toolhub.ToolFailedError, match=r"no/such\.db"):
        sql("SELECT 1")


def test_a_mistyped_sqlite_file_is_not_created(load, tmp_path):
    sql = querying(load(TOOLHUB_DB_QUERY_URL="sqlite:///shpo.db"))
    with pytest.raises(toolhub.ToolFailedError, match="Check TOOLHUB_DB_QUERY_URL"):
        sql("SELECT 1")
    assert not (tmp_path / "shpo.db").exists()


def test_the_hubs_own_database_is_refused(load):
    name = connection.settings_dict["NAME"]
    url = urlsplit(POSTGRES_URL)._replace(path=f"/{name}").geturl() if POSTGRES_URL else f"sqlite:///{name}"
    assert querying(load(TOOLHUB_DB_QUERY_URL=url))("SELECT 1") == {"error": rows.IS_THE_HUB}


@needs_postgres
def test_a_superuser_beside_the_hub_is_refused(load):
    with fresh_database() as url:
        assert "ordinary role" in querying(load(TOOLHUB_DB_QUERY_URL=url))("SELECT 1")["error"]
