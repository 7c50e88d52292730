"""Declaring and rendering live regions.

    @region("breakers/_table.html", calls=True)
    def table(hub, viewer, *, state):
        return {"rows": ...}

    {% live "breakers/_table.html" state="open" %}

The page and every later push render the same partial, with what the function returns and `may`.
People of one role share a rendering, so a region knows the role, and neither request nor person.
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

from toolhub.core.policy.callers import Caller, CallerKind, Permission, Role
from toolhub.runtime.hub import Hub
from toolhub.web.navigation import abilities

Reader = TypeVar("Reader", bound=Callable[..., Mapping[str, Any]])
_SALT = "toolhub.live"


@dataclass(frozen=True)
class Region:
    read: Callable[..., Mapping[str, Any]]
    permission: Permission
    calls: bool


_regions: dict[str, Region] = {}


def region(
    template: str, *, permission: Permission = Permission.READ, calls: bool = False
) -> Callable[[Reader], Reader]:
    """Render `template` again after any event, every few seconds and, with `calls`, as calls come and go."""

    def declare(read: Reader) -> Reader:
        _regions[template] = Region(read, permission, calls)
        return read

    return declare


@dataclass(frozen=True)
class View:
    """A region with its parameters, as one role sees it."""

    template: str
    parameters: str  # JSON, so that a view can be a key
    role: Role

    @classmethod
    def from_token(cls, token: str, role: Role) -> "View":
        template, parameters = Signer(salt=_SALT).unsign_object(token)
        return cls(template, parameters, role)

    @property
    def token(self) -> str:
        """What a page sends to watch this view. It is signed, so the parameters are the page's own."""
        return Signer(salt=_SALT).sign_object([self.template, self.parameters])

    @property
    def follows_calls(self) -> bool:
        return self.template in _regions and _regions[self.template].calls

    def render(self, hub: Hub) -> SafeString:
        # The views declare the regions, and a worker may get a socket before it has served any page.
        import_module(settings.ROOT_URLCONF)
        declared = _regions[self.template]
        viewer = Caller(
            kind=CallerKind.PERSON,
            id=f"role:{self.role}",
            name="you",
            role=self.role,
            namespaces=None,
            trusted=False,
        )
        viewer.require(declared.permission)
        context = declared.read(hub, viewer, **json.loads(self.parameters))
        return render_to_string(self.template, {"may": abilities(viewer), **context})
