"""Huge arguments cost the inbox little, and can still be read whole."""

import json

from toolhub.store.models import Call
from toolhub.web.views.approvals import cards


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
