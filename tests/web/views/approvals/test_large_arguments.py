"""Huge arguments cost the inbox little, and can still be read whole."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from toolhub.core.policy.callers import SYSTEM
from toolhub.store.models import Call
from toolhub.store.queries import shell
from toolhub.store.queries.inbox import backlog, held_calls
from toolhub.store.writes.processes import orphaned_calls
from toolhub.web.views.approvals import cards


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps long values apart from a row.")
def test_what_is_asked_over_and_over_reads_no_waiting_calls_row(hub):
    with CaptureQueriesContext(connection) as asked:
        shell.pending_count(SYSTEM, timezone.now())
        shell.call_activity()
        backlog(shell.pending_calls(timezone.now()))
        orphaned_calls().exists()
    with connection.cursor() as cursor:
        plans = [str(cursor.execute(f"EXPLAIN QUERY PLAN {each['sql']}").fetchall()) for each in asked]
    assert sum("COVERING INDEX call_deadlines" in plan for plan in plans) == 4


def test_a_card_works_through_only_what_it_shows_and_says_that_there_is_more(send, read, monkeypatch):
    send("held", {"items": [{"id": number} for number in range(5000)], "last": "word"})
    parts, iterencode = [], json.JSONEncoder.iterencode

    def counted(encoder, *arguments, **options):
        for part in iterencode(encoder, *arguments, **options):
            parts.append(part)
            yield part

    with monkeypatch.context() as counting:
        counting.setattr(json.JSONEncoder, "iterencode", counted)
        counting.setattr(cards, "mask", None)  # nothing is hidden, so nothing need be searched
        page = read("/approvals/")
    assert len(parts) < 5000
    assert "Only the start" in page
    assert "last word Part of the arguments is not shown here" in page
    assert '"id": 4999' in read(f"/calls/{Call.objects.get().id}/")


def test_the_inbox_does_not_load_the_seal_of_huge_arguments(send):
    send("held", {"text": "x" * 400_000})
    with CaptureQueriesContext(connection) as queries:
        found = held_calls(SYSTEM, Call.objects.all(), 20, 200_000).items
    assert [(each.is_whole, each.seal) for each in found] == [(False, None)]
    assert not any('"sealed"' in each["sql"] for each in queries)
