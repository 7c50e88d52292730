"""The four formats, through the route. Cursor's is tested only here, since it is not on npm."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hooks.events import AGENTS, SHELL, denial, shell, use
from tests.support.waiting import wait_until
from toolhub import Plugin, global_plugin_registry, tool
from toolhub.core import limits

NO_OPINION = {"claude-code": {}, "codex": {}, "cursor": {"permission": "allow"}, "gemini": {}}
WAITING = "waiting for approval; try the same call again"


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def test_a_free_call_gets_no_opinion_and_is_recorded_with_its_outcome(hooks):
    for agent in AGENTS:
        listing = shell(agent, "ls", session=f"in {agent}")
        assert hooks.before(listing) == NO_OPINION[agent]
        assert hooks.calls()[-1]["status"] == "running"
        assert hooks.after(listing, "a.txt") == {}

        call = hooks.calls()[-1]
        assert (call["tool"], call["arguments"]) == (f"coding__{SHELL[agent]}", {"command": "ls"})
        assert (call["run_id"], call["status"], call["result"]) == (f"in {agent}", "succeeded", "a.txt")


def test_a_refusal_is_a_denial_in_the_agents_format_with_its_reason(hooks):
    hooks.rule("deny", test='args.command == "rm x"', reason="Nothing is removed here.")
    for agent in AGENTS:
        assert "Nothing is removed here." in hooks.denial(shell(agent, "rm x"))

    hooks.admin.patch("/api/v1/tools/coding__Bash", json={"enabled": False}).raise_for_status()
    assert "coding__Bash" in hooks.denial(shell("codex", "ls"))
    assert set(hooks.statuses()) == {"refused"}


def test_a_retry_joins_the_waiting_call_and_the_same_command_later_is_a_new_one(hooks):
    hooks.rule("ask")
    approved = {
        "claude-code": specific("PreToolUse", permissionDecision="allow"),
        "gemini": {"decision": "allow"},
    }
    for agent in AGENTS:
        first, second, third, later = (shell(agent, "make", agent, description=words) for words in "abcd")
        assert WAITING in hooks.denial(first)
        assert WAITING in hooks.denial(second)
        hooks.decide("approve")
        assert hooks.before(third) == approved.get(agent, NO_OPINION[agent])
        hooks.after(third, "made")
        assert WAITING in hooks.denial(later)

        assert [call["status"] for call in hooks.calls(run_id=agent)] == ["succeeded", "pending"]
        hooks.decide("deny", reason="Once is enough.")
        assert "Once is enough." in hooks.denial(shell(agent, "make", agent))


def test_only_a_shells_description_may_differ_in_a_retry(hooks):
    hooks.rule("ask")
    for words in "ab":
        hooks.before(use("claude-code", "mcp__tracker__file_bug", {"description": words}))
    hooks.before(shell("claude-code", "make"))
    hooks.before(shell("claude-code", "make", session="another"))
    assert hooks.statuses() == ["pending"] * 4


def test_two_retries_at_once_share_one_approval_and_only_one_runs(hooks):
    hooks.rule("ask")
    hooks.before(shell("claude-code", "make"))
    retries = [shell("claude-code", "make") for _ in range(2)]
    assert all(WAITING in hooks.denial(each) for each in retries)
    hooks.decide("approve")

    assert hooks.denial(retries[0]) is None
    assert "started already" in hooks.denial(retries[1])
    hooks.after(retries[1], "not run")
    assert hooks.statuses() == ["running"]


def test_an_edit_and_a_note_reach_each_agent(hooks):
    hooks.rule("ask")
    edit = {"command": "rm a"}
    note = (
        'An approver changed the arguments from {"command": "rm *"} to {"command": "rm a"}. '
        "The approver wrote: Only that one."
    )
    at_once = specific("PreToolUse", permissionDecision="allow", updatedInput=edit, additionalContext=note)
    answers = {
        "claude-code": (at_once, {}),
        "codex": (at_once, {}),
        "cursor": ({"permission": "allow", "updated_input": edit}, {"additional_context": note}),
        "gemini": (
            {"decision": "allow"} | specific("BeforeTool", tool_input=edit),
            specific("AfterTool", additionalContext=note),
        ),
    }
    for agent in AGENTS:
        removal = shell(agent, "rm *")
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(hooks.before, removal, 60)
            wait_until(lambda: hooks.calls(status="pending"))
            hooks.decide("approve", arguments=edit, reason="Only that one.")
        after = hooks.send(agent, removal.after("") | {"tool_input": edit})
        assert (answer.result(), after) == answers[agent]
    assert hooks.statuses() == ["succeeded"] * 4


def test_an_edit_that_the_agent_would_not_run_exactly_is_denied(hooks):
    hooks.rule("ask")
    cases = [
        ("gemini", {"dir_path": "/"}, {"command": "rm a"}),
        ("cursor", {"working_directory": "/"}, {"command": "rm a"}),
        ("codex", {}, {"command": "rm a", "workdir": "/safe"}),
    ]
    for agent, more, edit in cases:
        hooks.before(shell(agent, "rm a", **more))
        hooks.decide("approve", arguments=edit)
        assert 'cannot apply. Make a new call with {"command"' in hooks.denial(shell(agent, "rm a", **more))
    assert hooks.statuses() == ["failed"] * 3


def test_cursor_may_send_one_call_to_its_own_hook_and_to_claude_codes(hooks):
    hooks.rule("ask")
    hooks.before(shell("cursor", "rm *"))
    retry, routes = shell("cursor", "rm *"), ["cursor", "claude-code"]
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda route: hooks.send(route, retry.before, 60), routes)
        hooks.decide("approve", arguments={"command": "rm a"})
    assert list(answers) == [{"permission": "allow", "updated_input": {"command": "rm a"}}] * 2

    for route in routes:
        hooks.send(route, retry.after(route))
    assert [call["result"] for call in hooks.calls()] == ["cursor"]
    assert "started already" in hooks.denial(retry)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "pause", {"reason": "Stop."}),
        ("PATCH", "namespaces/coding", {"enabled": False}),
        ("POST", "rules", {"effect": "deny"}),
    ],
)
def test_a_stop_holds_for_a_second_hook_of_one_use(hooks, method, path, body):
    listing = shell("cursor", "ls")
    assert hooks.denial(listing) is None
    hooks.admin.request(method, f"/api/v1/{path}", json=body).raise_for_status()
    assert hooks.denial(listing) == hooks.denial(shell("cursor", "ls")) is not None


def test_a_tool_that_cannot_be_added_is_denied_in_the_agents_format(hooks, api, monkeypatch):
    monkeypatch.setattr(limits, "APP_TOOLS", 0)
    assert "limit of 0 tools" in hooks.denial(shell("claude-code", "ls"))
    hooks.laptop = api("agent", app="coding", namespaces=["shop"])
    assert "limited to namespaces" in hooks.denial(shell("claude-code", "ls"))


def test_geminis_outcomes_find_their_calls_by_their_arguments(hooks, api):
    uses = [shell("gemini", command, token=f"secret-of-{command}") for command in ("one", "two", "two")]
    for each in uses:
        hooks.before(each)
    hooks.after(shell("gemini", "one"), "of no call")
    hooks.after(shell("gemini", "one", "another session", token="x"), "of no call")
    api("agent", app="coding").post("/api/v1/hooks/gemini", json=uses[0].after("of another key"))
    assert hooks.statuses() == ["running"] * 3

    for each, output in zip(uses, "abc", strict=True):
        hooks.after(each, output)
    assert [call["result"] for call in hooks.calls()] == ["a", "c", "b"]


def test_an_outcome_with_no_call_is_harmless(hooks):
    assert [hooks.after(shell(agent, "ls"), "a.txt") for agent in AGENTS] == [{}] * 4
    assert hooks.calls() == []


def test_a_failing_command_is_the_tools_own_answer_and_trips_no_breaker(hooks):
    failures = [
        ("claude-code", "", {"hook_event_name": "PostToolUseFailure", "error": "Exit code 3"}),
        ("cursor", "", {"hook_event_name": "postToolUseFailure", "error_message": "Timed out"}),
        ("cursor", {"exitCode": 3, "stdout": ""}, {}),
        ("gemini", "Output: no\nExit Code: 3\nProcess Group PGID: 7", {}),
        ("gemini", "", {"tool_response": {"llmContent": "No.", "error": {"message": "No shell"}}}),
    ]
    for agent in ("claude-code", "cursor", "gemini"):
        hooks.before(shell(agent, "true"))
        changes = {"breaker": {"failure_threshold": 1}}
        hooks.admin.patch(f"/api/v1/tools/coding__{SHELL[agent]}", json=changes).raise_for_status()
    for agent, output, fields in failures * 2:
        failing = shell(agent, "false")
        assert hooks.denial(failing) is None
        assert hooks.send(agent, failing.after(output) | fields) == {}
        assert hooks.calls()[-1]["status"] == "failed"


def test_the_model_gets_the_hubs_result_where_the_hub_changed_it(hooks):
    answers = {
        "claude-code": specific("PostToolUse", updatedToolOutput={"text": "[hidden] works"}),
        "codex": {"decision": "block", "reason": '{"text": "[hidden] works"}'},
        "cursor": {"updated_mcp_tool_output": {"text": "[hidden] works"}},
        "gemini": {"decision": "deny", "reason": '{"text": "[hidden] works"}'},
    }
    for agent in AGENTS:
        login = use(agent, "MCP:log_in", {"password": "Tr0ub4dor-and-3-more"})
        hooks.before(login)
        assert hooks.after(login, {"text": "Tr0ub4dor-and-3-more works"}) == answers[agent]


def test_the_hubs_own_mcp_tools_are_not_asked_about_and_their_lookalikes_are(hooks):
    plugin = Plugin("shop")
    plugin.add(tool(lambda: "done", name="orders__re-fund"))
    global_plugin_registry.register(plugin)
    hooks.rule("deny")
    claude, gemini = "mcp__toolhub__orders__re-fund", "mcp_toolhub_orders__re-fund"
    here = {"server_name": "toolhub", "url": "http://testserver/mcp"}
    own = [
        use("claude-code", claude, {}, mcp_server={"name": "toolhub"}),
        use("claude-code", "mcp__toolhub__toolhub_wait", {}),
        use("claude-code", "mcp__toolhub__toolhub_call", {}),
        use("codex", "mcp__toolhub__orders__re_fund", {}),
        use("gemini", gemini, {}, mcp_context=here),
        use("gemini", gemini, {}, mcp_context={"server_name": "toolhub", "command": "/opt/bin/toolhub"}),
    ]
    assert [hooks.before(each) for each in own] == [{}] * 6
    assert hooks.calls() == []

    lookalikes = [
        use("claude-code", claude, {}, mcp_server={"name": "toolhub__orders"}),
        use("claude-code", "orders__re-fund", {}),
        use("codex", "mcp__toolhub__files__remove", {}),
        use("codex", "mcp__other__orders__re_fund", {}),
        use("cursor", "MCP:orders__re-fund", {}),
        use("gemini", gemini, {}, mcp_context=here | {"url": "http://127.0.0.1:9/mcp"}),
        use("gemini", gemini, {}, mcp_context={"server_name": "toolhub", "command": "npx"}),
    ]
    assert all(denial(each.agent, hooks.before(each)) for each in lookalikes)


def test_a_stopped_session_is_kept_from_the_hubs_own_tools_too(hooks):
    hooks.before(shell("claude-code", "ls"))
    (run,) = hooks.admin.get("/api/v1/runs").json()["items"]
    hooks.admin.post(f"/api/v1/runs/{run['id']}/stop", json={"reason": "It loops"})
    own = ("claude-code", "mcp__toolhub__toolhub_call", {})
    assert "It loops" in str(hooks.denial(use(*own)))
    assert hooks.denial(use(*own, session="another")) is None


def test_bad_input_gets_an_error_that_names_the_cause_and_records_nothing(hooks):
    event = shell("codex", "ls").before
    cases = [
        ("vim", {"json": event}, 404, "claude-code, codex, cursor, gemini"),
        ("codex", {"json": event | {"hook_event_name": "Stop"}}, 422, "PreToolUse, PostToolUse, not 'Stop'"),
        ("gemini", {"json": event}, 422, "BeforeTool"),
        ("codex", {"json": event | {"tool_input": "ls"}}, 422, "tool_input"),
        ("codex", {"json": event | {"tool_name": ""}}, 422, "tool_name"),
        ("codex", {"json": event | {"session_id": None}}, 422, "session_id"),
        ("codex", {"json": [event]}, 422, "body"),
        ("codex", {"content": "{"}, 422, "not JSON"),
        ("codex", {"content": ""}, 422, "body"),
        ("codex?wait=601", {"json": event}, 422, "wait"),
    ]
    for route, body, status, cause in cases:
        reply = hooks.laptop.post(f"/api/v1/hooks/{route}", **body)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert hooks.calls() == []


@pytest.mark.parametrize("event", [shell("codex", "ls").before, shell("codex", "ls").after("")])
def test_a_key_with_no_app_is_refused(api, event):
    reply = api("agent").post("/api/v1/hooks/codex", json=event)
    assert (reply.status_code, "no app" in reply.json()["detail"]) == (403, True)


def test_a_coding_agents_own_tools_have_their_access_and_an_apps_namesakes_do_not(hooks, api):
    for name in ("Read", "Bash", "mcp__mail__get_inbox"):
        hooks.before(use("claude-code", name, {}))
    api("agent", app="other").put("/api/v1/app/tools", json={"tools": [{"name": "Read"}]}).raise_for_status()
    access = {tool["name"]: tool["access"] for tool in hooks.admin.get("/api/v1/tools").json()["items"]}
    assert access == {
        "coding__Read": "read",
        "coding__Bash": "write",
        "coding__mcp__mail__get_inbox": "unknown",
        "other__Read": "unknown",
    }
