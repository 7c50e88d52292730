from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from toolhub.core.policy.callers import Caller
from toolhub.runtime.hub import Hub
from toolhub.web.doors import own_page
from toolhub.web.views.account import sign_ins


@own_page
def account(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return render(request, "account/page.html", sign_ins.context(hub, actor))


urlpatterns = [path("account/", account, name="account")]
