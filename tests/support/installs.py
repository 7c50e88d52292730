"""Outside programs that tests need, installed once into a cache outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "toolhub-tests"


def run_or_fail(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_environment(folder, python, *packages):
    run_or_fail(python, "-m", "venv", "--without-pip", folder)
    run_or_fail(sys.executable, "-m", "uv", "pip", "install", "--python", folder, *packages)
    return folder / "bin" / "python"


def install_from_conda_forge(folder, package):
    assert shutil.which("micromamba"), f"These tests need {package}, and micromamba to install it."
    run_or_fail("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", package)


def _is_usable(folder):
    # A virtual environment links to the Python that made it, which may since have been removed.
    python = folder / "bin" / "python"
    return (folder / "installed").exists() and (python.exists() or not python.is_symlink())


def installed_once(name, install):
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not _is_usable(folder):
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder
