"""Node and pinned npm packages for slow tests, installed once into a cache outside the checkout."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "toolhub-tests"
OLDEST_NODE = 22


def run_or_fail(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed_once(name, install):
    folder = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder


@cache
def node():
    """The path of a recent Node: the one on PATH, or else conda-forge's."""
    found = shutil.which("node")
    if (
        found
        and shutil.which("npm")
        and int(run_or_fail(found, "-p", "parseInt(process.versions.node)")) >= OLDEST_NODE
    ):
        return found
    assert shutil.which("micromamba"), (
        f"These tests need Node {OLDEST_NODE} or later, or micromamba to install it."
    )

    def install(folder):
        run_or_fail(
            "micromamba",
            "create",
            "--yes",
            "--prefix",
            folder,
            "--channel",
            "conda-forge",
            f"nodejs>={OLDEST_NODE}",
        )

    return str(installed_once("node", install) / "bin" / "node")


def npm_package(name, version):
    """A folder whose `node_modules` holds the package. A script run from that folder can import it."""
    npm = shutil.which("npm", path=os.pathsep.join([str(Path(node()).parent), os.environ["PATH"]]))

    def install(folder):
        options = ("--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
        run_or_fail(node(), Path(npm).resolve(), "install", *options, f"{name}@{version}")

    return installed_once(f"{name.lstrip('@').replace('/', '-')}-{version}", install)


def npm_command(name, version, program):
    """The command line that starts one of a package's programs."""
    return [node(), str((npm_package(name, version) / "node_modules" / ".bin" / program).resolve())]
