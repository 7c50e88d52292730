"""The People pages, and those on which someone sets their own password."""

from toolhub.web.views.people import pages, passwords

urlpatterns = [*pages.urlpatterns, *passwords.urlpatterns]
