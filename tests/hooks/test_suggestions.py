"""What is suggested for a coding agent's tools."""

from tests.hooks.events import shell, use


def test_a_shells_waiver_leaves_the_models_remark_free(hooks, suggested, act_on):
    hooks.before(shell("codex", "ls"))
    hooks.admin.patch("/api/v1/tools/coding__Bash", json={"requires_approval": True}).raise_for_status()
    for number in range(20):
        hooks.before(shell("codex", "make", f"session {number}", description=f"Try {number}"))
        hooks.decide("approve")
    act_on(*suggested("allow"), "apply")
    tries = [("make", {"description": "Again"}), ("make", {}), ("make", {"timeout": 1}), ("make it", {})]
    assert [hooks.before(shell("codex", line, **more)) == {} for line, more in tries] == [1, 1, 0, 0]


def test_a_denial_spares_the_lines_that_the_starter_policy_frees(hooks, cli, tmp_path, suggested, act_on):
    (policy := tmp_path / "policy.json").write_text(cli("hook", "policy").stdout)
    cli("state", "import", str(policy))
    for number in range(10):
        hooks.before(shell("codex", f"rm -r {number}"))
        hooks.decide("deny")
    act_on(*suggested("deny"), "apply")
    assert hooks.before(shell("codex", "ls")) == {}
    assert "always denied" in hooks.denial(shell("codex", "rm -r $HOME"))
    assert suggested("deny") == []


def test_switching_off_an_agents_own_tool_promises_no_tokens(hooks, suggested, advance):
    hooks.after(search := use("codex", "WebSearch", {}), hooks.before(search))
    advance(31 * 86_400)
    (found,) = suggested("unused")
    assert (found["evidence"]["tokens"], "token" in found["evidence"]["summary"]) == (0, False)
