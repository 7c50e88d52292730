"""An access, a preset or a namespace's ask, as a form posts it."""

from collections.abc import Iterable
from typing import TypeVar, get_args

from django.http import HttpRequest

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.presets import Preset
from toolhub.core.tools.access import Access, Ask

T = TypeVar("T", bound=str)

# Forms that add an upstream or an app have this chosen. Nobody need touch it, so it loosens nothing.
PROPOSED_ASK: Ask = "writes"


def posted_preset(request: HttpRequest) -> Preset:
    return _one_of("preset", request.POST.get("preset"), Preset)


def posted_access(text: str | None) -> Access:
    options: tuple[Access, ...] = get_args(Access)
    return _one_of("access", text, options)


def posted_ask(request: HttpRequest) -> Ask:
    options: tuple[Ask, ...] = get_args(Ask)
    return _one_of("ask", request.POST.get("ask"), options)


def loosening(catalog: Catalog, namespace: str, ask: Ask | None) -> list[str]:
    """A warning for someone who adds to a namespace, and may not know that it asks already."""
    if ask == "nothing" and namespace in catalog.asks:
        return [f"The namespace {namespace} asks for {catalog.asks[namespace]} now. This ends that."]
    return []


def _one_of(field: str, text: str | None, options: Iterable[T]) -> T:
    for option in options:
        if option == text:
            return option
    raise InvalidInputError(f"The field {field!r} must be one of {', '.join(options)}.")
