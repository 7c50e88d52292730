"""Managing people. Django's own views would write by themselves, and leave no trace in the audit trail."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string

from toolhub.core.errors import ToolhubError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Permission, Role
from toolhub.runtime import opening
from toolhub.runtime.controls import accounts
from toolhub.runtime.controls.people import create_person
from toolhub.store.queries.accounts import Account
from toolhub.store.queries.shell import people_by_id
from toolhub.web.admin.sites import may, signed_in_actor, stay_logged_in
from toolhub.web.admin.times import column
from toolhub.web.versions import Shown, StaleFormError, unless_changed, version

if TYPE_CHECKING:
    _Base = admin.ModelAdmin[User]
else:
    _Base = admin.ModelAdmin


_NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"})
_ROLES = {
    Role.VIEWER.value: "viewer: reads",
    Role.APPROVER.value: "approver: also decides approvals",
    Role.OPERATOR.value: "operator: also switches, sets rules and states, and calls tools",
    Role.ADMIN.value: "admin: also manages keys, people, plugins, upstreams and notifications",
    Role.AGENT.value: "agent: cannot read the dashboard",
}


class NewPersonForm(forms.Form):
    username = forms.CharField(label="Name")
    role = forms.ChoiceField(choices=_ROLES)
    password = forms.CharField(strip=False, widget=_NEW_PASSWORD)


class PersonForm(forms.Form):
    role = forms.ChoiceField(choices=_ROLES)
    active = forms.BooleanField(
        label="May log in", required=False, help_text="Unticking it ends all their logins."
    )
    password = forms.CharField(
        label="New password",
        required=False,
        strip=False,
        widget=_NEW_PASSWORD,
        help_text="Leave empty to keep it.",
    )
    version = forms.CharField(required=False, widget=forms.HiddenInput)


def _shown(user: User | None) -> Shown:
    if user is None:
        return None
    return {"Role": str(Account.of(user).role or ""), "May log in": "yes" if user.is_active else "no"}


class PeopleAdmin(_Base):
    actions = None
    list_select_related = ("person",)
    ordering = ("username",)
    search_fields = ("username",)

    @admin.display(ordering="person__role")
    def role(self, user: User) -> str:
        return str(Account.of(user).role or "")

    def get_list_display(self, request: HttpRequest) -> Any:
        return ("username", "role", "is_active", column(User, "last_login"))

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, Permission.ADMINISTER)

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = (
        has_module_permission
    )

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return False  # or an address could ask what a password's hash starts with

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        def save(values: dict[str, Any]) -> str:
            user = create_person(
                opening.open().database,
                signed_in_actor(request),
                values["username"],
                values["role"],
                values["password"],
            )
            return f"Added {user.username}."

        self._require_admin(request)
        return self._form_page(request, NewPersonForm(request.POST or None), save, title="Add a person")

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        def save(values: dict[str, Any]) -> str:
            hub, actor, role = opening.open(), signed_in_actor(request), Role(values["role"])
            with unless_changed(request, hub, EventTopic.PERSON, user.username, read):
                accounts.change_person(hub.database, actor, user.pk, role, active=values["active"])
            if values["password"]:
                accounts.set_password(hub.database, actor, user.pk, values["password"])
            if user == request.user:
                stay_logged_in(request)
            return f"Changed {user.username}."

        def read() -> Shown:
            return _shown(people_by_id([user.pk]).get(user.pk))

        user = self._person(request, object_id)
        initial = {"role": str(Account.of(user).role or ""), "active": user.is_active, "version": version(_shown(user))}
        form = PersonForm(request.POST or None, initial=initial)
        return self._form_page(request, form, save, title=user.username, person=user)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        def save(values: dict[str, Any]) -> str:
            accounts.remove_person(opening.open().database, signed_in_actor(request), user.pk)
            return f"Removed {user.username}."

        user = self._person(request, object_id)
        form = forms.Form(request.POST if request.method == "POST" else None)
        words = "Their login ends at once. What they did stays in the audit trail."
        return self._form_page(
            request, form, save, title=f"Remove {user.username}?", words=words, verb="Remove"
        )

    def _require_admin(self, request: HttpRequest) -> None:
        if not self.has_module_permission(request):
            raise PermissionDenied

    def _person(self, request: HttpRequest, object_id: str) -> User:
        self._require_admin(request)
        user = self.get_object(request, object_id)
        if user is None:
            raise Http404
        return user

    def _form_page(
        self, request: HttpRequest, form: forms.Form, save: Callable[[dict[str, Any]], str], **context: Any
    ) -> HttpResponse:
        if form.is_valid():
            try:
                messages.success(request, save(form.cleaned_data))
                return redirect("admin:auth_user_changelist" if may(request, Permission.ADMINISTER) else "/")
            except StaleFormError as error:
                context["stale"] = render_to_string("admin/_stale.html", error.context, request)
                if request.POST.get("password"):
                    form.add_error("password", "It was not set. Type it again.")
            except ToolhubError as error:
                form.add_error(None, error.message)
        context |= {"form": form, **self.admin_site.each_context(request)}
        return render(request, "admin/toolhub_form.html", context)
