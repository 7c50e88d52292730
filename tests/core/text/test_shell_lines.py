"""`commands` against real bash. SHELL_LINES and SHELL_SEED choose a larger sample, or another."""

import os
import random
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from toolhub.core.text.shell_lines import commands

STUBS = ["aa", "bb", "no"]
# A file for each process, so that the programs of a pipeline do not mix their words.
STUB = """#!/bin/sh
words=${0##*/}
for word; do words="$words\x1f$word"; done
printf '%s\x1e' "$words" >> "$LOG/$$"
[ "${0##*/}" != no ]
"""
NOT_FOUND = """command_not_found_handle() { local IFS=\x1f; printf '%s\x1e' "$*" >> "$LOG/$BASHPID"; }"""
NAMES = [*STUBS, *STUBS, "'aa'", '"bb"', 'a""a', "\\bb", "a\\a"]
WORDS = (
    r"""x -n --a=b 5 é a/b . HEAD~1 a#b a:b % ^ @ + , '' "" '$(bb)' '\' '*' \; \$ \\ \' \~ "'" "!" "a$" """
)
PLAIN = [*WORDS.split(), "'a b'", '"a b"', '"\\""', '"\\a"', '"\\$V"', '"a\\\nb"', "'\n'", "\\ ", '"#"']
JOINS = [";", "; ", " && ", "&&", " || ", "|", " | ", "\n", " \\\n ", " &&\n", "\t"]
ODD_WORDS = r"""$V ${V:-`bb`} $(bb) `bb` "$V" "`bb`" $'\x41' $"a" $((1)) $[1] <(bb) >out <<<x 2>&1
    * ? [x] {a,b} {1..2} ~ ~+ a=~ a=b:~ V=1 V+=1 ;; |& ;& == =~"""
ODD = [
    *ODD_WORDS.split(),
    *"$`'\"\\#!&|;(){}[]<>=:~ \t\n\r\x0b\xa0",
    *[f"{word} " for word in ("time", "eval", "exec", "command", "builtin", "coproc", "!", "export V=1;")],
    *["\\\n", "\n\\", " #", "<<E\n`bb`\nE\n", "printf -v PATH x;", "test -v 'a[$(bb)]';", "trap bb EXIT;"],
]


def random_line(rng):
    parts = []
    for _ in range(rng.randint(1, 3)):
        parts += [rng.choice(JOINS), rng.choice(NAMES)]
        for _ in range(rng.randint(0, 3)):
            parts += [" ", *rng.choices(PLAIN, k=rng.choice([1, 1, 2, 3]))]
    del parts[0]
    for _ in range(rng.choice([0, 1, 1, 2])):
        parts.insert(rng.randint(0, len(parts)), rng.choice(ODD))
    return "".join(parts)


@pytest.fixture
def bash(tmp_path):
    """Run a line with only stubs on the PATH, and give the words of each program that it tried."""
    stubs, log, start = tmp_path / "stubs", tmp_path / "log", tmp_path / "start"
    stubs.mkdir()
    for name in STUBS:
        (stubs / name).write_text(STUB)
        (stubs / name).chmod(0o755)
    start.write_text(NOT_FOUND)
    (tmp_path / "x").touch()  # for a wildcard to find
    env = {"PATH": stubs, "LOG": log, "BASH_ENV": start, "HOME": tmp_path, "V": "v w", "LC_ALL": "C.UTF-8"}

    def bash(line):
        log.mkdir()
        command = [shutil.which("bash"), "--norc", "-c", "--", line]
        done = subprocess.run(command, cwd=tmp_path, env=env, input=b"", capture_output=True)
        assert b"syntax error" not in done.stderr, line
        runs = "".join(file.read_bytes().decode() for file in log.iterdir())
        shutil.rmtree(log)
        return [tuple(run.split("\x1f")) for run in runs.split("\x1e")[:-1]]

    return bash


def test_it_names_every_program_that_bash_runs_or_gives_an_error(bash):
    rng, count = random.Random(os.environ.get("SHELL_SEED", "0")), int(os.environ.get("SHELL_LINES", 400))
    seen = Counter()
    for line in (random_line(rng) for _ in range(count)):
        try:
            named = Counter(map(tuple, commands(line)))
        except ValueError:
            continue
        ran = Counter(bash(line))
        assert ran <= named, line
        # Only `&&` and `||` skip a command. A builtin, or a path that is not there, leaves no record.
        if "&&" not in line and "||" not in line and all(words[0] in STUBS for words in named):
            assert ran == named, line
        seen.update(plain_lines=1, programs=ran.total())
    print(count, seen)
    assert seen["programs"] > seen["plain_lines"] > count / 5


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git add 'a b' && ls", [["git", "add", "a b"], ["ls"]]),
        ('r""m \\-f "" é', [["rm", "-f", "", "é"]]),
        (
            "cd a; git log --format=%H HEAD~1 | wc\n",
            [["cd", "a"], ["git", "log", "--format=%H", "HEAD~1"], ["wc"]],
        ),
        (
            'git commit \\\n  -m "Fix (a) #1!\n\nSo \\"b\\""',
            [["git", "commit", "-m", 'Fix (a) #1!\n\nSo "b"']],
        ),
        ("grep '$(a)*' \"b$\" || true", [["grep", "$(a)*", "b$"], ["true"]]),
    ],
)
def test_everyday_lines_are_plain(line, expected):
    assert commands(line) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (" \n", "empty"),
        ("ls $(rm x)", "substitution"),
        ('ls "`rm x`"', "substitution in quotes"),
        ("ls >x", "redirection"),
        ("A=1 ls", "variable that is set"),
        ("ls *", "wildcard"),
        ("ls a=~", "expand"),
        ("l\\\ns", "backslash"),
        ("ls\n\\rm x", "two ways"),  # tree-sitter takes this for one command
        ("ls | | ls", "syntax error"),
        ("ls\rrm x", "control character"),
        ("'eval' rm x", "builtin"),
        pytest.param("(" * 30_000, "parenthesis", id="deep"),
        pytest.param("ls " * 20_000, "limit of 32768 bytes", id="long"),
        pytest.param("ls|" * 201, "limit of 200 operators", id="many"),
    ],
)
def test_an_error_names_what_is_not_plain(line, cause):
    with pytest.raises(ValueError, match=cause):
        commands(line)


def test_every_sign_outside_quotes_is_read_as_itself_or_refused():
    for sign in set(map(chr, range(128))) - set(" \t\n;|"):
        try:
            assert commands(f"a b{sign}") == [["a", f"b{sign}"]]
        except ValueError:
            assert not sign.isalnum()


def test_other_expressions_do_not_load_the_parser():
    script = "from toolhub.core.expressions import compiled; compiled('true', 'rule')"
    script += "; import sys; print(*sys.modules)"
    assert "tree_sitter" not in subprocess.check_output([sys.executable, "-c", script], text=True)
