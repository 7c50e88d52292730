import tomllib
from collections import Counter
from pathlib import Path

import pytest

from toolhub.core.tools.access_proposals import proposed_access

NAMES = {
    "read": "getUser git_status git_diff_unstaged files__read_text_file list-issues users.list GetHTTPStatus "
    "get_commit list_workflow_runs update__search",
    "write": "git_commit git_add get_or_create_x createIssue DELETE_FILE set_status search_and_replace "
    "fetch_and_merge run_query get__push list.clear",
    "unknown": "git_branch query mark_as_read flag_as_read find_and_fix get_secret read_sql "
    "pull_request_read list__x forget target 42 __",
}


@pytest.mark.parametrize("access", NAMES)
def test_a_name_proposes_read_only_when_nothing_in_it_casts_doubt(access):
    assert [name for name in NAMES[access].split() if proposed_access(name) != access] == []


def test_the_manuals_figures_hold_against_real_servers_own_hints():
    servers = tomllib.loads(Path(__file__).with_name("hinted_names.toml").read_text()).values()
    pairs = [(hint, name) for server in servers for hint, names in server.items() for name in names.split()]
    assert Counter((hint, proposed_access(name)) for hint, name in pairs) == {
        ("read", "read"): 208,
        ("read", "write"): 20,
        ("read", "unknown"): 28,
        ("write", "read"): 3,
        ("write", "write"): 157,
        ("write", "unknown"): 25,
    }
