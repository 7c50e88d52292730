"""The demo's data folder, which is never a real hub's."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from toolhub.builtin.workspace import home_folder
from toolhub.core.errors import SetupFailedError
from toolhub.store import home

PLUGIN_FILE = "shop.py"
_UNFINISHED_FILE = "demo-unfinished"
_HUBS_OWN = ("TOOLHUB_URL", "TOOLHUB_SECRET_KEY", "TOOLHUB_OIDC_", "TOOLHUB_RETENTION_DAYS")


def use_demo_folder() -> None:
    """Call this before Django is set up."""
    usual = Path(os.environ.get("TOOLHUB_HOME") or ".toolhub")
    os.environ.update(TOOLHUB_HOME=f"{usual}-demo", TOOLHUB_DATABASE_URL="")
    _load_hubs_own_settings()
    folder = home_folder()
    # Demos of earlier releases have no mark, but they have the shop.
    is_demo = os.path.exists(folder / home.DEMO_FILE) or os.path.exists(folder / PLUGIN_FILE)
    if home.hub_exists() and not is_demo:
        raise SetupFailedError(f"{folder} holds a hub that is no demo. Set TOOLHUB_HOME to another name.")
    os.environ["TOOLHUB_HOME"] = str(folder)
    home.prepare_home(folder)
    os.chdir(folder)  # away from the project's plugins and `.env`, which lead to real things


def _load_hubs_own_settings() -> None:
    """The rest of `.env` stays out: tools' credentials would let the demo reach real things."""
    given = set(os.environ)
    home.load_env_file()
    for name in set(os.environ) - given:
        if not name.startswith(_HUBS_OWN):
            del os.environ[name]


@contextmanager
def filling_if_new() -> Iterator[bool]:
    """Gives whether the folder must be filled. If the block is cut short, the next start begins again."""
    folder = home_folder()
    unfinished = folder / _UNFINISHED_FILE
    with FileLock(folder / "locks" / "demo"):
        if unfinished.exists():
            for file in (*folder.glob(f"{home.DATABASE_FILE}*"), *folder.glob("files/shop.sqlite3*")):
                file.unlink()
        (folder / home.DEMO_FILE).write_text("This hub's data is made up. You can delete the folder.\n")
        if is_new := not home.hub_exists():
            unfinished.touch()
            # A copy, so that it can be edited while the demo runs.
            shutil.copyfile(Path(__file__).with_name(PLUGIN_FILE), folder / PLUGIN_FILE)
        yield is_new
        unfinished.unlink(missing_ok=True)
