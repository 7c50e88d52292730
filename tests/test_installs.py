import sys
from pathlib import Path

from tests.support import installs


def test_a_kept_environment_is_made_again_once_its_python_is_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(installs, "CACHE", tmp_path / "cache")
    made_from = []

    def python_of_a_run(name):
        base = tmp_path / name
        base.symlink_to(Path(sys.executable).resolve())

        def install(folder):
            made_from.append(name)
            (folder / "bin").mkdir(parents=True)
            (folder / "bin" / "python").symlink_to(base)

        return installs.installed_once("environment", install) / "bin" / "python"

    python_of_a_run("first")
    python_of_a_run("second")
    (tmp_path / "first").unlink()

    assert python_of_a_run("third").exists()
    assert made_from == ["first", "third"]
