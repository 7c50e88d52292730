"""Ask for the writes that run unasked, and switch off what nobody uses."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings

from toolhub.core.policy.governed import Governed
from toolhub.core.policy.presets import Preset
from toolhub.core.policy.rules import Effect
from toolhub.core.suggestions.suggestion import (
    UNUSED_DAYS,
    Kind,
    Suggestion,
    new_id,
    unused_in_words,
)
from toolhub.core.text.lists import counted
from toolhub.core.tools.access_proposals import proposed_access
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.queries.suggestions import callable_only_after, last_unasked_runs, times_run
from toolhub.store.queries.tool_use import last_called


def unasked(survey: Survey) -> Iterator[Suggestion]:
    free = [name for name, tool in survey.tools.items() if _may_write(tool) and _would_ask(survey, tool)]
    runs = times_run(free)
    latest = last_unasked_runs(runs)
    for name in sorted(latest, key=lambda name: (-runs[name], name)):
        tool = survey.tools[name]
        what = "It writes, and" if tool.access == "write" else "Its name suggests that it writes, and it"
        yield Suggestion(
            id=new_id(Kind.UNASKED, name),
            kind=Kind.UNASKED,
            title=f"Ask before {name} runs",
            tool=name,
            namespace=tool.namespace,
            evidence={
                "summary": f"{what} needs no approval. It has run {counted(runs[name], 'time')}.",
                "access": tool.access,
                "runs": runs[name],
                "last_at": latest[name],
            },
        )


def _may_write(tool: Governed) -> bool:
    """Most real tools declare no access. Asking about them all would bury the writes among the reads."""
    return (proposed_access(tool.name) if tool.access == "unknown" else tool.access) == "write"


def _would_ask(survey: Survey, tool: Governed) -> bool:
    """It is free, and setting it to Ask would change that."""
    if tool.settings.requires_approval or survey.preset(tool) != Preset.FREE:
        return False
    return not any(
        rule.effect == Effect.ALLOW and not (rule.test or rule.caller or rule.run_id or rule.expires_at)
        for rule in survey.catalog.deciding_rules.about(tool.name, tool.namespace)
    )


def can_tell_unused() -> bool:
    """Calls are kept for long enough."""
    return not 0 < settings.TOOLHUB_RETENTION_DAYS < UNUSED_DAYS


def unused(survey: Survey) -> Iterator[Suggestion]:
    if not can_tell_unused():
        return
    start = survey.now - timedelta(days=UNUSED_DAYS)
    young = callable_only_after(start)
    old = [name for name, tool in survey.tools.items() if name not in young and _on_since(tool, start)]
    last = last_called(old)
    idle = [survey.tools[name] for name in old if last.get(name, start) <= start]
    # A coding agent offers its model its own tools, whatever the hub says of them.
    tokens = {tool.name: 0 if survey.is_undescribed(tool) else tool.token_cost for tool in idle}
    for tool in sorted(idle, key=lambda tool: -tokens[tool.name]):
        yield Suggestion(
            id=new_id(Kind.UNUSED, tool.name),
            kind=Kind.UNUSED,
            title=f"Switch off {tool.name}",
            tool=tool.name,
            namespace=tool.namespace,
            evidence={
                "summary": unused_in_words(tokens[tool.name]),
                "days": UNUSED_DAYS,
                "tokens": tokens[tool.name],
                "last_at": last.get(tool.name),
            },
        )


def _on_since(tool: Governed, moment: datetime) -> bool:
    """Nobody could have used it while it, its namespace or its source was off."""
    return all((reason.switch.until or reason.switch.at or moment) <= moment for reason, _ in tool.switches)
