"""Node and pinned npm packages for slow tests."""

import os
import shutil
from functools import cache
from pathlib import Path

from tests.support.installs import install_from_conda_forge, installed_once, run_or_fail

OLDEST_NODE = 22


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

    def install(folder):
        install_from_conda_forge(folder, f"nodejs>={OLDEST_NODE}")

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
