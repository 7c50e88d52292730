"""Declaring and rendering live regions.

    @region("breakers/_table.html", calls=True)
    def table(hub, viewer, *, state):
        return {"rows": ...}

    {% live "breakers/_table.html" state="open" %}

The page and every later push render the same partial, with what the function returns and `may`.
People with one role and one set of namespaces share a rendering, so `viewer` has those and no more.
With `personal=True` it is the person, with their id, name and groups, and only their own tabs share it.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from django.conf import settings
from django.core.signing import Signer
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from toolhub.core.policy.callers import Permission
from toolhub.runtime.hub import Hub
from toolhub.web.live.viewers import Viewer
from toolhub.web.navigation import abilities
from toolhub.web.scopes import Scope, admit

Reader = TypeVar("Reader", bound=Callable[..., Mapping[str, Any]])
_SALT = "toolhub.live"


@dataclass(frozen=True)
class Region:
    read: Callable[..., Mapping[str, Any]]
    permission: Permission
    calls: bool
    scoped: Scope
    personal: bool


_regions: dict[str, Region] = {}


def region(
    template: str,
    *,
    permission: Permission = Permission.READ,
    calls: bool = False,
    scoped: Scope = False,
    personal: bool = False,
) -> Callable[[Reader], Reader]:
    """Render `template` again after any event, every few seconds and, with `calls`, as calls come and go.

    `scoped` is as for a page, and is asked again for each rendering.
    """

    def declare(read: Reader) -> Reader:
        _regions[template] = Region(read, permission, calls, scoped, personal)
        return read

    return declare


def declared_regions() -> Mapping[str, Region]:
    # The views declare them, and a worker may get a socket before it has served any page.
    import_module(settings.ROOT_URLCONF)
    return _regions


@dataclass(frozen=True)
class View:
    """A region with its parameters, as one viewer sees it."""

    template: str
    parameters: str  # JSON, so that a view can be a key
    viewer: Viewer

    @classmethod
    def of(cls, template: str, parameters: str, person: Viewer) -> "View":
        declared = declared_regions().get(template)
        return cls(template, parameters, person if declared and declared.personal else person.nameless())

    @classmethod
    def from_token(cls, token: str, person: Viewer) -> "View":
        """A token names no one, so one from another's page gives no more than this person may see."""
        template, parameters = Signer(salt=_SALT).unsign_object(token)
        return cls.of(template, parameters, person)

    @property
    def token(self) -> str:
        """What a page sends to watch this view. It is signed, so the parameters are a page's own."""
        return Signer(salt=_SALT).sign_object([self.template, self.parameters])

    @property
    def follows_calls(self) -> bool:
        return self.template in _regions and _regions[self.template].calls

    def render(self, hub: Hub) -> SafeString:
        declared = _regions[self.template]
        viewer = self.viewer.as_caller()
        viewer.require(declared.permission)
        parameters = json.loads(self.parameters)
        admit(declared.scoped, hub, viewer, parameters)
        context = declared.read(hub, viewer, **parameters)
        return render_to_string(self.template, {"may": abilities(viewer), **context})
