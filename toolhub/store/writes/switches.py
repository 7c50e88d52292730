"""Switches of tools, namespaces, plugins and upstreams, timed or not, and the pause."""

from datetime import datetime, timedelta
from typing import Any, cast, get_args

from pydantic import TypeAdapter

from toolhub.core.errors import NotFoundError
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.catalog import UNSET, Switch
from toolhub.core.tools.access import Ask
from toolhub.store.models import Namespace, Pause, Plugin, Tool, Upstream
from toolhub.store.queries.states import pipeline_imports
from toolhub.store.transaction import Transaction

Switched = Tool | Namespace | Plugin | Upstream
SWITCHED: tuple[type[Switched], ...] = (Tool, Namespace, Plugin, Upstream)
_EVENTS = {
    Tool: (EventKind.TOOL_ENABLED, EventKind.TOOL_DISABLED, EventKind.TOOL_CHANGED),
    Namespace: (EventKind.NAMESPACE_ENABLED, EventKind.NAMESPACE_DISABLED, EventKind.NAMESPACE_CHANGED),
    Plugin: (EventKind.PLUGIN_ENABLED, EventKind.PLUGIN_DISABLED, EventKind.PLUGIN_CHANGED),
    Upstream: (EventKind.UPSTREAM_ENABLED, EventKind.UPSTREAM_DISABLED, EventKind.UPSTREAM_CHANGED),
}
Step = tuple[Any, Any]  # a switch before and after a change, each from `as_json`
_ASKS = get_args(Ask)  # the loosest first
_SWITCH = TypeAdapter(Switch)
FIELDS = (
    "enabled",
    "switch_until",
    "switch_fallback",
    "switched_by",
    "switched_at",
    "fallback_by",
    "fallback_at",
)


def _reads_on(row: Switched, value: bool | None) -> bool:
    if value is None and isinstance(row, Tool) and row.declaration:
        return bool(row.declaration["settings"]["enabled"])
    return value is not False


def is_on(row: Switched, now: datetime) -> bool:
    """Its own switch, whatever its groups' say."""
    return _reads_on(row, row.switch.read(now))


def turn(
    tx: Transaction, row: Switched, on: bool, seconds: float | None = None, *, then_opposite: bool = False
) -> None:
    """For good, or for some seconds. Then its last untimed value holds or, if asked, the opposite of `on`."""
    _settle(tx, row)
    lasting = row.switch.lasting
    if seconds is not None and then_opposite:
        if _reads_on(row, lasting.value) == on:
            lasting = _by_actor(tx, not on)
    elif on and row.enabled is None and _reads_on(row, None):
        return  # turning on what is on by default changes nothing
    if seconds is not None:
        _save(tx, row, _timed(tx, on, tx.now + timedelta(seconds=seconds), lasting))
    elif row.switch_until or row.enabled != on or (not on and _set_by_pipeline(row)):
        _save(tx, row, _by_actor(tx, on))


def _set_by_pipeline(row: Switched) -> bool:
    """Such an "off" follows its file. Whoever switches it off too makes it their own stop."""
    return pipeline_imports().filter(actor=row.switched_by, at__in=[row.switched_at]).exists()


def as_json(row: Switched) -> Any:
    """A row's switch, in the form that an Undo carries."""
    return _SWITCH.dump_python(row.switch, mode="json", exclude_defaults=True)


def from_json(carried: Any) -> Switch:
    return _SWITCH.validate_python(carried)


def put_back(tx: Transaction, row: Switched, switch: Switch) -> None:
    """Set a switch exactly, down to who had set it. `UNSET` unsets it."""
    _settle(tx, row)
    if row.switch != (settled := switch.settled(tx.now)):
        _save(tx, row, settled)


def stage_switch(tx: Transaction, row: Switched, switch: Switch) -> None:
    """Set a switch and its timer as a state has them, which names nobody. The caller saves the row."""
    _settle(tx, row)
    if (row.enabled, row.switch_until, row.switch_fallback) == (switch.value, switch.until, switch.fallback):
        return
    lasting = row.switch.lasting
    if lasting.value != switch.lasting.value:
        lasting = _by_actor(tx, switch.lasting.value)
    _stage(tx, row, _timed(tx, switch.value, switch.until, lasting) if switch.until else lasting)


def revert_timed_switches(tx: Transaction) -> None:
    for model in SWITCHED:
        for row in model.objects.filter(switch_until__lte=tx.now):
            _settle(tx, row)


def _by_actor(tx: Transaction, value: bool | None) -> Switch:
    return UNSET if value is None else Switch(value, by=tx.actor.name, at=tx.now)


def _timed(tx: Transaction, value: bool | None, until: datetime, lasting: Switch) -> Switch:
    return Switch(value, until, lasting.value, tx.actor.name, tx.now, lasting.by, lasting.at)


def _settle(tx: Transaction, row: Switched) -> None:
    if row.switch_until is not None and row.switch_until <= tx.now:
        _save(tx, row, row.switch.lasting, timer_ended=True)


def _save(tx: Transaction, row: Switched, switch: Switch, **data: Any) -> None:
    _stage(tx, row, switch, **data)
    row.save(update_fields=FIELDS)


def _stage(tx: Transaction, row: Switched, switch: Switch, **data: Any) -> None:
    was, now_on = _reads_on(row, row.enabled), _reads_on(row, switch.value)
    row.switch = switch
    after: dict[str, Any] = {"enabled": now_on}
    if switch.until:
        after |= {"until": switch.until.isoformat(), "enabled_afterwards": _reads_on(row, switch.fallback)}
    enabled, disabled, changed = _EVENTS[type(row)]
    kind = changed if was == now_on else enabled if now_on else disabled
    tx.record(kind, row.name, before={"enabled": was}, after=after, **data)


def namespace_row(tx: Transaction, name: str) -> Namespace:
    row, created = Namespace.objects.get_or_create(name=name)
    if created:
        tx.record(EventKind.NAMESPACE_CREATED, name)
    return row


def change_namespace(
    tx: Transaction,
    name: str,
    enabled: bool | None,
    description: str | None,
    seconds: float | None,
    *,
    then_opposite: bool = False,
) -> None:
    row = namespace_row(tx, name)
    if description is not None and description != row.description:
        tx.record(
            EventKind.NAMESPACE_CHANGED, name, {"description": row.description}, {"description": description}
        )
        row.description = description
        row.save(update_fields=["description"])
    if enabled is not None:
        turn(tx, row, enabled, seconds, then_opposite=then_opposite)


def ask_of(namespace: str) -> Ask:
    return cast(
        Ask, Namespace.objects.filter(name=namespace).values_list("ask", flat=True).first() or "nothing"
    )


def set_ask(tx: Transaction, namespace: str, ask: Ask, *, at_least: bool = False) -> None:
    """With `at_least`, a namespace that asks for more keeps that."""
    row = namespace_row(tx, namespace)
    if ask != row.ask and not (at_least and _ASKS.index(row.ask) > _ASKS.index(ask)):
        tx.record(EventKind.NAMESPACE_CHANGED, namespace, {"ask": row.ask}, {"ask": ask})
        row.ask = ask
        row.save(update_fields=["ask"])


def switch_provider(tx: Transaction, provider: str, enabled: bool, seconds: float | None) -> Step:
    row = _provider_row(provider)
    before = as_json(row)
    turn(tx, row, enabled, seconds)
    return before, as_json(row)


def undo_provider_switch(tx: Transaction, provider: str, step: Step) -> bool:
    """False if it has been switched again since, which is then left alone."""
    row, (before, after) = _provider_row(provider), step
    if as_json(row) != after:
        return False
    put_back(tx, row, from_json(before))
    return True


def _provider_row(provider: str) -> Plugin | Upstream:
    kind, _, name = provider.partition(":")
    row = (Plugin if kind == "plugin" else Upstream).objects.filter(name=name).first()
    if row is None:
        raise NotFoundError(f"There is no {kind} named {name!r}.")
    return row


def pause(tx: Transaction, reason: str) -> Pause:
    row, created = Pause.objects.get_or_create(
        id=1, defaults={"by": tx.actor.name, "at": tx.now, "reason": reason}
    )
    if created:
        tx.record(EventKind.HUB_PAUSED, "all tools", {"paused": False}, {"paused": True, "reason": reason})
    return row


def resume(tx: Transaction) -> None:
    if Pause.objects.all().delete()[0]:
        tx.record(EventKind.HUB_RESUMED, "all tools", {"paused": True}, {"paused": False})
