from dataclasses import replace

from toolhub.core.history.kinds import EventKind, EventTopic
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.policy.catalog import Catalog
from toolhub.store.catalog import SECTIONS_OF
from toolhub.store.models import Namespace


def test_every_kind_of_event_says_what_it_changes_in_the_catalog():
    assert {kind.topic for kind in EventKind} == set(SECTIONS_OF) == set(EventTopic)


def test_every_part_of_the_catalog_is_kept_current_by_some_event():
    sections = {section for each in SECTIONS_OF.values() for section in each}
    assert sections - {"everything"} == Catalog.__dataclass_fields__.keys() - {"revision"}


def test_an_event_of_an_unknown_topic_has_everything_read_again(hub):
    def as_a_newer_peer(tx):
        Namespace.objects.create(name="shop", enabled=False)
        tx.record(EventKind.NAMESPACE_DISABLED, "shop")
        tx.events[-1] = replace(tx.events[-1], kind="region:disabled")

    hub.commit(SYSTEM, as_a_newer_peer)

    assert hub.catalog.namespaces["shop"].value is False
