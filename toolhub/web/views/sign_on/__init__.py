"""Single sign-on: logging in through the identity provider, and the roles that its groups give."""

from django.urls import path

from toolhub.web.views.sign_on import login, mapping

urlpatterns = [
    path("login/oidc/", login.start, name="sign-on"),
    path("login/oidc/callback/", login.callback, name="sign-on-callback"),
    path("sign-on/map/", mapping.map_group, name="sign-on-map"),
    path("sign-on/unmap/", mapping.unmap_group, name="sign-on-unmap"),
]
