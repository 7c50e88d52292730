"""Django's admin: the stored records, read-only, and the people who log in."""

from django.contrib.auth.models import User

from toolhub.web.admin.people import PeopleAdmin
from toolhub.web.admin.records import TABLES, RecordsAdmin
from toolhub.web.admin.sites import HubSite

site = HubSite()
site.register(User, PeopleAdmin)
site.register(list(TABLES), RecordsAdmin)
