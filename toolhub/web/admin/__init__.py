"""Django's admin: the stored records, read-only."""

from toolhub.web.admin.records import TABLES, RecordsAdmin
from toolhub.web.admin.sites import HubSite

site = HubSite()
site.register(list(TABLES), RecordsAdmin)
