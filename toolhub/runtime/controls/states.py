"""Exporting, saving, comparing, restoring and importing states."""

import dataclasses
from datetime import datetime
from typing import Any

from django.utils import timezone
from pydantic import BaseModel

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import SYSTEM, Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.state.catalogs import catalog_with
from toolhub.core.state.changes import Change, changes_between
from toolhub.core.state.document import NOW, State, as_text
from toolhub.core.state.outcome import Outcome
from toolhub.core.state.plans import Plan, make_plan
from toolhub.core.state.reading import read_state
from toolhub.core.state.sheet import as_csv
from toolhub.core.values.fields import Name, Prose, checking
from toolhub.runtime.controls.tools import check_loaded_settings
from toolhub.runtime.database import Database
from toolhub.runtime.whatif.replay import what_if
from toolhub.store.catalog import load_catalog
from toolhub.store.models import SavedState
from toolhub.store.queries.paging import Page
from toolhub.store.queries.states import current_state, saved_state, saved_states, stops_of_people
from toolhub.store.queries.upstreams import imported_off
from toolhub.store.transaction import Transaction
from toolhub.store.writes import restoring, states

MOST_LISTED = 1_000
MEDIA_TYPES = {"json": "application/json", "csv": "text/csv; charset=utf-8"}


class _Naming(BaseModel):
    name: Name
    note: Prose


def export_state(database: Database) -> dict[str, Any]:
    return _named(database, SYSTEM, NOW).document


def export_file(database: Database, actor: Caller, name: str, format: str) -> str:
    if format not in MEDIA_TYPES:
        raise InvalidInputError(f"A state is exported as json or csv, not as {format[:20]!r}.")
    state = _named(database, actor, name)
    if format == "csv":
        return as_csv(state.as_of(timezone.now()), database.refresh())
    return as_text(state.document)


def list_states(database: Database, actor: Caller, cursor: int | None, limit: int) -> Page[SavedState]:
    actor.require_over(Permission.READ)
    if not 1 <= limit <= MOST_LISTED:
        raise InvalidInputError(f"A list holds 1 to {MOST_LISTED:,} states, not {limit:,}.")
    return database.read(lambda: saved_states(cursor, limit))


def compare_states(database: Database, actor: Caller, before: str, after: str = NOW) -> list[Change]:
    old, new = (_named(database, actor, name).as_of(timezone.now()) for name in (before, after))
    return changes_between(old, new, database.refresh())


def save_state(
    database: Database, actor: Caller, name: str, note: str = "", *, overwrite: bool = False
) -> SavedState:
    actor.require_over(Permission.OPERATE)
    with checking("The saved state"):
        checked = _Naming(name=name.strip(), note=note.strip())
    if checked.name == NOW:
        raise InvalidInputError(f"The name {NOW!r} stands for the current settings. Choose another.")
    return database.commit(actor, lambda tx: states.save(tx, checked.name, checked.note, overwrite=overwrite))


def delete_state(database: Database, actor: Caller, name: str) -> None:
    actor.require_over(Permission.OPERATE)
    database.commit(actor, lambda tx: states.delete(tx, name))


def restore_state(
    database: Database, actor: Caller, name: str, *, dry_run: bool = False, expect: str | None = None
) -> Outcome:
    """Replace all overrides and rules with those of a saved state."""
    load = _Load(actor, _named(database, actor, name), True, EventKind.STATE_RESTORED, name)
    return load.preview(database) if dry_run else load.apply(database, expect)


def import_state(
    database: Database,
    actor: Caller,
    document: Any,
    *,
    source: str = "a state",
    replace: bool = False,
    dry_run: bool = False,
    expect: str | None = None,
    check: bool = False,
    keep_off: bool = False,
) -> Outcome:
    """Merge what a document names or, with `replace`, make it all that is set."""
    actor.require_over(Permission.READ)
    load = _Load(actor, read_state(document), replace, EventKind.STATE_IMPORTED, source[:200], keep_off)
    if check:
        return load.check(database)
    return load.preview(database) if dry_run else load.apply(database, expect)


