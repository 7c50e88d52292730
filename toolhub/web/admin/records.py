"""The stored records, to read and export. Every change goes through the dashboard, where it is audited."""

import json
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.html import format_html
from django.utils.text import slugify

from toolhub.core.policy.callers import Permission
from toolhub.core.policy.users import with_mark
from toolhub.core.text.invisible import spelled_out
from toolhub.core.values.jsonvalues import shorten
from toolhub.runtime import opening
from toolhub.runtime.downloads import download
from toolhub.store import models
from toolhub.store.queries.exports import Format
from toolhub.store.queries.records import export_rows, public_fields, public_value
from toolhub.web.admin.sites import may
from toolhub.web.admin.times import column, in_utc

if TYPE_CHECKING:
    _Base = admin.ModelAdmin[Model]
else:
    _Base = admin.ModelAdmin

_LONGEST_SHOWN = 20_000


class Table(NamedTuple):
    columns: str
    search: str = "name"
    permission: Permission = Permission.READ
    also_read: str = ""  # what showing the columns takes


TABLES: dict[type[Model], Table] = {
    models.Tool: Table("name provider enabled switched_by switched_at"),
    models.Namespace: Table("name enabled description switched_by switched_at"),
    models.Condition: Table("expression tool type created_by", "tool__name expression"),
    models.Rule: Table("id effect tool namespace caller test expires_at", "tool namespace caller test"),
    models.Budget: Table("name period max_calls max_cost"),
    models.Breaker: Table("tool state failure_count rejected_count changed_at", "tool"),
    models.SavedState: Table("name summary automatic created_by created_at"),
    models.Call: Table(
        "id tool status caller caller_id user door created_at",
        "id__exact tool__exact caller__exact user__exact",
        also_read="user_id",
    ),
    models.Decision: Table("call_id approved by by_id person edited final void reason at", "by person"),
    models.Event: Table("revision at kind name actor actor_id", "name__exact kind__exact"),
    models.Plugin: Table("name version enabled present", permission=Permission.ADMINISTER),
    models.Upstream: Table("name transport address enabled", permission=Permission.ADMINISTER),
    models.UpstreamTool: Table("name upstream needs_review changed_at", permission=Permission.ADMINISTER),
    models.ApiKey: Table("name prefix role last_used_at revoked_at", permission=Permission.ADMINISTER),
    models.Destination: Table("name kind hint enabled last_sent_at", permission=Permission.ADMINISTER),
    models.Process: Table("name host pid serves lease_until", permission=Permission.ADMINISTER),
}


class RecordsAdmin(_Base):
    actions = ("export_csv", "export_json")
    ordering = ("-pk",)
    show_full_result_count = False

    @cached_property
    def table(self) -> Table:
        return TABLES[self.model]

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, self.table.permission)

    has_view_permission = has_module_permission

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup.removesuffix("__exact") in self.table.columns.split()

    def get_list_display(self, request: HttpRequest) -> Any:
        return [_user if name == "user" else column(self.model, name) for name in self.table.columns.split()]

    def get_search_fields(self, request: HttpRequest) -> Any:
        return self.table.search.split()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Model]:
        """Only the listed columns, since others can be megabytes."""
        return super().get_queryset(request).only(*self.table.columns.split(), *self.table.also_read.split())

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Model | None:
        row = super().get_object(request, object_id, from_field)
        if row:
            row.refresh_from_db(fields=public_fields(self.model))
        return row

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self._shown

    get_readonly_fields = get_fields

    @cached_property
    def _shown(self) -> list[Callable[[Model], str]]:
        return [_display(field) for field in public_fields(self.model)]

    @admin.action(description="Export as CSV", permissions=["view"])
    def export_csv(self, request: HttpRequest, rows: QuerySet[Model]) -> StreamingHttpResponse:
        return self._export(rows, Format.CSV)

    @admin.action(description="Export as JSON Lines", permissions=["view"])
    def export_json(self, request: HttpRequest, rows: QuerySet[Model]) -> StreamingHttpResponse:
        return self._export(rows, Format.JSONL)

    def _export(self, rows: QuerySet[Model], format: Format) -> StreamingHttpResponse:
        return download(
            opening.open().database,
            slugify(str(self.opts.verbose_name_plural)),
            format,
            export_rows(rows, format),
        )


@admin.display(description="User", ordering="user")
def _user(call: models.Call) -> str | None:
    return call.user and spelled_out(with_mark(call.user, call.user_verified))


def _display(field: str) -> Callable[[Model], str]:
    def show(row: Model) -> str:
        stored = getattr(row, field)
        value = in_utc(stored) if isinstance(stored, datetime) else public_value(row, field)
        text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
        return format_html("<pre>{}</pre>", spelled_out(shorten(text, _LONGEST_SHOWN)))

    show.__name__ = field
    return show
