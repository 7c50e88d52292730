"""No kind of event lacks a sentence. tests/api/test_audit_sentences.py reads those of real events."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind
from toolhub.core.history.sentences.fields import FIELDS
from toolhub.core.history.sentences.telling import UNKNOWN, sentence_text
from toolhub.core.history.sentences.wordings import WORDINGS
from toolhub.core.tools.options import DEFAULTS

NOW = datetime(2030, 1, 1, tzinfo=UTC)
NAMES = st.sampled_from([*FIELDS, "until", "breaker", "tools", "call_id", "sign_offs", "expression", "ask"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=3,
)
SIDES = st.dictionaries(NAMES, VALUES, max_size=6)


def test_every_kind_of_event_has_a_wording():
    assert set(WORDINGS) == set(EventKind)


def test_every_setting_of_a_tool_has_words():
    assert {*DEFAULTS, *DEFAULTS["breaker"]} - {"breaker", *FIELDS} == set()


@given(before=SIDES | VALUES, after=SIDES | VALUES, data=SIDES)
def test_whatever_another_release_stored_reads_on_one_line(before, after, data):
    for kind in EventKind:
        assert len(sentence_text(Event(kind, "a\nname", NOW, "ann", before, after, data)).splitlines()) == 1


@pytest.mark.parametrize(
    ("kind", "after", "sentence"),
    [
        ("grant:given", {}, f"ann {UNKNOWN} (grant given), to pay"),
        ("tool:disabled", {}, f"ann {UNKNOWN} (tool disabled), to pay"),
        ("tool:changed", {"new_option": 1}, "ann changed pay: its new option changed"),
    ],
)
def test_what_this_release_does_not_know_still_names_who_and_what(kind, after, sentence):
    assert sentence_text(Event(kind, "pay", NOW, "ann", after=after)) == sentence


def test_text_that_looks_like_a_wording_stays_text():
    paused = Event(EventKind.HUB_PAUSED, "all tools", NOW, "{it}", after={"reason": "{who.id}"})
    assert sentence_text(paused) == "{it} paused all tools: “{who.id}”"
