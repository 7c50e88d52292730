import pytest

from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Role
from toolhub.core.policy.rules import Effect
from toolhub.core.text.labels import LABELS, label
from toolhub.core.tools.breaker import BreakerState


@pytest.mark.parametrize(
    ("table", "terms"), [("status", Status), ("breaker", BreakerState), ("effect", Effect), ("role", Role)]
)
def test_every_term_has_plain_words(table, terms):
    assert set(LABELS[table]) == set(terms)


def test_a_term_of_a_newer_release_reads_as_itself():
    assert label("status", "signed_out").words == "signed out"
