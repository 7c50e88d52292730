"""A state's table, previews and comparisons tell what holds while a timer runs."""

import csv
import io

import pytest

from toolhub.runtime.controls import states
from toolhub.runtime.controls.tools import change_tools


@pytest.fixture
def timed(hub, register, operator):
    """Saved as "plain" with nothing set, then as "timed" while it is off for a while."""
    register()
    states.save_state(hub.database, operator, "plain")
    change_tools(hub.database, operator, {"work": {"enabled": False}}, 900)
    states.save_state(hub.database, operator, "timed")


def texts(changes):
    return {each.setting: (each.before_text, each.after_text) for each in changes}


def test_the_csv_follows_a_timer_until_it_ends(hub, operator, timed, advance):
    def row(name):
        tool = next(csv.DictReader(io.StringIO(states.export_file(hub.database, operator, name, "csv"))))
        return tool["enabled"], tool["timer"][:9], tool["enabled_after_timer"]

    assert row("now") == row("timed") == ("false", "off until", "true")
    advance(900)
    assert row("now") == row("timed") == ("true", "", "")


def test_a_preview_says_that_the_tool_comes_on(hub, operator, timed):
    said = texts(states.restore_state(hub.database, operator, "plain", dry_run=True).changes)
    assert said["enabled"] == ("off", "on (as declared)")
    assert said["timer"][0].endswith(", then on")


def test_a_preview_shows_no_flip_where_only_the_timer_goes(hub, operator, timed):
    document = {"format": "toolhub-state", "version": 1, "tools": {"work": {"enabled": False}}}
    assert list(texts(states.import_state(hub.database, operator, document).changes)) == ["timer"]
    assert hub.catalog.tools["work"].switch.until is None


def test_a_timer_that_has_run_out_is_no_difference(hub, operator, timed, advance):
    advance(900)
    assert states.compare_states(hub.database, operator, "plain", "timed") == []
