"""The accepted tools of every upstream, provided from the database. No connection is needed for that."""

import logging
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from toolhub.core.errors import DefinitionChangedError, TooLargeError
from toolhub.core.tools.context import ToolContext
from toolhub.core.tools.tool import Tool
from toolhub.core.upstreams.definitions import Json, Listing, fingerprint, make_tool
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.upstreams.sign_ins import SignIns
from toolhub.runtime.database import Database
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.store.models import Upstream, UpstreamTool
from toolhub.store.queries.sign_ins import all_sign_ins

logger = logging.getLogger(__name__)
_NEEDS_REVIEW = "its upstream has changed its definition, and an operator must accept the change"


@dataclass(frozen=True)
class Route:
    """Where a tool's calls go, and the definition that their caller was shown."""

    upstream: str
    tool: str
    digest: str

    def changed(self) -> DefinitionChangedError:
        return DefinitionChangedError(
            f"Upstream {self.upstream!r} no longer offers {self.tool!r} as accepted. Nothing was sent."
        )


@dataclass(frozen=True)
class Stored:
    row: Upstream
    tools: Mapping[str, UpstreamTool]  # by the upstream's own names
    sign_ins: SignIns | None  # None when it takes no sign-in

    @property
    def is_listed_whole(self) -> bool:
        return self.sign_ins is None or self.sign_ins.lists_all

    def matches(self, listing: Listing) -> bool:
        offered = {name: (row.digest, row.problem) for name, row in self.tools.items() if row.digest}
        listed = {name: (offer.digest, offer.problem) for name, offer in listing.offers.items()}
        if not self.is_listed_whole:
            offered = {name: pin for name, pin in offered.items() if name in listed}
        return bool(self.row.listed_at) and (offered, self.row.warning) == (listed, listing.warning)


class StoredDefinitions:
    def __init__(
        self,
        database: Database,
        shared: SharedScope,
        send: Callable[[Route, Json, ToolContext], Awaitable[Any]],
    ) -> None:
        self.upstreams: dict[str, Stored] = {}
        self.faults: dict[str, str] = {}
        self._database = database
        self._shared = shared
        self._send = send
        self._provided: dict[str, tuple[str, dict[tuple[Route, str, bool, bool], Tool]]] = {}
        self._seen: tuple[object, object] = (None, None)
        self._lock = threading.Lock()

    @property
    def is_current(self) -> bool:
        # The catalog reads these again after every event of an upstream, or of someone who may be signed in.
        catalog, (providers, sign_ins) = self._database.catalog, self._seen
        return providers is catalog.providers and sign_ins is catalog.sign_ins

    def load(self) -> None:
        with self._lock:
            seen = self._database.refresh()
            if self.is_current:
                return
            self.upstreams = self._database.read(_stored)
            for name in self._provided.keys() - self.upstreams.keys():
                self._shared.withdraw(f"upstream:{name}")
                del self._provided[name]
            self.faults = {
                name: fault for name, each in self.upstreams.items() if (fault := self._provide(each))
            }
            self._seen = (seen.providers, seen.sign_ins)

    def check(self, route: Route) -> None:
        """Somebody may hold a tool from before a change, such as an agent that was given it earlier."""
        stored = self.upstreams.get(route.upstream)
        row = stored.tools.get(route.tool) if stored else None
        if row is None or row.digest != route.digest or row.needs_review or row.problem:
            raise route.changed()

    def _provide(self, stored: Stored) -> str:
        """Gives the reason when the tools cannot be provided."""
        name, source = stored.row.name, self._database.vault.keyed_hash(stored.row.sealed.encode())
        earlier, tools = self._provided.get(name, ("", {})), {}
        for row in stored.tools.values():
            if row.accepted is not None and row.offered is not None and not row.problem:
                route = Route(
                    name, row.remote_name, fingerprint(row.accepted) if row.needs_review else row.digest
                )
                key = (route, row.name, row.needs_review, row.destructive)
                tools[key] = earlier[1].get(key) or self._tool(route, row, stored.row.import_record)
        if (source, tools.keys()) == (earlier[0], earlier[1].keys()):
            return ""
        try:
            for taken in self._shared.provide(f"upstream:{name}", tools.values(), source):
                logger.warning("Upstream %r cannot provide %r: another tool has that name.", name, taken)
        except TooLargeError as error:
            return f"Its tools were not added. {error.message}"
        self._provided[name] = (source, tools)
        return ""

    def _tool(self, route: Route, row: UpstreamTool, record: ImportRecord) -> Tool:
        async def execute(arguments: Json, context: ToolContext) -> Any:
            return await self._send(route, arguments, context)

        def check(arguments: Json) -> None:
            if self.is_current:  # otherwise the call itself catches up, and checks
                self.check(route)

        return make_tool(
            row.name,
            row.accepted,
            execute,
            check=check,
            fill_defaults=False,  # on an update, a default would overwrite the stored value
            namespace=route.upstream,
            source="mcp",
            category="mcp",
            enabled=record.allows(row.remote_name),
            requires_approval=row.destructive or record.asks(row.remote_name),
            needs_setup=_NEEDS_REVIEW if row.needs_review else None,
        )


def _stored() -> dict[str, Stored]:
    # Upstreams first, so that their tools are at least as new as the revisions that they name.
    rows, tools = list(Upstream.objects.order_by("id")), defaultdict[int, dict[str, UpstreamTool]](dict)
    for tool in UpstreamTool.objects.all():
        tools[tool.upstream_id][tool.remote_name] = tool
    sign_ins = all_sign_ins()
    return {row.name: Stored(row, tools[row.pk], sign_ins.get(row.name)) for row in rows}
