import re

import pytest

from toolhub.builtin import sandbox


def test_code_gives_what_it_prints_and_its_last_value_and_keeps_nothing(call, cards):
    answer = call("code_exec", code="total = sum(range(5))\nprint('é', total)\n{'total': total}")
    assert answer == {"result": {"total": 10}, "stdout": "é 10\n", "stderr": "", "truncated": False}
    assert "NameError" in call("code_exec", code="total")["error"]
    assert cards == ["code_exec"] * 2


def test_an_error_comes_with_its_line_and_the_output_so_far(hub, call):
    answer = call("code_exec", code="print('before')\n1 / 0")
    assert (answer["error"], answer["stdout"]) == ("ZeroDivisionError: division by zero", "before\n")
    assert "line 2" in answer["traceback"]
    assert "SyntaxError" in call("code_exec", code="def (")["error"]
    assert hub.tools.get_tool_circuit_breaker_metrics("code_exec").failure_count == 0


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: pass", "Timeout|stopped"),
        ("import time; time.sleep(60)", "Timeout|stopped"),
        ("'x' * 2**28", "Memory|limits"),
        ("def f(): f()\nf()", "Recursion"),
        ("'x' * 200_000", "too large"),
        ("a = [0]\nfor _ in range(60): a = [a, a]\na", "too large"),
    ],
)
def test_time_memory_and_the_value_are_limited(call, code, cause):
    assert re.search(cause, call("code_exec", code=code, timeout=0.2 if "Timeout" in cause else 20)["error"])


def test_output_is_cut_at_its_limit(call):
    answer = call("code_exec", code="for _ in range(200): print('x' * 1000)")
    assert (len(answer["stdout"]), answer["truncated"]) == (sandbox.OUTPUT_CHARACTERS, True)


def test_code_sees_no_files_environment_or_network(load, tmp_path):
    file = tmp_path / "note"
    file.write_text("private")
    call = load(SANDBOX_TEST_NOTE="private")
    for code in (
        f"open({str(file)!r}).read()",
        f"from pathlib import Path; Path({str(file)!r}).write_text('changed')",
        "import os; os.environ['SANDBOX_TEST_NOTE']",
        "import socket",
        "import subprocess",
    ):
        answer = call("code_exec", code=code)
        assert answer["error"]
        assert "private" not in str(answer)
    assert file.read_text() == "private"


def test_the_description_tells_the_truth_about_the_subset(call):
    modules = re.findall(r"\w+", sandbox.code_exec.description.partition("some in part:")[2])
    assert len(modules) > 10
    assert "error" not in call("code_exec", code="\n".join(f"import {name}" for name in modules))
    for code in (
        "def f(): yield",
        "a = 1\ndel a",
        "class A(dict): pass",
        "class A:\n @property\n def a(self): pass",
    ):
        assert call("code_exec", code=code)["error"]


def test_values_that_json_lacks_still_come_back(hub, call):
    for code in (
        "{1, 2}",
        "b'\\xff'",
        "float('nan')",
        "len",
        "range(10**12)",
        "{(1, 2): 3}",
        "class A: pass\nA()",
        "a = []\na.append(a)\na",
    ):
        assert "result" in call("code_exec", code=code), code
