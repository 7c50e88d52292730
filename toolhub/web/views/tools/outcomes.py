"""What a change to tools led to, in words, with its Undo."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse

from toolhub.core.policy.presets import Preset
from toolhub.core.text.lists import listed
from toolhub.core.tools.access import asks_for
from toolhub.runtime.controls.bulk import Edit
from toolhub.web import undoing
from toolhub.web.doors import done
from toolhub.web.views.tools.status import ToolStatus

MOST_NAMED = 10
_MOST_REASONS = 3


def with_undo(request: HttpRequest, edit: Edit, message: str, caveat: str = "", go: str = "") -> HttpResponse:
    if not edit.steps:
        return done(request, f"Nothing needed to change.{caveat}", go=go, stays=bool(caveat))
    return done(request, message + caveat, go=go, undo=undoing.offer(reverse("tools-undo"), edit))


def otherwise(tools: Iterable[ToolStatus], chosen: Preset) -> str:
    """Sentences for the tools whose calls something else decides, wholly or in part."""
    names = defaultdict(list)
    for tool in tools:
        status = tool.preset
        if status.preset != chosen:
            why = status.cause.removesuffix(".") or "someone has just set it so"
            names[False, f"still {status.preset.label}: {why}"].append(tool.name)
        elif status.exception:
            names[True, f"{chosen.label}, but {status.exception}"].append(tool.name)
    # Those that are not as chosen come first.
    found = sorted(names.items(), key=lambda each: (each[0][0], -len(each[1])))
    sentences = [
        f" {listed(some, 3)} {pluralize(some, 'is,are')} {words}."
        for (_, words), some in found[:_MOST_REASONS]
    ]
    if more := sum(len(some) for _, some in found[_MOST_REASONS:]):
        sentences.append(f" The list says what decides for {more:,} more.")
    return "".join(sentences)


def shifts(before: Mapping[str, Preset], tools: Iterable[ToolStatus]) -> str:
    """Sentences for the tools whose preset has changed along with something else."""
    names = defaultdict(list)
    for tool in tools:
        if before.get(tool.name, tool.preset.preset) != tool.preset.preset:
            names[tool.preset.preset].append(tool.name)
    return "".join(
        f" Now {preset.label}: {listed(names[preset], 3)}." for preset in Preset if preset in names
    )


def still_free(tools: Iterable[ToolStatus]) -> str:
    """A sentence for the tools that run unasked, though their namespaces ask for such tools."""
    names = [
        tool.name
        for tool in tools
        if tool.preset.preset == Preset.FREE
        and asks_for(tool.catalog.asks.get(tool.governed.namespace, "nothing"), tool.governed.access)
    ]
    return f" Still Free, by a setting of its own or a rule: {listed(names, 3)}." if names else ""


def presets_of(tools: Iterable[ToolStatus]) -> dict[str, Preset]:
    return {tool.name: tool.preset.preset for tool in tools}
