"""A person's own page: the clients that call for them, and the upstreams that they have signed in to."""

from toolhub.web.views.account import pages, sign_ins

urlpatterns = [*pages.urlpatterns, *sign_ins.urlpatterns]
