"""What a timed switch does from the page, and what each countdown says of its end."""

import re
from itertools import product

import pytest

from tests.support.pages import text_of
from toolhub import Tool
from toolhub.runtime.controls import groups
from toolhub.runtime.controls.tools import change_tools
from toolhub.store.models import Plugin

WAYS = {
    "tool": ("/tools/work/switch/", {}),
    "namespace": ("/namespaces/switch/", {"name": "shop"}),
    "bulk": ("/tools/-switch/", {"tool": "work"}),
}


@pytest.fixture
def person(hub, visitor):
    tools = [
        Tool("work", "", None, dict, namespace="shop"),
        Tool("purge", "", None, dict, namespace="shop", enabled=False),
    ]
    hub.provide("plugin:store", tools)
    return visitor("operator", "olga")


def switch(person, way, on, seconds="", **more):
    path, fields = WAYS[way]
    return person.post(path, fields | {"enabled": str(on).lower(), "seconds": seconds} | more)


def said(person, element="tool-work"):
    return re.sub(r"\d{4}-\S+ \S+ UTC", "T", text_of(person.get("/tools/"), element))


@pytest.mark.parametrize("way", WAYS)
def test_from_the_page_a_timed_switch_ends_in_the_opposite_state(hub, person, advance, way):
    for before, on in [(None, True), *product([True, False], repeat=2)]:
        if before is not None:
            switch(person, way, before)
        switch(person, way, on, 300)
        assert hub.tools.is_enabled("work") is on
        assert f"for another T, then {'goes off' if on else 'comes on'}" in said(person)
        advance(300)
        assert hub.tools.is_enabled("work") is not on


def test_elsewhere_it_returns_to_what_it_was_and_the_page_says_so(hub, person, operator, advance):
    change_tools(hub.database, operator, {"work": {"enabled": True}}, 300)
    assert hub.catalog.tools["work"].switch.value is None
    hub.tools.disable("work")
    change_tools(hub.database, operator, {"work": {"enabled": False}}, 300)
    assert "stays off when its timer ends in T" in said(person)
    hub.tools.enable("work")
    change_tools(hub.database, operator, {"work": {"enabled": True}}, 300)
    assert "stays switched on when its timer ends in T" in said(person)
    for seconds in (None, 300):
        groups.change_namespace(hub.database, operator, "shop", enabled=False, seconds=seconds)
    assert "2 tools off Ask for Nothing Writes Everything stays off when its timer ends in T" in said(
        person, "group-shop"
    )
    assert "comes on" not in said(person, "group-shop")


def test_under_a_group_that_is_off_the_page_says_that_the_tool_stays_off(hub, person, operator, call):
    Plugin.objects.create(name="store")
    groups.switch_provider(hub.database, operator, "plugin:store", False)
    answer = switch(person, "tool", False, 300).json()
    assert answer["message"] == (
        "Switched work off for 5 min, then on. "
        "work will stay off: its plugin 'store' was switched off by operator."
    )
    assert answer["stays"]
    assert "stays off when its own switch goes on in T" in said(person)
    assert call().retry_after is None
    assert "work is still off: its plugin" in switch(person, "bulk", True).json()["message"]


def test_a_namespaces_timer_names_the_tools_that_will_not_come_on(person):
    assert "purge will stay off: its code declares it off" in switch(person, "namespace", False, 300).text
    assert ["comes on" in said(person, row) for row in ("tool-work", "tool-purge")] == [True, False]


def test_two_timers_are_both_told_and_retry_after_waits_for_the_last(person, call):
    switch(person, "namespace", False, 900)
    switch(person, "tool", True, 3600)
    assert "for another T, then comes on, goes off in T" in said(person)
    switch(person, "tool", False, 300)
    assert "stays off when its own switch goes on in T, comes on in T" in said(person)
    assert call().retry_after == pytest.approx(900, abs=60)


def test_a_pause_outlasts_a_timer(person):
    switch(person, "tool", False, 300)
    person.post("/pause/")
    assert "for another T, then will be paused" in said(person)


def test_a_bulk_timer_warns_of_the_tools_that_it_would_bring_on(hub, person):
    reply = switch(person, "bulk", False, 300, tool="work purge", warned="")
    assert (reply.status_code, hub.tools.is_enabled("work")) == (409, True)
    assert "also switches on what would otherwise be off: purge." in reply.text
    assert switch(person, "bulk", False, 300, warned="").status_code == 200


@pytest.mark.parametrize("way", ["tool", "namespace"])
def test_the_end_of_a_timer_brings_back_who_had_switched_it_off(hub, person, admin, advance, call, way):
    hub.housekeeper.close()
    switch(admin, way, False)
    for _ in range(2):
        switch(person, way, True, 300)
    advance(300)
    assert "switched off by admin" in call().error_message
    hub.tidy()
    assert "by admin, T" in said(person)


def test_undo_brings_back_who_had_switched_it_and_when(hub, person, admin):
    switch(admin, "tool", False)
    before = hub.catalog.tools["work"].switch
    offer = switch(person, "bulk", True).json()["undo"]
    person.post(offer["path"], offer["values"])
    assert hub.catalog.tools["work"].switch == before
