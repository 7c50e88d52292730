from django.apps import AppConfig


class StoreConfig(AppConfig):
    name = "toolhub.store"
    label = "toolhub"
    verbose_name = "Toolhub"
