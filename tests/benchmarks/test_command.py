"""The benchmarks share the tests' helpers, so a change to those can break `make bench` unseen."""

import subprocess
import sys

import pytest


@pytest.mark.slow
def test_a_benchmark_runs_and_prints_its_figure(pytestconfig):
    command = [sys.executable, "-m", "tests.benchmarks", "approval"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "ms at p95" in done.stdout
