from pathlib import Path

MANAGE = Path(__file__).parents[2] / "manage.py"


def complaint(done):
    assert done.returncode == 1
    (line,) = [each for each in done.stderr.splitlines() if not each.startswith("Created a new hub")]
    return line
