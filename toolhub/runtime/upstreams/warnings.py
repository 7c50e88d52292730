"""What a change to an upstream does besides what was asked. The page asks first, and a command prints it."""

from collections.abc import Collection

from django.utils import timezone

from toolhub.core.text.lists import counted, listed
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.upstreams.inheritance import inherited
from toolhub.core.upstreams.targets import checked_name
from toolhub.runtime.database import Database
from toolhub.store.queries.upstreams import upstream_row


def about_adding(database: Database, name: str, record: ImportRecord | None = None) -> list[str]:
    catalog = database.refresh()
    if f"upstream:{checked_name(name)}" in catalog.providers:
        return []  # it is refused
    return inherited(catalog, name, timezone.now(), record)


def about_auto_accept(database: Database, name: str) -> list[str]:
    held = database.read(lambda: list(upstream_row(name).tools.filter(needs_review=True)))
    names = [f"{tool.name} ({'new' if tool.accepted is None else 'changed'})" for tool in held]
    return [f"This also accepts, unread, all that waits for review now: {listed(names)}."] if held else []


def about_sign_ins(database: Database, name: str, realm: str) -> list[str]:
    """`realm` is the one that it will have."""
    ending = database.read(lambda: upstream_row(name).sign_ins.exclude(upstream__realm=realm).count())
    return [
        f"This ends {counted(ending, 'sign-in')}, since tokens are good only for the old settings."
    ] * bool(ending)


def about_replacing(database: Database, name: str, credential_names: Collection[str]) -> list[str]:
    """`credential_names` are the headers or variables that it will have."""
    kept = {each.lower() for each in credential_names}
    stored = database.read(lambda: upstream_row(name)).credential_names
    lost = [each for each in stored if each.lower() not in kept]
    return [f"This deletes stored credentials, which cannot be brought back: {listed(lost)}."] if lost else []