def _named(database: Database, actor: Caller, name: str) -> State:
    actor.require_over(Permission.READ)
    if name == NOW:
        return database.read(lambda: current_state(database.refresh(), timezone.now()))
    return read_state(database.read(lambda: saved_state(name)).document)


@dataclasses.dataclass(frozen=True)
class _Draft:
    """All of a restore that can be worked out before the lock, for which calls would wait."""

    plan: Plan
    made_at: datetime
    outcome: Outcome
    replaced: states.Written

    def is_stale(self, tx: Transaction) -> bool:
        sides = (self.plan.before, self.plan.after)
        has_aged = any(side.changes_by_itself(self.made_at, tx.now) for side in sides)
        return has_aged or self.plan.catalog.revision < tx.gate


@dataclasses.dataclass(frozen=True)
class _Load:
    actor: Caller
    state: State
    replace: bool
    kind: EventKind
    source: str
    keep_off: bool = False

    def check(self, database: Database) -> Outcome:
        """Every difference, also those that the actor may not mend."""
        plan = database.read(lambda: self._plan(database.refresh(), timezone.now(), SYSTEM))
        return Outcome.of(plan, dry_run=True)

    def preview(self, database: Database) -> Outcome:
        plan = database.read(lambda: self._plan(database.refresh(), timezone.now(), self.actor))
        replay = (
            what_if(database, self.actor, catalog_with(plan.catalog, plan.after)) if plan.changes else None
        )
        return Outcome.of(plan, dry_run=True, what_if=replay)

    def apply(self, database: Database, expect: str | None) -> Outcome:
        self.actor.require_over(Permission.OPERATE)
        draft = database.read_at_length(lambda: self._draft(database.refresh(), timezone.now()))
        return database.commit(self.actor, lambda tx: self._write(tx, draft, expect))

    def _draft(self, catalog: Catalog, now: datetime) -> _Draft:
        plan = self._plan(catalog, now, self.actor)
        return _Draft(plan, now, Outcome.of(plan, dry_run=False), states.Written.of(plan.before))

    def _plan(self, catalog: Catalog, now: datetime, by: Caller) -> Plan:
        check_loaded_settings(catalog, self.state.tools)
        current, providers = current_state(catalog, now), by.may(Permission.ADMINISTER)
        # A state that does not know such an upstream must not start it.
        kept = {name: current.upstreams[name] for name in imported_off() if name in current.upstreams}
        state = dataclasses.replace(self.state, upstreams={**kept, **self.state.upstreams})
        return make_plan(
            catalog,
            current,
            state,
            now,
            replace_all=self.replace,
            providers=providers,
            keep_off=stops_of_people(catalog, now) if self.keep_off else None,
        )

    def _write(self, tx: Transaction, draft: _Draft, expect: str | None) -> Outcome:
        # The plan must hold under the revision lock, so that the automatic state is exactly what gets
        # replaced, and `keep_off` sees every stop that has returned.
        if draft.is_stale(tx):
            draft = self._draft(load_catalog(tx.revision), tx.now)
        plan = draft.plan
        if expect is not None and expect != plan.digest:
            raise InvalidInputError(
                "Something has changed since the preview, so nothing was applied. Preview it again."
            )
        undo = None
        if plan.changes:
            verb = "restored" if self.kind == EventKind.STATE_RESTORED else "imported"
            undo = states.save_automatic(tx, draft.replaced, f"Before {self.source} was {verb}").name
            restoring.carry_out(tx, plan)
            how = {"keep_off": True} if self.keep_off else {}
            tx.record(self.kind, self.source, after={"changes": len(plan.changes), "undo": undo}, **how)
        return draft.outcome.model_copy(update={"undo": undo})
