"""The data folder: the SQLite database, the generated secret key and the tools' workspace."""

import os
import secrets
from pathlib import Path

from dotenv import load_dotenv
from filelock import FileLock

from toolhub.builtin.workspace import home_folder
from toolhub.core.errors import SetupFailedError

DATABASE_FILE = "toolhub.sqlite3"


def load_env_file() -> None:
    try:
        load_dotenv(".env", encoding="utf-8-sig", interpolate=False)
    except ValueError:
        raise SetupFailedError(f"{Path('.env').absolute()} is not UTF-8 text. Save it as UTF-8.") from None


def hub_exists() -> bool:
    """A database that is named by its address is taken on trust."""
    return bool(os.environ.get("TOOLHUB_DATABASE_URL")) or os.path.exists(home_folder() / DATABASE_FILE)


def prepare_home(folder: Path) -> None:
    """Create the folder, private to its owner."""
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
    path = folder / "secret.key"
    with FileLock(folder / "locks" / "secret"):
        if not path.exists() or not path.stat().st_size:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
                file.write(secrets.token_urlsafe(48))
                file.flush()
                os.fsync(file.fileno())
        return path.read_text().strip()
