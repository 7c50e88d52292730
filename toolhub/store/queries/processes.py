from django.utils import timezone

from toolhub.store.models import Process


def server_count() -> int:
    return Process.objects.filter(serves=True, lease_until__gt=timezone.now()).count()


def a_server_runs() -> bool:
    return server_count() > 0
