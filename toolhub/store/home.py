"""The data folder: the SQLite database, the generated secret key and the tools' workspace."""

import os
import secrets
from pathlib import Path

from dotenv import load_dotenv
from filelock import FileLock

from toolhub.builtin.workspace import home_folder
from toolhub.core.errors import SetupFailedError

DATABASE_FILE = "toolhub.sqlite3"
DEMO_FILE = "demo.txt"  # it marks a hub whose data is made up
_SECRET_FILE = "secret.key"


def load_env_file() -> None:
    try:
        load_dotenv(".env", encoding="utf-8-sig", interpolate=False)
    except UnicodeEncodeError:
        raise SetupFailedError(
            f"{Path('.env').absolute()} has letters that this locale lacks. Set PYTHONUTF8=1."
        ) from None
    except ValueError:
        raise SetupFailedError(f"{Path('.env').absolute()} is not UTF-8 text. Save it as UTF-8.") from None


def hub_exists() -> bool:
    """A database that is named by its address is taken on trust."""
    return bool(os.environ.get("TOOLHUB_DATABASE_URL")) or os.path.exists(home_folder() / DATABASE_FILE)


def is_prepared() -> bool:
    """Whether there is a hub, with all that loading the settings would otherwise create."""
    return hub_exists() and os.path.exists(home_folder() / _SECRET_FILE)


def refuse_unintended_hub() -> None:
    """Whoever has a key has a hub somewhere. On a new one, a command would succeed and change nothing."""
    if os.environ.get("TOOLHUB_KEY") and not os.environ.get("TOOLHUB_HOME") and not hub_exists():
        raise SetupFailedError(
            f"There is no hub in {home_folder()}, and none was created, since TOOLHUB_KEY belongs to a hub "
            "elsewhere. To act on that one, use `toolhub --remote`, run this in its folder, or set "
            "TOOLHUB_HOME. For a new hub here, run `toolhub serve`."
        )


def allow_new_hub() -> None:
    """For a server, which is meant to start one. Naming the folder lets its workers in too."""
    load_env_file()
    os.environ["TOOLHUB_HOME"] = str(home_folder())


def prepare_home(folder: Path) -> None:
    """Create the folder, private to its owner."""
    refuse_unintended_hub()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("files", "locks"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        (folder / "locks" / "probe").touch()
    except OSError as error:
        raise SetupFailedError(
            f"Cannot write to the data folder {folder}: {error.strerror}. Set TOOLHUB_HOME to another."
        ) from None


def generated_secret(folder: Path) -> str:
    path = folder / _SECRET_FILE
    with FileLock(folder / "locks" / "secret"):
        if not path.exists() or not path.stat().st_size:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(48))
                file.flush()
                os.fsync(file.fileno())
        return path.read_text().strip()
